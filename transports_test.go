package patchbay

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcptest"
)

// An interceptor sees each request with its body, and reports whether it has answered in the server's place.
type interceptor func(out http.ResponseWriter, r *http.Request, m *jsonrpc.Message) bool

// remoteWorld has the server "s" on loopback. The transports "http", "sse" and "ws" are at their usual paths.
func remoteWorld(t *testing.T, kind, path string, intercept interceptor) (*world, *mcptest.Web) {
	t.Helper()
	w, web := newWorld(t, nil), new(mcptest.Web)
	web.Journal = filepath.Join(w.Dir, "journal")
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		m, err := jsonrpc.Parse(body)
		if err != nil {
			m = new(jsonrpc.Message)
		}
		if intercept == nil || !intercept(out, r, m) {
			web.ServeHTTP(out, r)
		}
	}))
	t.Cleanup(server.Close)
	t.Cleanup(web.ForgetSessions)
	url := server.URL + path
	if kind == "ws" {
		url = "ws" + strings.TrimPrefix(url, "http")
	}
	w.configure(map[string]entry{"s": {"type": kind, "url": url}})
	return w, web
}

func eachTransport(t *testing.T, test func(w *world, web *mcptest.Web)) {
	t.Run("stdio", func(t *testing.T) { test(newWorld(t, map[string]entry{"s": testServer()}), nil) })
	for name, at := range map[string][2]string{
		"http": {"http", "/mcp"}, "sse": {"sse", "/sse"}, "ws": {"ws", "/ws"}, "http falling back to sse": {"http", "/sse"},
	} {
		t.Run(name, func(t *testing.T) { test(remoteWorld(t, at[0], at[1], nil)) })
	}
}

func TestEveryTransportCarriesCallsExactly(t *testing.T) {
	eachTransport(t, func(w *world, _ *mcptest.Web) {
		host := w.open()
		w.equal(w.call(host, "s.args", `{"i":9007199254740993}`), `{"i":9007199254740993}`)
		w.equal(len(w.call(host, "s.blob", `{"n":10000000}`)), 10_000_000)
	})
}

func TestEveryTransportReachesTheCaller(t *testing.T) {
	eachTransport(t, func(w *world, _ *mcptest.Web) {
		var heard []string
		w.Caller = Caller{
			Progress: func(p Progress) { heard = append(heard, fmt.Sprint(p)) },
			Log:      func(params json.RawMessage) { heard = append(heard, string(params)) },
			Elicit: func(_ context.Context, server string, _ json.RawMessage) (json.RawMessage, error) {
				return json.RawMessage(`{"action":"accept","content":{"name":"` + server + `"}}`), nil
			},
		}
		host := w.open()
		w.call(host, "s.progress", "")
		w.equal(heard, []string{"{1 2 step 1}", `{"level":"info","data":"half way"}`, "{2 2 step 2}"})
		w.equal(w.call(host, "s.ask", ""), `{"action":"accept","content":{"name":"s"}}`)
		w.equal(strings.Contains(w.call(host, "s.process", `{"what":"capabilities"}`), "elicitation"), true)
	})
}

func TestEveryTransportCancels(t *testing.T) {
	eachTransport(t, func(w *world, _ *mcptest.Web) {
		host := w.open()
		ctx, cancel := context.WithCancel(w.Context())
		_, err := host.Call(WithCaller(ctx, Caller{Progress: func(Progress) { cancel() }}), "s.hang", nil)
		w.equal(errors.Is(err, context.Canceled), true)
		w.equal(w.call(host, "s.cancellations", `{"await":1}`), "1")
	})
}

func TestEveryTransportFollowsListChanges(t *testing.T) {
	eachTransport(t, func(w *world, _ *mcptest.Web) {
		host := w.open()
		w.call(host, "s.grow", `{"name":"fresh_fish"}`)
		found, err := host.Search(w.Context(), Query{Text: "fish"})
		w.must(err)
		w.equal(ids(found.Tools), []string{"s__fresh_fish"})
	})
}

func TestLostConnectionNeverRepeatsACall(t *testing.T) {
	eachTransport(t, func(w *world, web *mcptest.Web) {
		if web == nil {
			return
		}
		host := w.open()
		_, err := host.Call(WithCaller(w.Context(), Caller{Progress: func(Progress) { go web.ForgetSessions() }}), "s.hang", nil)
		w.fails(err, ErrUnreachable, "outcome is unknown")
		w.equal(w.call(host, "s.counter", ""), "count 1")
		w.equal(w.recorded("call hang"), 1)
	})
}

