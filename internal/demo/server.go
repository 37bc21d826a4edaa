package demo

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/mcpserver"
	"github.com/patchbay-mcp/patchbay/internal/output"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// A shelf keeps numbered texts in memory, as notes or as issues.
type shelf struct {
	noun, adding string

	mu    sync.Mutex
	texts map[int]string
	last  int
}

// Serve runs the server of a kind, "note" or "issue", until its input ends.
func Serve(ctx context.Context, noun string, from io.Reader, to io.Writer) error {
	s := &shelf{noun: noun, texts: map[int]string{}}
	switch noun {
	case "note":
		s.adding = "Write down something to remember."
	case "issue":
		s.adding = "Report a bug or ask for a feature."
		s.add("The installer fails on paths with spaces", []string{"bug"})
	default:
		return fault.New(fault.Usage, "the demo has no server of %q", noun).WithHint("use note or issue")
	}
	server := mcpserver.Server{Name: noun + "s", Handle: s.handle, Describe: func(context.Context, *mcpserver.Request) mcp.Info {
		return mcp.Info{Capabilities: rawjson.Value(`{"tools":{},"resources":{}}`), Instructions: "Keeps " + noun + "s in memory."}
	}}
	return server.ServeStdio(ctx, from, to)
}

const tools = `{"tools":[
{"name":"add_%[1]s","description":"%[2]s","inputSchema":{"type":"object","required":["text"],"additionalProperties":false,
 "properties":{"text":{"type":"string"},"tags":{"type":"array","items":{"type":"string"}}}}},
{"name":"list_%[1]ss","description":"List the %[1]ss.","annotations":{"readOnlyHint":true},"inputSchema":{"type":"object"}},
{"name":"delete_%[1]s","description":"Delete one %[1]s.","annotations":{"destructiveHint":true},
 "inputSchema":{"type":"object","required":["id"],"properties":{"id":{"type":"integer"}}}}]}`

func (s *shelf) handle(_ context.Context, r *mcpserver.Request) (rawjson.Value, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch r.Method {
	case "tools/list":
		return rawjson.Compact(fmt.Appendf(nil, tools, s.noun, s.adding)), nil
	case mcp.CallTool:
		return s.call(r.Text("name"), r.Params.Get("arguments"))
	case "resources/list":
		resources := []map[string]string{}
		for _, id := range s.ids() {
			resources = append(resources, map[string]string{"uri": s.uri(id), "name": s.texts[id]})
		}
		return rawjson.Encode(map[string]any{"resources": resources}), nil
	case "resources/templates/list":
		return rawjson.Value(`{"resourceTemplates":[]}`), nil
	case mcp.Read:
		for id, text := range s.texts {
			if s.uri(id) == r.Text("uri") {
				return rawjson.Encode(map[string]any{"contents": []map[string]string{{"uri": s.uri(id), "text": text}}}), nil
			}
		}
		return nil, mcpserver.InvalidParams("there is no such " + s.noun)
	}
	return nil, mcpserver.ErrNoMethod
}

func (s *shelf) call(tool string, arguments rawjson.Value) (rawjson.Value, error) {
	var given struct {
		Text string   `json:"text"`
		Tags []string `json:"tags"`
		ID   int      `json:"id"`
	}
	if arguments != nil {
		if err := rawjson.Decode(arguments, &given); err != nil {
			return nil, mcpserver.InvalidParams(err.Error())
		}
	}
	var answer strings.Builder
	switch _, exists := s.texts[given.ID]; {
	case tool == "add_"+s.noun:
		fmt.Fprintf(&answer, "Saved as %s\n", s.uri(s.add(given.Text, given.Tags)))
	case tool == "list_"+s.noun+"s":
		for _, id := range s.ids() {
			fmt.Fprintf(&answer, "%d. %s\n", id, s.texts[id])
		}
	case tool == "delete_"+s.noun && exists:
		delete(s.texts, given.ID)
		fmt.Fprintf(&answer, "Deleted %s\n", s.uri(given.ID))
	default:
		return nil, mcpserver.InvalidParams("there is no such tool or " + s.noun)
	}
	return output.Result(output.TextBlock(answer.String())), nil
}

func (s *shelf) add(text string, tags []string) (id int) {
	s.last++
	s.texts[s.last] = strings.Join(append([]string{text}, tags...), " #")
	return s.last
}

func (s *shelf) ids() []int { return slices.Sorted(maps.Keys(s.texts)) }

func (s *shelf) uri(id int) string { return fmt.Sprintf("%s://%d", s.noun, id) }
