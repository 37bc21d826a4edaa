package mcpserver

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// callers returns, for each era, a function that calls a tool which takes the given time.
func callers(ctx context.Context, takes time.Duration) map[string]func() string {
	endpoint := (&Server{
		Describe: func(context.Context, *Request) mcp.Info { return mcp.Info{} },
		Handle: func(context.Context, *Request) (rawjson.Value, error) {
			time.Sleep(takes)
			return rawjson.Value(`{"content":[]}`), nil
		},
	}).Endpoint(ctx)
	post := func(method, params string, header http.Header) *httptest.ResponseRecorder {
		body := `{"jsonrpc":"2.0","id":1,"method":"` + method + `","params":{` + params + `}}`
		out, r := httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, http.MethodPost, "/", strings.NewReader(body))
		r.Header = header
		endpoint.ServeHTTP(out, r)
		return out
	}
	session := post(mcp.Initialize, "", nil).Header()
	modern := http.Header{mcp.HeaderVersion: {mcp.Modern}, mcp.HeaderMethod: {mcp.CallTool}, mcp.HeaderName: {"t"}}
	const meta = `"_meta":{"` + mcp.MetaVersion + `":"` + mcp.Modern + `","` + mcp.MetaCapabilities + `":{}}`
	return map[string]func() string{
		"legacy": func() string { return post(mcp.CallTool, `"name":"t"`, session).Body.String() },
		"modern": func() string { return post(mcp.CallTool, `"name":"t",`+meta, modern).Body.String() },
	}
}

func TestOnlyALongCallIsKeptAlive(t *testing.T) {
	for takes, opening := range map[time.Duration]string{10 * time.Second: `{"jsonrpc"`, 29 * time.Second: ":\n\n"} {
		synctest.Test(t, func(t *testing.T) {
			for era, call := range callers(t.Context(), takes) {
				if got := call(); !strings.HasPrefix(got, opening) || !strings.Contains(got, `"content":[]`) {
					t.Errorf("%s, %v: got %q", era, takes, got)
				}
			}
		})
	}
}

// A stalled writer is a client that reads nothing until it is told to.
type stalled struct {
	*httptest.ResponseRecorder
	resumed chan struct{}
}

func (s stalled) Write(data []byte) (int, error) {
	<-s.resumed
	return s.ResponseRecorder.Write(data)
}

func TestAClientThatStopsReadingHoldsUpReportsOnceAndKeepsItsResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := stalled{httptest.NewRecorder(), make(chan struct{})}
		out, began := &reply{w: client}, time.Now()
		for range 100 {
			out.notify(&jsonrpc.Message{Method: mcp.Progressed})
		}
		close(client.resumed)
		out.finish(http.StatusOK, &jsonrpc.Message{Result: rawjson.Value(`"done"`)})
		if took := time.Since(began); took != reportPatience || !strings.HasSuffix(client.Body.String(), "\"done\"}\n\n") {
			t.Errorf("after %v: %q", took, client.Body)
		}
	})
}

func BenchmarkPost(b *testing.B) {
	for era, call := range callers(b.Context(), 0) {
		b.Run(era, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				call()
			}
		})
	}
}
