package resolve

import (
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// Unknown explains why the plan has no server of a name: a bad entry, a slip of the keys, or a file that was not read.
func (p *Plan) Unknown(name string) *fault.Error {
	for _, problem := range p.Problems {
		if problem.Server == name {
			return fault.New(fault.Usage, "%s: %q is %s", config.Place(problem.File, problem.Line), name, problem.Message).WithHint("%s", problem.Hint)
		}
	}
	names := make([]string, len(p.Servers))
	for i := range names {
		names[i] = p.Servers[i].Name
	}
	err := fault.New(fault.Usage, "no server is named %q", name)
	if near := text.Nearest(name, names); near != "" {
		return err.WithHint("did you mean %s?", text.ShellWord(near))
	}
	for _, problem := range p.Problems {
		if problem.Server == "" && problem.Severity == config.Error {
			return err.WithHint("it may be in %s: %s; run: patchbay doctor", problem.File, problem.Message)
		}
	}
	return err.WithHint("run: patchbay list --no-check")
}
