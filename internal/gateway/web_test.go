package gateway_test

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/gateway"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-03-26","capabilities":{}}}`

type answer struct {
	status        int
	body, session string
}

// send takes headers as names and values in turn.
func (w *world) send(method, url, body string, headers ...string) answer {
	w.Helper()
	request, err := http.NewRequestWithContext(w.Context(), method, url, strings.NewReader(body))
	w.must(err)
	request.Header.Set("Authorization", "Bearer "+token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	w.must(err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	w.must(err)
	return answer{response.StatusCode, string(content), response.Header.Get(mcp.HeaderSession)}
}

func TestWhoIsLetIn(t *testing.T) {
	w := newWorld(t, "")
	url := w.listen("box.example")
	w.has(url, "http://127.0.0.1:")
	for header, status := range map[string]int{
		"Authorization: ": 401, "Authorization: Bearer": 401, "Authorization: Bearer wrong": 401, "Authorization: Basic " + token: 401,
		"Authorization: bearer " + token: 200,

		"Host: evil.example": 403, "Host: localhost.evil.example:80": 403, "Host: localhost:1": 200, "Host: [::1]:1": 200, "Host: BOX.example": 200,

		"Origin: https://evil.example": 403, "Origin: null": 403, "Origin: http://192.0.2.1": 403,
		"Origin: http://localhost:6274": 200, "Origin: https://box.example": 200,
	} {
		name, value, _ := strings.Cut(header, ": ")
		if got := w.send("POST", url, initialize, name, value).status; got != status {
			t.Errorf("%s: got %d, want %d", header, got, status)
		}
	}
}

func TestASessionsLife(t *testing.T) {
	w := newWorld(t, "")
	url := w.listen()
	const ping = `{"jsonrpc":"2.0","id":9007199254740993,"method":"ping"}`
	in := []string{mcp.HeaderSession, w.send("POST", url, initialize).session}
	w.equal(w.send("POST", url, ping, in...).body, `{"jsonrpc":"2.0","id":9007199254740993,"result":{}}`)
	w.equal(strings.Count(w.send("POST", url, "["+ping+`,{"jsonrpc":"2.0","id":2,"method":"ping"}]`, in...).body, `"result":{}`), 2)
	w.equal(w.send("POST", url, `{"jsonrpc":"2.0","method":"notifications/initialized"}`, in...).status, 202)
	w.has(w.send("POST", url, `{"jsonrpc":"2.0",`, in...).body, "-32700")
	w.equal(w.send("POST", url, ping).status, 400)
	w.equal(w.send("GET", url, "").status, 405)
	w.equal(w.send("DELETE", url, "", in...).status, 200)
	w.equal(w.send("POST", url, ping, in...).status, 404)
}

func TestAStateResumesItsOwnRequestOnce(t *testing.T) {
	w := newWorld(t, "")
	w.options.Only = "s"
	url := w.listen()
	call := func(tool, more string) rawjson.Value {
		return []byte(w.send("POST", url, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"`+tool+`",`+more+`"_meta":{"`+
			mcp.MetaVersion+`":"`+mcp.Modern+`","`+mcp.MetaCapabilities+`":{"elicitation":{}}}}}`,
			mcp.HeaderVersion, mcp.Modern, mcp.HeaderMethod, mcp.CallTool, mcp.HeaderName, tool).body)
	}
	asked := rawjson.Get(call("guarded", ""), "result")
	key := rawjson.Open(rawjson.Get(asked, "inputRequests"))[0].Key
	yes := `"inputResponses":{"` + key + `":{"action":"accept","content":{"allow":true}}},`
	state := `"requestState":` + string(rawjson.Get(asked, "requestState")) + ","
	w.has(string(call("guarded", yes)), "input_required")
	w.has(string(call("counter", state+yes)), "-32602")
	w.has(string(call("guarded", state+yes)), `"resultType":"complete"`)
	w.has(string(call("guarded", state+yes)), "-32602")
	w.equal(w.recorded("call"), 1)
}

func TestTheTokenIsKept(t *testing.T) {
	w := newWorld(t, "")
	first, err := gateway.Token(w.Context(), nil, w.dir)
	w.must(err)
	second, err := gateway.Token(w.Context(), nil, w.dir)
	w.must(err)
	w.equal([]any{second, len(first)}, []any{first, 26})
	_, err = gateway.Token(w.Context(), []string{"PATCHBAY_TOKEN=short"}, w.dir)
	w.has(err.Error(), "fewer than 16")

	w.must(os.WriteFile(filepath.Join(w.dir, "gateway-token.json"), []byte(`{"version": 1, "data": "made-by-a-first-release"}`), 0o600))
	stored, err := gateway.Token(w.Context(), nil, w.dir)
	w.must(err)
	w.equal(stored, "made-by-a-first-release")
}
