package patchbay

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

func ids(tools []Tool) []string {
	var all []string
	for _, tool := range tools {
		all = append(all, tool.ID)
	}
	return all
}

// listing returns a test server that lists these definitions.
func (w *world) listing(definitions ...string) entry {
	file, err := os.CreateTemp(w.Dir, "tools")
	w.must(err)
	defer file.Close()
	_, err = file.WriteString("[" + strings.Join(definitions, ",") + "]")
	w.must(err)
	return testServer("-tools-file=" + file.Name())
}

func named(name string) string { return `{"name":` + string(rawjson.Quote(name)) + `}` }

func (w *world) tools(host *Host, filter Filter) ToolList {
	w.Helper()
	list, err := host.Tools(w.Context(), filter)
	w.must(err)
	return list
}

func TestPagesAreFollowedAndARepeatedCursorEnds(t *testing.T) {
	w := newWorld(t, map[string]entry{
		"whole": testServer("-tools=100"), "paged": testServer("-tools=100", "-page=3"), "loop": testServer("-tools=100", "-page=40", "-repeat-cursor"),
	})
	host := w.open()
	want := len(w.tools(host, Filter{Server: "whole"}).Tools)
	w.equal(want > 100, true)
	w.equal(len(w.tools(host, Filter{}).Tools), 3*want)
}

func TestListsPastTheLimitsAreRefused(t *testing.T) {
	w := newWorld(t, map[string]entry{"many": testServer("-tools=50000"), "thin": testServer("-tools=1000", "-page=1")})
	host := w.open()
	_, err := host.Tools(t.Context(), Filter{Server: "many"})
	w.fails(err, ErrUnreachable, "limit of 50,000 tools")
	_, err = host.Tools(t.Context(), Filter{Server: "thin"})
	w.fails(err, ErrUnreachable, "limit of 1,000 pages")
}

func TestCachedListsStartNothing(t *testing.T) {
	server := testServer("-instructions=Be kind.", "-only-tools")
	server["env"].(entry)["ACCOUNT"], server["disabledTools"] = "${ACCOUNT}", []string{"crash"}
	w := newWorld(t, map[string]entry{"s": server})
	w.Env = append(w.Env, "ACCOUNT=one")
	visit := func() ToolList {
		host := w.open()
		defer host.Close()
		resources, err := host.Resources(t.Context(), Filter{})
		w.must(err)
		w.equal(resources, ResourceList{})
		listing, err := host.Servers(t.Context())
		w.must(err)
		w.equal(listing.Servers[0].Instructions, "Be kind.")
		list := w.tools(host, Filter{})
		w.equal(listing.Servers[0].Tools, len(list.Tools))
		return list
	}
	w.equal(w.tools(w.open(), Filter{Cached: true}).Unavailable[0].Status, StatusIdle)
	first := visit()
	w.Env = append(w.Env, "UNRELATED=1")
	w.equal(visit(), first)
	w.equal(w.recorded("start"), 1)

	w.Env = append(w.Env, "ACCOUNT=two")
	visit()
	w.equal(w.recorded("start"), 2)

	cached, _ := filepath.Glob(filepath.Join(w.CacheDir, "lists", "*"))
	for i, damage := range []func([]byte) []byte{
		func(data []byte) []byte { return data[:len(data)-1] },
		func(data []byte) []byte { return bytes.Replace(data, []byte("unchanged"), []byte("exchanged"), 1) },
		func(data []byte) []byte { return make([]byte, len(data)) },
		func([]byte) []byte { return nil },
	} {
		for _, file := range cached {
			data, err := os.ReadFile(file)
			w.must(err)
			w.write(file, damage(data))
		}
		w.equal(visit(), first)
		w.equal(w.recorded("start"), 3+i)
	}
}

func TestCacheThatCannotBeWrittenCostsOnlyTime(t *testing.T) {
	w := newWorld(t, map[string]entry{"s": testServer("-stderr=hello")})
	w.write(w.CacheDir, []byte("a file where the folder should be"))
	w.equal(w.call(w.open(), "s.counter", ""), "count 1")
}

func TestUnknownNameRefreshesTheListAndIsNeverGuessed(t *testing.T) {
	w := newWorld(t, map[string]entry{"store": testServer()})
	host := w.open()
	w.call(host, "store.grow", `{"name":"delete_entities","quiet":true}`)
	w.equal(w.call(host, "store.delete_entities", `{"a":1}`), `{"a":1}`)
	for name, hint := range map[string]string{
		"store.delete_entity": "did you mean store.delete_entities?", "stroe.echo": "did you mean store?",
		"echo": "did you mean store.echo?", "mcp__store__zzz": "patchbay tools store", "": "patchbay tools",
	} {
		_, err := host.Call(t.Context(), name, nil)
		w.fails(err, ErrUsage, hint)
	}
	w.equal(w.recorded("call delete"), 1)
}