func TestExpiredSessionIsOpenedAgain(t *testing.T) {
	for _, status := range []int{http.StatusNotFound, http.StatusBadRequest} {
		var expired atomic.Value
		w, _ := remoteWorld(t, "http", "/mcp", func(out http.ResponseWriter, r *http.Request, m *jsonrpc.Message) bool {
			id := r.Header.Get("Mcp-Session-Id")
			if m.Method == "tools/call" {
				expired.CompareAndSwap(nil, id)
			}
			if id != expired.Load() {
				return false
			}
			out.WriteHeader(status)
			_, _ = out.Write(jsonrpc.Response(m.ID, nil, errors.New("no such session")).Bytes())
			return true
		})
		w.equal(w.call(w.open(), "s.counter", ""), "count 1")
	}
}

func TestRefusedCallIsNotRepeated(t *testing.T) {
	for _, status := range []int{400, 404, 413, 429, 500, 502, 503} {
		var sent atomic.Int64
		w, _ := remoteWorld(t, "http", "/mcp", func(out http.ResponseWriter, _ *http.Request, m *jsonrpc.Message) bool {
			if m.Method != "tools/call" || sent.Add(1) > 1 {
				return false
			}
			http.Error(out, "no \x1b[31mluck", status)
			return true
		})
		host := w.open()
		_, err := host.Call(t.Context(), "s.counter", nil)
		w.fails(err, ErrUnreachable, fmt.Sprint("HTTP ", status), "no luck")
		w.equal(sent.Load(), 1)
		w.equal(w.call(host, "s.counter", ""), "count 1")
	}
}

func TestCutStreamIsResumedFromItsLastEvent(t *testing.T) {
	var id atomic.Value
	w, _ := remoteWorld(t, "http", "/mcp", func(out http.ResponseWriter, r *http.Request, m *jsonrpc.Message) bool {
		switch {
		case m.Method == "tools/call" && id.CompareAndSwap(nil, string(m.ID)):
			out.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(out, "id: seven\nretry: 1\ndata:\n\n")
		case r.Header.Get("Last-Event-ID") == "seven":
			out.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
			fmt.Fprintf(out, "data: {\"jsonrpc\":\"2.0\",\"id\":%s,\ndata: \"result\":%s}\n\n", id.Load(), mcptest.Text("resumed"))
		default:
			return false
		}
		return true
	})
	w.equal(w.call(w.open(), "s.counter", ""), "resumed")
}

func TestOptionalStreamMayFailInAnyWay(t *testing.T) {
	for _, status := range []int{0, 200, 400, 404, 405, 406} {
		w, _ := remoteWorld(t, "http", "/mcp", func(out http.ResponseWriter, r *http.Request, _ *jsonrpc.Message) bool {
			if r.Method != http.MethodGet {
				return false
			}
			if status == 0 { // Its headers are never sent.
				<-r.Context().Done()
				return true
			}
			out.Header().Set("Content-Type", "text/event-stream")
			out.WriteHeader(status)
			return true
		})
		host := w.open()
		w.call(host, "s.counter", "")
		w.equal(w.call(host, "s.counter", ""), "count 2")
	}
}

func TestOptionalStreamIsOpenedAgainHoweverOftenItCloses(t *testing.T) {
	var opened atomic.Int64
	often := make(chan struct{})
	w, _ := remoteWorld(t, "http", "/mcp", func(out http.ResponseWriter, r *http.Request, _ *jsonrpc.Message) bool {
		if r.Method != http.MethodGet {
			return false
		}
		out.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(out, "retry: 1\n\n")
		if opened.Add(1) == 20 {
			close(often)
		}
		return true
	})
	host := w.open()
	w.call(host, "s.counter", "")
	<-often
	w.equal(w.call(host, "s.counter", ""), "count 2")
}

func TestFirstCallWaitsForTheOptionalStream(t *testing.T) {
	var open, early atomic.Bool
	called := make(chan struct{})
	w, _ := remoteWorld(t, "http", "/mcp", func(_ http.ResponseWriter, r *http.Request, m *jsonrpc.Message) bool {
		if m.Method == "tools/call" {
			early.Store(!open.Load())
			close(called)
		} else if r.Method == http.MethodGet {
			select { // Slow, unless the call overtakes it.
			case <-called:
			case <-time.After(50 * time.Millisecond):
				open.Store(true)
			}
		}
		return false
	})
	w.call(w.open(), "s.counter", "")
	w.equal(early.Load(), false)
}

