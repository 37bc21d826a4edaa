package agent

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/mention"
	"github.com/patchbay-mcp/patchbay/internal/output"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

const (
	defaultPage = 20_000 // bytes
	pageHeading = 100    // room for the line that says where a page lies
)

func (t *Toolbox) readResult(ctx context.Context, arguments rawjson.Value) (rawjson.Value, error) {
	var input struct {
		ID      string `json:"id"`
		Offset  count  `json:"offset"`
		Limit   count  `json:"limit"`
		Pattern string `json:"pattern"`
	}
	if err := decode(readResult, resultSchema, arguments, &input); err != nil {
		return nil, err
	}
	most := min(output.Limit{Tokens: t.maxTokens}.Chars(), output.MaxToolChars)
	size := min(cmp.Or(max(input.Limit.int(), 0), defaultPage), max(most-pageHeading, most/2))
	if input.Pattern != "" {
		matches, err := t.saved.Grep(ctx, input.ID, input.Pattern, input.Offset.int(), size)
		return textResult(matches), err
	}
	page, err := t.saved.Page(input.ID, input.Offset.int(), size)
	return textResult(page), err
}

func (t *Toolbox) readResource(ctx context.Context, arguments rawjson.Value) (rawjson.Value, error) {
	var input struct {
		URI   string `json:"uri"`
		Query string `json:"query"`
	}
	if err := decode(readResource, resourceSchema, arguments, &input); err != nil {
		return nil, err
	}
	if input.URI == "" {
		return t.findResources(ctx, input.Query)
	}
	named, err := mention.Resolve(ctx, t.host, input.URI)
	if errors.Is(err, fault.Usage) {
		named, err = t.listedAs(ctx, input.URI, err)
	}
	if err != nil {
		return nil, err
	}
	read, err := t.host.Read(ctx, named.Server, named.URI)
	if err != nil {
		return nil, err
	}
	return t.limit(readResource, output.FromResource(read), 0), nil
}

// listedAs finds the server of a bare URI, such as a link in a result, if exactly one lists it or has a template for it.
func (t *Toolbox) listedAs(ctx context.Context, uri string, otherwise error) (mention.Mention, error) {
	if strings.HasPrefix(uri, "@") {
		return mention.Mention{}, otherwise
	}
	switch servers, err := mention.Owners(ctx, t.host.Resources, uri); {
	case err != nil:
		return mention.Mention{}, err
	case len(servers) == 1:
		return mention.Mention{Server: servers[0], URI: uri}, nil
	case len(servers) > 1:
		return mention.Mention{}, fault.From(otherwise).WithHint("it could be a resource of any of: %s", strings.Join(servers, ", "))
	}
	return mention.Mention{}, otherwise
}

func (t *Toolbox) findResources(ctx context.Context, query string) (rawjson.Value, error) {
	list, err := t.host.Resources(ctx, patchbay.Filter{})
	if err != nil {
		return nil, err
	}
	found := mention.Search(list.Resources, query)
	body := fitted(len(found), "\n", maxReply-maxUnavailable, func(i int) string {
		line := mention.Of(found[i]).String()
		if found[i].Template {
			line += " (template: fill in the braces)"
		}
		return strings.TrimSpace(line + " " + summary(found[i].Name+" "+found[i].Description, briefChars))
	})
	if len(found) == 0 {
		body = "No resource matches. Without a query you get all " + text.Count(len(list.Resources), "resource") + "."
	}
	return textResult(paragraphs(body, missingNote(list.Unavailable))), nil
}
