package agent

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/output"
)

func TestArgumentsReachTheServer(t *testing.T) {
	for _, c := range [][3]string{
		{callTool, `{"name":"db__query","arguments":{"sql": "1", "rows":9007199254740993}}`, `db__query {"sql": "1", "rows":9007199254740993}`},
		{callTool, `{"name":"db__query","arguments":{"sql":"007","rows":"5"}}`, `db__query {"sql":"007","rows":5}`},
		{callTool, `{"name":"db__query","arguments":"{\"sql\":\n\"x\"}"}`, `db__query {"sql":"x"}`},
		{callTool, `{"name":"db__drop"}`, `db__drop {}`},
		{callTool, `{"name":"db__drop","arguments":""}`, `db__drop {}`},
		{callReadOnlyTool, `{"name":"db__query","arguments":{"sql":"x"}}`, `db__query {"sql":"x"}`},
		{"db__query", `{"sql":"x","rows":"5"}`, `db__query {"sql":"x","rows":5}`},
		{"db__drop", ``, `db__drop {}`},
	} {
		host := newFakeHost()
		host.result = []byte(`{"z":1, "content":[],"structuredContent":{"n":9007199254740993}}`)
		result, err := New(host, Options{}).Call(t.Context(), c[0], []byte(c[1]))
		if !slices.Equal(host.calls, c[2:]) || string(result) != string(host.result) || err != nil {
			t.Errorf("%s: sent %q, got %s, %v", c[1], host.calls, result, err)
		}
	}
}

func TestMistakesRunNothingAndSayHowToRepairThem(t *testing.T) {
	for _, c := range [][]string{
		{callTool, `{"name":"db__query","arguments":{"sqll":"x"}}`, `did you mean "sql"`, `Input schema: {"type":"object","properties":{"sql"`},
		{"db__query", `{}`, `missing argument "sql"`, `"required":["sql"]`},
		{callTool, `{"name":"db__drop","arguments":[1]}`, "must be a JSON object"},
		{callTool, `{"name":"db__drop","table":"users"}`, `go inside "arguments"`},
		{callTool, `{"name":"db__dorp"}`, "db__dorp", searchTools},
		{callTool, `[]`, "name of a tool"},
		{callReadOnlyTool, `{"name":"db__drop"}`, "not marked read-only", "use call_tool"},
		{callReadOnlyTool, `{"name":"db__query","name":"db__drop"}`, "not marked read-only"},
		{searchTools, `{"q":"sql"}`, `unknown argument "q"`, "query?: string"},
		{searchTools, `{"query":["sql"]}`, `"query" has the wrong type`},
		{readResult, `{"id":"r_aaaaaaaaaaaa"}`, "no saved result"},
		{readResource, `{"uri":"pg://nosuch"}`, "@server:uri"},
	} {
		host := newFakeHost()
		expect(t, say(t, New(host, Options{}), c[0], c[1]), append(c[2:], "error: ")...)
		if host.calls != nil {
			t.Errorf("%s ran %q", c[1], host.calls)
		}
	}
}

func TestServersRefusalOfArgumentsComesWithTheSchema(t *testing.T) {
	host := newFakeHost()
	host.err = fault.New(fault.Failure, "db: %w", &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "rows is negative"})
	expect(t, say(t, New(host, Options{}), "db__query", `{"sql":"x","rows":-1}`), "error: ", "rows is negative", "Input schema: {")
}

func TestSlowServerIsNamedWithoutTroublingTheUser(t *testing.T) {
	host := newFakeHost()
	host.Unavailable = []patchbay.Unavailable{{Server: "slow", Status: patchbay.StatusConnecting, Hint: "patchbay tools slow"}}
	expect(t, say(t, New(host, Options{}), searchTools, `{"query":"SQL"}`), "ask again soon: slow", "!the user")
}