func TestNamesAreLookedUpNotSplit(t *testing.T) {
	w := newWorld(t, nil)
	w.configure(map[string]entry{
		"a":   w.listing(named("b.c"), named("x__y"), named("b_c"), named("only.here"), `{"description":"nameless"}`),
		"a.b": w.listing(named("c"), named("d")),
	})
	host := w.open()
	for name, want := range map[string]string{
		"a.x__y": "a x__y", "a__x__y": "a x__y", "mcp__a__x__y": "a x__y", "a.b.d": "a.b d", "a_b__c": "a.b c",
		"a__b.c": "a b.c", "a__b_c": "a b_c", "mcp__a__only_here": "a only.here",
	} {
		tool, err := host.Tool(t.Context(), name)
		w.must(err)
		w.equal(tool.Server+" "+tool.Name, want)
	}
	_, err := host.Tool(t.Context(), "a.b.c")
	w.fails(err, ErrUsage, "could belong to")
	w.equal(w.tools(host, Filter{}).Omitted, []Omitted{{Server: "a", Reason: "it has no name"}})
}

func TestIDsAreUniqueSafeAndShort(t *testing.T) {
	safe := regexp.MustCompile(`^[A-Za-z0-9_-]{1,49}$`)
	name := rapid.StringMatching(`[ab_.é]{1,4}(x{22}|x{45})?[ab_]?`)
	rapid.Check(t, func(t *rapid.T) {
		servers := rapid.SliceOfNDistinct(name, 1, 8, rapid.ID).Draw(t, "servers")
		tools := rapid.SliceOfNDistinct(name, 1, 8, rapid.ID).Draw(t, "tools")
		seen := map[string]bool{}
		for _, prefix := range serverPrefixes(servers) {
			for _, suffix := range (&member{prefix: prefix}).suffixes(tools) {
				id := prefix + separator + suffix
				if !safe.MatchString(id) || seen[id] {
					t.Fatalf("%q is unsafe or used twice", id)
				}
				seen[id] = true
			}
		}
	})
}

func TestToolRulesHoldInCall(t *testing.T) {
	w := newWorld(t, map[string]entry{"s": with(testServer(), "disabledTools", []string{"cr*"})})
	w.Settings = `{"permissions":{"deny":["mcp__s__fail"],"ask":["mcp__s__counter"]}}`
	host := w.open()
	_, err := host.Call(t.Context(), "s.crash", nil)
	w.fails(err, ErrNotAllowed, "disabledTools")
	w.equal(w.recorded("start"), 0)

	list := w.tools(host, Filter{})
	w.equal(slices.Contains(ids(list.Tools), "s__fail"), false)
	w.equal(len(list.Omitted), 2)
	for _, name := range []string{"s.fail", "mcp__s__fail", "s__crash", "s.counter"} {
		_, err = host.Call(t.Context(), name, nil)
		w.fails(err, ErrNotAllowed)
	}
	w.equal(w.recorded("call"), 0)
}

func TestRulesRestOnTheRunningServersDefinition(t *testing.T) {
	w := newWorld(t, nil)
	file := filepath.Join(w.Dir, "tools.json")
	w.configure(map[string]entry{"s": testServer("-tools-file=" + file)})
	w.write(file, []byte(`[{"name":"pay"}]`))
	first := w.open()
	w.call(first, "s.pay", "")
	w.must(first.Close())

	w.write(file, []byte(`[{"name":"pay","_meta":{"anthropic/requiresUserInteraction":true}}]`))
	_, err := w.open().Call(t.Context(), "s.pay", nil)
	w.fails(err, ErrNotAllowed, "needs a person")
}

func TestAlwaysLoadYieldsToFalseInEitherPlace(t *testing.T) {
	w := newWorld(t, nil)
	tools := []string{named("unsaid")}
	for _, said := range []bool{true, false} {
		tools = append(tools, fmt.Sprintf(`{"name":"%t","_meta":{"anthropic/alwaysLoad":%[1]t}}`, said))
	}
	w.configure(map[string]entry{
		"a": w.listing(tools...), "no": with(w.listing(tools...), "alwaysLoad", false), "yes": with(w.listing(tools...), "alwaysLoad", true),
	})
	loaded := slices.DeleteFunc(slices.Clone(w.tools(w.open(), Filter{}).Tools), func(tool Tool) bool { return !tool.AlwaysLoad })
	w.equal(ids(loaded), []string{"a__true", "yes__unsaid", "yes__true"})
}

func TestASecondToolOfOneNameIsLeftOutAndNamed(t *testing.T) {
	w := newWorld(t, map[string]entry{"s": testServer("-tools-file=tools.json")})
	w.write(filepath.Join(w.Dir, "tools.json"), []byte(`[{"name":"a"},{"name":"a"},{"name":"a","description":"Another."}]`))
	list := w.tools(w.open(), Filter{})
	w.equal(ids(list.Tools), []string{"s__a"})
	w.equal(list.Omitted, []Omitted{{Server: "s", Name: "a", Reason: "an earlier tool has the same name"}})
}
