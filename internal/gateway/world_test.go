package gateway_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/gateway"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/mcpserver"
	"github.com/patchbay-mcp/patchbay/internal/mcptest"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

func TestMain(m *testing.M) {
	if os.Getenv("TEST_SERVER") != "" {
		mcptest.Main()
		return
	}
	os.Exit(m.Run())
}

const token = "a-token-for-the-tests"

type object = map[string]any

func testServer(args ...string) object {
	self, _ := os.Executable()
	return object{"command": self, "args": append(args, "-journal=journal"), "env": object{"TEST_SERVER": "1", "GORACE": "atexit_sleep_ms=0"}}
}

// A world is a gateway over real server processes. Its client is the official Go SDK's.
type world struct {
	*testing.T
	dir, road string
	options   gateway.Options
	client    sdk.ClientOptions
}

// onEveryRoad runs a test for each era on each transport.
func onEveryRoad(t *testing.T, test func(w *world)) {
	for _, road := range []string{"stdio " + mcp.Modern, "stdio " + mcp.NewestLegacy, "http " + mcp.Modern, "http " + mcp.NewestLegacy} {
		t.Run(road, func(t *testing.T) {
			t.Parallel()
			test(newWorld(t, road))
		})
	}
}

func newWorld(t *testing.T, road string) *world {
	w := &world{T: t, dir: t.TempDir(), road: road}
	w.configure(object{"s": testServer()})
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) has(got string, wants ...string) {
	w.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			w.Fatalf("want %q in: %.2000s", want, got)
		}
	}
}

func (w *world) equal(got, want any) {
	w.Helper()
	if a, b := rawjson.Encode(got), rawjson.Encode(want); string(a) != string(b) {
		w.Fatalf("got %s, want %s", a, b)
	}
}

func (w *world) configure(servers object) {
	path := filepath.Join(w.dir, "servers.json")
	w.must(errors.Join(os.WriteFile(path+".new", rawjson.Encode(object{"mcpServers": servers}), 0o600), os.Rename(path+".new", path)))
}

func (w *world) recorded(prefix string) int {
	journal, _ := os.ReadFile(filepath.Join(w.dir, "journal"))
	return strings.Count("\n"+string(journal), "\n"+prefix)
}

func (w *world) host() *patchbay.Host {
	in := func(name string) string { return filepath.Join(w.dir, name) }
	host, err := patchbay.Open(w.Context(), patchbay.Options{
		Dir: w.dir, Home: in("home"), ManagedDir: in("managed"), StateDir: in("state"), CacheDir: in("cache"),
		MCPConfigs: []string{in("servers.json")},
	})
	w.must(err)
	w.Cleanup(func() { w.must(host.Close()) })
	return host
}

func (w *world) server() *mcpserver.Server { return gateway.New(w.Context(), w.host(), w.options) }

func (w *world) listen(hosts ...string) string {
	web, err := gateway.Listen("0", hosts)
	w.must(err)
	server := w.server()
	go func() { _ = web.Serve(w.Context(), server, token) }()
	return web.URL()
}

type bearer struct{}

func (bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+token)
	return http.DefaultTransport.RoundTrip(r)
}

type session struct {
	*world
	*sdk.ClientSession
}

func (w *world) connect() session {
	kind, version, _ := strings.Cut(w.road, " ")
	var transport sdk.Transport
	if kind == "http" {
		transport = &sdk.StreamableClientTransport{Endpoint: w.listen(), HTTPClient: &http.Client{Transport: bearer{}}}
	} else {
		input, requests := io.Pipe()
		answers, output := io.Pipe()
		server := w.server()
		go func() { output.CloseWithError(server.ServeStdio(w.Context(), input, output)) }()
		transport = &sdk.IOTransport{Reader: answers, Writer: requests}
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, &w.client)
	connected, err := client.Connect(w.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	w.must(err)
	w.equal(connected.InitializeResult().ProtocolVersion, version)
	w.Cleanup(func() { _ = connected.Close() })
	return session{w, connected}
}

func callOf(tool, arguments string) *sdk.CallToolParams {
	return &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)}
}

func through(tool, arguments string) *sdk.CallToolParams {
	return callOf("call_tool", `{"name":"`+tool+`","arguments":`+arguments+`}`)
}

// text returns a call's first text, after "error: " if it is one.
func (s session) text(params *sdk.CallToolParams) string {
	s.Helper()
	result, err := s.CallTool(s.Context(), params)
	s.must(err)
	if result.IsError {
		return "error: " + result.Content[0].(*sdk.TextContent).Text
	}
	return result.Content[0].(*sdk.TextContent).Text
}

func (s session) toolNames() (names []string) {
	s.Helper()
	for tool, err := range s.Tools(s.Context(), nil) {
		s.must(err)
		names = append(names, tool.Name)
	}
	return names
}

// sending returns a handler of notifications that passes each to a channel.
func sending[Request any]() (func(context.Context, Request), <-chan Request) {
	received := make(chan Request, 100)
	return func(_ context.Context, r Request) { received <- r }, received
}
