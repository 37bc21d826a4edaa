package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/yosida95/uritemplate/v3"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/mention"
	"github.com/patchbay-mcp/patchbay/internal/output"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/service"
)

func init() { register(groupUse, (*app).readCommand) }

func (a *app) readCommand() *cobra.Command {
	var raw bool
	cmd := &cobra.Command{
		Use:   "read @SERVER:URI [NAME=VALUE...]",
		Short: "Print a resource",
		Long: `Print a resource. Binary content is saved, and its path printed.
The URI need not be a listed one. If it is a template, each NAME=VALUE fills in a part and is escaped for it.`,
		Example: `  patchbay read @db:postgres://schema
  patchbay read '@docs:page://{title}' title='Q&A'
  patchbay read --raw @files:file:///logo.png > logo.png`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := a.readResource(a.withCaller(cmd.Context()), args[0], args[1:])
			switch {
			case err != nil:
				return err
			case a.json:
				a.stdout.json(result)
			case raw:
				return a.printBytes(output.FromResource(result))
			default:
				a.printContent(output.FromResource(result))
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&raw, "raw", false, "print binary content itself")
	return cmd
}

func (a *app) readResource(ctx context.Context, word string, values []string) (result rawjson.Value, err error) {
	err = a.usingHost(ctx, func(host service.Host) error {
		named, err := mention.Resolve(ctx, host, word)
		if errors.Is(err, fault.Usage) && fault.From(err).Hint == "" {
			return fault.From(err).WithHint("list them with: patchbay resources")
		}
		if err == nil && (len(values) > 0 || isListedTemplate(ctx, host, named)) {
			named.URI, err = fillTemplate(named.URI, values)
		}
		if err == nil {
			result, err = host.Read(ctx, named.Server, named.URI)
		}
		return err
	})
	return result, err
}

func isListedTemplate(ctx context.Context, host service.Host, named mention.Mention) bool {
	if !strings.Contains(named.URI, "{") {
		return false
	}
	list, _ := host.Resources(ctx, patchbay.Filter{Server: named.Server}) // The read that follows reports what is wrong.
	return slices.ContainsFunc(list.Resources, func(r patchbay.Resource) bool { return r.Template && r.URI == named.URI })
}

func fillTemplate(uri string, words []string) (string, error) {
	template, err := uritemplate.New(uri)
	if err != nil || len(template.Varnames()) == 0 {
		return "", fault.New(fault.Usage, "%q is not a template, so it takes no values", uri)
	}
	usage := "give " + strings.Join(template.Varnames(), "=… ") + "=…"
	values := uritemplate.Values{}
	for _, word := range words {
		name, value, ok := strings.Cut(word, "=")
		if !ok || !slices.Contains(template.Varnames(), name) {
			return "", fault.New(fault.Usage, "the template has no part named %q", name).WithHint("%s", usage)
		}
		values.Set(name, uritemplate.String(value))
	}
	// Only a query may be left out: a gap elsewhere would name another resource.
	path, _, _ := strings.Cut(strings.Replace(uri, "{&", "{?", 1), "{?")
	if needed, err := uritemplate.New(path); err == nil {
		for _, name := range needed.Varnames() {
			if _, given := values[name]; !given {
				return "", fault.New(fault.Usage, "the template needs a value for %q", name).WithHint("%s", usage)
			}
		}
	}
	return template.Expand(values)
}

func (a *app) printBytes(content rawjson.Value) error {
	parts := output.Parts(content)
	if len(parts) != 1 {
		return fault.New(fault.Usage, "--raw needs a resource of one part, and this one has %d", len(parts)).WithHint("leave it out, or use --json")
	}
	data, err := parts[0].Bytes()
	if err != nil {
		return fault.New(fault.Failure, "the server sent bad base64: %w", err)
	}
	a.stdout.data(parts[0].Text + string(data))
	return nil
}
