package doctor

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/child"
	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// instructionLimit is where a server's instructions are cut before a model sees them.
const instructionLimit = 2048

// health explains how a check went or, if there was none, what can be told without one.
func health(server *resolve.Server, view patchbay.Server) []Finding {
	d := server.Definition
	switch view.Status {
	case patchbay.StatusConnected:
		return instructions(d, view)
	case patchbay.StatusFailed, patchbay.StatusNeedsAuth:
		return []Finding{failure(d, view)}
	case patchbay.StatusBlocked, patchbay.StatusRejected, patchbay.StatusDisabled, patchbay.StatusNotConfigured:
		return nil
	}
	if len(emptyVariables(d, "command", "cwd", "url")) > 0 {
		return nil // They are reported already, and may be set where the server is used.
	}
	if d.Launch.Type != config.Stdio {
		if address, err := url.Parse(d.Launch.URL); err != nil || address.Host == "" {
			return []Finding{d.Problem(config.Error, "write it in full, as in https://host/mcp", "url is not a URL")}
		}
	} else if _, err := child.LookPath(d.Launch); err != nil { // Only a warning: a CI machine need not have the runtime.
		return []Finding{d.Problem(config.Warning, fault.From(err).Hint, "%s", config.Mask(err.Error(), d.Launch.Secrets))}
	}
	return nil
}

func failure(d *config.Definition, view patchbay.Server) Finding {
	cause, hint, severity := cmp.Or(view.Detail, "it failed to connect"), view.Hint, config.Error
	if view.Status == patchbay.StatusNeedsAuth {
		cause, hint, severity = cmp.Or(view.Detail, "it needs a login"), cmp.Or(hint, "run: "+text.Command("login", d.Name)), config.Warning
	}
	if hint == "" || strings.HasPrefix(hint, "run: patchbay doctor") {
		if hint = "for all that it wrote, run: " + text.Command("logs", d.Name); d.Launch.Type != config.Stdio {
			hint = "check that the server is up, and the url in " + config.Place(d.File, d.Line)
		}
	}
	if empty := emptyVariables(d); len(empty) > 0 {
		v := empty[0]
		cause = strings.TrimSpace(fmt.Sprintf("%s\nthe likely cause is that ${%s} in %s is %s", cause, v.Name, v.Field, v.State))
		hint, severity = v.Hint(), config.Error
	}
	return d.Problem(severity, hint, "%s", cause)
}

// emptyVariables returns the references that got no value, in the given fields or else in any.
func emptyVariables(d *config.Definition, fields ...string) []config.Variable {
	return slices.DeleteFunc(slices.Clone(d.Variables), func(v config.Variable) bool {
		return v.State != config.Unset && v.State != config.Withheld || fields != nil && !slices.Contains(fields, v.Field)
	})
}

// instructions checks what an agent is told about a server whose tools it has to search for.
func instructions(d *config.Definition, view patchbay.Server) []Finding {
	const hint = `add "alwaysLoad": true to the entry, or name the server in your prompt`
	switch length := utf8.RuneCountInString(strings.TrimSpace(view.Instructions)); {
	case length > instructionLimit:
		return []Finding{d.Problem(config.Warning, "ask its author to put what matters first",
			"its instructions have %d characters and are cut at %d, so an agent never sees the rest", length, instructionLimit)}
	case length == 0 && view.Tools > 0 && (d.Entry.AlwaysLoad == nil || !*d.Entry.AlwaysLoad):
		return []Finding{d.Problem(config.Warning, hint, "it has no instructions, so an agent may not think of searching for its tools")}
	}
	return nil
}