func TestInstructionsMentionSearchWhileAutoCannotDecide(t *testing.T) {
	host := newFakeHost()
	host.Unavailable = []patchbay.Unavailable{{Server: "unseen", Status: patchbay.StatusIdle}}
	for setting, want := range map[string]string{"auto": searchTools, "false": "!" + searchTools} {
		offer, _ := New(host, Options{Env: []string{toolSearchVariable + "=" + setting}}).CachedOffer(t.Context())
		expect(t, offer.Instructions, "Servers:", want)
	}
}

func TestMisspeltOptionIsPointedOut(t *testing.T) {
	expect(t, say(t, New(newFakeHost(), Options{}), "db__query", `{"sql":"x","rwos":1}`), "done\n", `did you mean "rows"`, "!error: ")
}

func TestChangedSchemaIsFollowed(t *testing.T) {
	host := newFakeHost()
	toolbox := New(host, Options{})
	expect(t, say(t, toolbox, "db__query", `{}`), "error: ")
	host.ToolList.Tools[0].InputSchema = []byte(`{"type":"object"}`)
	expect(t, say(t, toolbox, "db__query", `{}`), "done")
}

func TestHostsRefusalsHoldOnEveryRoad(t *testing.T) {
	for _, kind := range []fault.Kind{fault.NeedsAuth, fault.NotAllowed} {
		host := newFakeHost()
		host.err = fault.New(kind, "no").WithHint("run: patchbay approve db")
		toolbox := New(host, Options{})
		for name, arguments := range map[string]string{"db__drop": `{}`, callTool: `{"name":"db__drop"}`, readResource: `{"uri":"@db:x://1"}`} {
			expect(t, say(t, toolbox, name, arguments), "error: no\nAsk the user", "patchbay approve db")
		}
	}
}