func TestAcceptedFormGetsItsDefaults(t *testing.T) {
	const form = `{"params":{"requestedSchema":{"properties":{"a":{"default":1},"b":{"default":9007199254740993},"c":{"default":null},"d":{}}}}}`
	host := newWorld(t, map[string]entry{"s": testServer()}).open()
	for answer, want := range map[string]string{
		`{"action":"accept","content":{"a":2}}`: `{"action":"accept","content":{"a":2,"b":9007199254740993}}`,
		`{"action":"accept"}`:                   `{"action":"accept","content":{"a":1,"b":9007199254740993}}`,
		`{"action":"decline"}`:                  `{"action":"decline"}`,
	} {
		elicit := func(context.Context, string, json.RawMessage) (json.RawMessage, error) {
			return json.RawMessage(answer), nil
		}
		result, err := host.Call(WithCaller(t.Context(), Caller{Elicit: elicit}), "s.ask", json.RawMessage(form))
		if got := mcptest.TextOf(result); err != nil || got != want {
			t.Errorf("%s reached the server as %s, want %s (%v)", answer, got, want, err)
		}
	}
}

func TestProbeMayBeRefusedInAnyWay(t *testing.T) {
	for _, answer := range []string{"404 ", "500 oops", `200 {"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"?"}}`, "200 <html>", "reset"} {
		w, _ := remoteWorld(t, "http", "/mcp", func(out http.ResponseWriter, _ *http.Request, m *jsonrpc.Message) bool {
			var status int
			if _, err := fmt.Sscan(answer, &status); m.Method != "server/discover" {
				return false
			} else if err != nil {
				panic(http.ErrAbortHandler)
			}
			out.WriteHeader(status)
			fmt.Fprint(out, answer[4:])
			return true
		})
		w.equal(w.call(w.open(), "s.counter", ""), "count 1")
	}
}

func TestEndpointOnAnotherOriginIsRefused(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other origin was contacted") }))
	defer other.Close()
	w, _ := remoteWorld(t, "sse", "/sse", func(out http.ResponseWriter, _ *http.Request, _ *jsonrpc.Message) bool {
		out.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(out, "event: endpoint\ndata: %s/messages\n\n", other.URL)
		return true
	})
	_, err := w.open().Call(t.Context(), "s.counter", nil)
	w.fails(err, ErrUnreachable, "another origin")
}

func TestUnauthorizedShowsAsNeedingLogin(t *testing.T) {
	for kind, path := range map[string]string{"http": "/mcp", "sse": "/sse"} {
		w, _ := remoteWorld(t, kind, path, func(out http.ResponseWriter, _ *http.Request, _ *jsonrpc.Message) bool {
			out.WriteHeader(http.StatusUnauthorized)
			return true
		})
		host := w.open()
		_, err := host.Call(t.Context(), "s.counter", nil)
		w.fails(err, ErrNeedsAuth, "patchbay login s")
		found, err := host.Search(t.Context(), Query{Text: "count"})
		w.must(err)
		w.equal(found.Unavailable[0].Status, StatusNeedsAuth)
	}
}

func TestOversizedAnswerIsRefusedUnread(t *testing.T) {
	w, _ := remoteWorld(t, "http", "/mcp", func(out http.ResponseWriter, _ *http.Request, m *jsonrpc.Message) bool {
		if m.Method == "tools/call" {
			out.Header().Set("Content-Length", fmt.Sprint(jsonrpc.MaxMessage+1))
		}
		return m.Method == "tools/call"
	})
	_, err := w.open().Call(t.Context(), "s.counter", nil)
	w.fails(err, ErrUnreachable, "128 MiB")
}

func TestKeyInURLStaysOutOfErrors(t *testing.T) {
	gone := httptest.NewServer(nil)
	gone.Close()
	address := strings.TrimPrefix(gone.URL, "http") + "/mcp?api_key=sesame-sesame"
	w := newWorld(t, map[string]entry{"h": {"type": "http", "url": "http" + address}, "w": {"type": "ws", "url": "ws" + address}})
	listing, err := w.open().Check(t.Context())
	w.must(err)
	for _, server := range listing.Servers {
		w.equal(server.Status, StatusFailed)
		w.equal(strings.Contains(server.Detail, "refused") && !strings.Contains(server.Detail+server.Target, "sesame"), true)
	}
}
