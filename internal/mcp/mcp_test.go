package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// A scripted server answers each method from a table, once it has started. A method that is not there is ignored.
type scripted struct {
	startsAt time.Time
	answers  map[string][]string // the members of each answer in turn; the last is repeated

	conn  *jsonrpc.Conn
	mu    sync.Mutex
	heard []string
}

func (s *scripted) Open(_ context.Context, conn *jsonrpc.Conn) error {
	s.conn = conn
	return nil
}

func (s *scripted) Close() {}

func (s *scripted) Send(ctx context.Context, m *jsonrpc.Message) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.heard = append(s.heard, m.Method+" "+string(rawjson.Open(m.Params).With("_meta", nil).With("clientInfo", nil).With("capabilities", nil).Bytes()))
	if answers := s.answers[m.Method]; answers != nil {
		answer, _ := jsonrpc.Parse(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,%s}`, m.ID, answers[0]))
		s.answers[m.Method] = answers[min(1, len(answers)-1):]
		time.AfterFunc(time.Until(s.startsAt), func() { s.conn.Receive(ctx, answer) })
	}
	return nil
}

func (s *scripted) connect(ctx context.Context, expected string) (*Client, error) {
	return Connect(ctx, Options{NewTransport: func() Transport { return s }, Protocol: expected, Notified: func(string, rawjson.Value) {}})
}

const (
	unknown    = `"error":{"code":-32601,"message":"no"}`
	discovered = `"result":{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{"listChanged":true}}}`
	agreed     = `"result":{"protocolVersion":"2025-06-18"}`
)

func TestHandshakeCostsNoMoreThanItMust(t *testing.T) {
	const slow = 9 * time.Second
	for name, c := range map[string]struct {
		expected, discover, initialize string
		starts, takes                  time.Duration
		want                           string
	}{
		"modern":                {discover: discovered, want: Modern},
		"legacy":                {discover: unknown, initialize: agreed, want: "2025-06-18"},
		"legacy and silent":     {initialize: agreed, takes: probePatience, want: "2025-06-18"},
		"silent and remembered": {expected: NewestLegacy, initialize: agreed, want: "2025-06-18"},
		"legacy and slow":       {discover: unknown, initialize: agreed, starts: slow, takes: slow, want: "2025-06-18"},
		"modern and slow":       {discover: discovered, initialize: unknown, starts: slow, takes: slow, want: Modern},
		"modern since last run": {expected: NewestLegacy, discover: discovered, initialize: unknown, want: Modern},
		"answers anything":      {discover: `"result":{}`, initialize: agreed, want: "2025-06-18"},
		"from the future":       {discover: `"error":{"code":-32022,"message":"","data":{"supported":["2099-01-01"]}}`, want: `version "2099-01-01"`},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				server := &scripted{startsAt: began.Add(c.starts), answers: map[string][]string{}}
				for method, answer := range map[string]string{Discover: c.discover, Initialize: c.initialize} {
					if answer != "" {
						server.answers[method] = []string{answer}
					}
				}
				client, err := server.connect(t.Context(), c.expected)
				got := fmt.Sprint(err)
				if err == nil {
					got = client.Info.Protocol
					client.Close()
				}
				if took := time.Since(began); !strings.Contains(got, c.want) || took != c.takes {
					t.Errorf("got %s after %s, want %s after %s", got, took, c.want, c.takes)
				}
				if name == "modern" && slices.ContainsFunc(server.heard, func(s string) bool { return strings.HasPrefix(s, Initialize) }) {
					t.Error("initialize followed a good probe")
				}
			})
		})
	}
}

func TestInterimResultsAreNeverTakenForTheAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &scripted{answers: map[string][]string{Discover: {`"result":{"supportedVersions":["2026-07-28"]}`}, CallTool: {
			`"result":{"resultType":"input_required","requestState":"one"}`,
			`"result":{"resultType":"input_required","inputRequests":{"q":{"method":"elicitation/create"}}}`,
			`"result":{"resultType":"task"}`,
		}}}
		client, err := server.connect(t.Context(), "")
		if err != nil {
			t.Fatal(err)
		}
		defer client.Close()
		_, err = client.Do(t.Context(), Request{Method: CallTool})
		want := []string{`tools/call {}`, `tools/call {"requestState":"one"}`, `tools/call {"inputResponses":{"q":{"action":"cancel"}}}`}
		if !strings.Contains(fmt.Sprint(err), `type "task"`) || !slices.Equal(server.heard[1:], want) {
			t.Errorf("got %v after %q", err, server.heard)
		}
	})
}

func TestDroppedListenIsOpenedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &scripted{answers: map[string][]string{Discover: {discovered}, Listen: {`"result":{}`}}}
		missed := make(chan string)
		client, err := Connect(t.Context(), Options{
			NewTransport: func() Transport { return server }, Notified: func(method string, _ rawjson.Value) { missed <- method },
		})
		if err != nil {
			t.Fatal(err)
		}
		defer client.Close()
		if got := []string{<-missed, <-missed}; got[0] != ToolsChanged || got[1] != ToolsChanged {
			t.Errorf("got %q", got)
		}
	})
}

func TestHeaderValuesAreEncodedAsTheSpecificationShows(t *testing.T) {
	for value, want := range map[string]string{
		"us-west1": "us-west1", "Hello, 世界": "=?base64?SGVsbG8sIOS4lueVjA==?=", " padded ": "=?base64?IHBhZGRlZCA=?=",
		"line1\nline2": "=?base64?bGluZTEKbGluZTI=?=", "=?base64?literal?=": "=?base64?PT9iYXNlNjQ/bGl0ZXJhbD89?=",
	} {
		if back, err := decodeHeader(want); encodeHeader(value) != want || back != value || err != nil {
			t.Errorf("%q gives %q, and back %q, %v", value, encodeHeader(value), back, err)
		}
	}
}

func TestMirrors(t *testing.T) {
	for properties, want := range map[string]string{
		`"a":{"properties":{"b":{"type":["integer","null"],"x-mcp-header":"n"}}}`:           "[{Mcp-Param-N [a b]}]",
		`"x-mcp-header":{"type":"object","default":{"x-mcp-header":""}}`:                    "[]",
		`"a":{"type":"number","x-mcp-header":"N"}`:                                          "not on a string",
		`"a":{"type":"string","x-mcp-header":"a\r\nb"}`:                                     "not a header name",
		`"a":{"anyOf":[{"type":"string","x-mcp-header":"N"}]}`:                              "not on a plain property",
		`"a":{"type":"string","x-mcp-header":"n"},"b":{"type":"string","x-mcp-header":"N"}`: "used twice",
	} {
		mirrors, err := Mirrors(rawjson.Value(`{"properties":{` + properties + `}}`))
		if got := fmt.Sprint(mirrors, err); !strings.Contains(got, want) || (err == nil) != (want[0] == '[') {
			t.Errorf("%s: got %s, want %s", properties, got, want)
		}
	}
}