func TestErrorsOfCall(t *testing.T) {
	host := newFakeHost()
	if _, err := New(host, Options{}).Call(t.Context(), "nosuch", nil); !errors.Is(err, patchbay.ErrUsage) {
		t.Errorf("got %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	host.err = errors.New("interrupted")
	if _, err := New(host, Options{}).Call(ctx, "db__drop", nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestLargeResultIsSavedAndRead(t *testing.T) {
	host := newFakeHost()
	host.result = textResult(strings.Repeat("x", 50_000) + "needle" + strings.Repeat("y", 50_000))
	toolbox := New(host, Options{CacheDir: t.TempDir(), Env: []string{"MAX_MCP_OUTPUT_TOKENS=2000"}})
	standIn := say(t, toolbox, callTool, `{"name":"db__drop"}`)
	expect(t, standIn, "100006 characters", readResult, "!needle")
	id := regexp.MustCompile(`r_\w+`).FindString(standIn)
	read := func(more string) string { return say(t, toolbox, readResult, `{"id":"`+id+`",`+more+`}`) }
	expect(t, read(`"offset":"49999","limit":8.0`), "next offset: 50007]\nxneedley", "!yy")
	expect(t, read(`"pattern":"ne+dle"`), "xneedley")
	expect(t, read(`"offset":1e30`), "error: ", "100006 bytes")
	if page := read(`"limit":1e30`); len(page) > 8_000 || len(page) < 7_000 {
		t.Errorf("a page of %d bytes", len(page))
	}
	host.ToolList.Tools[1].MaxResultChars = 200_000
	expect(t, say(t, toolbox, "db__drop", `{}`), "needle")
}

func TestBareURIIsNotDividedAtASchemeThatIsAlsoAServer(t *testing.T) {
	host := newFakeHost()
	host.resources = []patchbay.Resource{{Server: "db", URI: "db://schema"}}
	expect(t, say(t, New(host, Options{}), readResource, `{"uri":"db://schema"}`), "content of db://schema")
}

func TestLargeResultsAreWarnedOfOnce(t *testing.T) {
	host := newFakeHost()
	var warnings []string
	toolbox := New(host, Options{Warn: func(remark string) { warnings = append(warnings, remark) }})
	for _, size := range []int{10, 48_000, 48_000} {
		host.result = textResult(strings.Repeat("x", size))
		say(t, toolbox, "db__drop", `{}`)
	}
	if !slices.Equal(warnings, []string{"db__drop: large result: about 12000 tokens"}) {
		t.Errorf("got %q", warnings)
	}
}

func TestSearchReplies(t *testing.T) {
	host := newFakeHost()
	host.addLoggedOut("linear")
	toolbox := New(host, Options{})
	for arguments, want := range map[string][]string{
		`{"query":"SQL"}`:                   {"## db__query (read-only)\nRun SQL\nInput schema: {", "!db__drop"},
		`{"query":"zebra"}`:                 {"No tool matches", "Servers: db\n", "!db__"},
		`{"query":"select:db__drop,db__x"}`: {"## db__drop\n", "Not found: db__x\n"},
		`{"server":"db"}`:                   {"Query before you drop.", "db__query (read-only): Run SQL\ndb__drop: Drop a table"},
		`{}`:                                {"- db: Query before you drop. (2 tools: query, drop)"},
	} {
		expect(t, say(t, toolbox, searchTools, arguments), append(want, "ask the user", "patchbay login linear", "!error: ")...)
	}
}

func TestSearchReplyStaysSmall(t *testing.T) {
	host := catalog(3, 3_000)
	for i := range 200 {
		host.addLoggedOut(fmt.Sprintf("remote-%d", i))
	}
	toolbox := New(host, Options{})
	for _, limit := range []int{0, 1, 3, 20, 35, 60, 200, 5_000} {
		reply := say(t, toolbox, searchTools, fmt.Sprintf(`{"query":"thing","limit":%d}`, limit))
		if expect(t, reply, "server-0__tool_0", "remote-0"); length(reply) >= 10_000 {
			t.Errorf("limit %d: %d characters", limit, length(reply))
		}
		if limit > 0 && limit <= 200 {
			expect(t, reply, fmt.Sprintf("__tool_%d", limit-1))
		}
	}
	for _, arguments := range []string{`{}`, `{"server":"server-1"}`, `{"query":"zebra"}`} {
		if reply := say(t, toolbox, searchTools, arguments); length(reply) >= 10_000 {
			t.Errorf("%s: %d characters", arguments, length(reply))
		}
	}
}

func TestReadResource(t *testing.T) {
	toolbox := New(newFakeHost(), Options{})
	for arguments, want := range map[string][]string{
		`{"uri":"@db:pg://tables/users"}`: {"content of pg://tables/users"},
		`{"uri":"pg://schema"}`:           {"content of pg://schema"},
		`{"uri":"@db:pg://dump"}`:         {"too large", readResult},
		`{"query":"tbl"}`:                 {"@db:pg://tables/{name} (template", "!schema"},
		`{}`:                              {"@db:pg://schema\n@db:pg://tables/{name}"},
	} {
		expect(t, say(t, toolbox, readResource, arguments), append(want, "!error: ")...)
	}
}

func TestExpand(t *testing.T) {
	host := newFakeHost()
	toolbox := New(host, Options{})
	expanded, err := toolbox.Expand(t.Context(), "Mail ada@db:x about @db:pg://schema and @db:pg://dump.")
	got, _ := output.NewStore("").Render(expanded)
	expect(t, got, "@db:pg://dump.\n\n<resource server=\"db\" uri=\"pg://schema\">\ncontent of pg://schema\n</resource>\n", "too large", "!content of x")
	host.err = fault.New(fault.NeedsAuth, "log in")
	if _, failure := toolbox.Expand(t.Context(), "@db:pg://schema"); err != nil || !errors.Is(failure, patchbay.ErrNeedsAuth) {
		t.Errorf("got %v and %v", err, failure)
	}
}

func BenchmarkCallTool(b *testing.B) {
	host := newFakeHost()
	toolbox, arguments := New(host, Options{}), []byte(`{"name":"db__query","arguments":{"sql":"select 1","rows":5}}`)
	for b.Loop() {
		host.calls = host.calls[:0]
		_, _ = toolbox.Call(b.Context(), callTool, arguments)
	}
}
