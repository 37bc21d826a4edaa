package gateway

import (
	"context"
	"net/url"
	"strings"

	"github.com/patchbay-mcp/patchbay"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/jsonrpc"
	"github.com/patchbay-mcp/patchbay/internal/mcp"
	"github.com/patchbay-mcp/patchbay/internal/mention"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// A resource keeps its URI, so that links in results and descriptions go on working. Only one that
// several servers list is shown with its server in front, a form that can be used for any.
const qualifier = "patchbay:/"

func (r resource) qualified() string { return qualifier + url.PathEscape(r.server) + "/" + r.uri }

func unqualified(uri string) (r resource, ok bool) {
	rest, ok := strings.CutPrefix(uri, qualifier)
	server, uri, _ := strings.Cut(rest, "/")
	server, err := url.PathUnescape(server)
	return resource{server, uri}, ok && err == nil
}

// addressed returns the definitions, each with a URI that leads to it alone.
func addressed(resources []patchbay.Resource, kind mcp.Kind) []rawjson.Value {
	uses := make(map[string]int, len(resources))
	for _, r := range resources {
		uses[r.URI]++
	}
	items := make([]rawjson.Value, len(resources))
	for i, r := range resources {
		if items[i] = r.Definition; uses[r.URI] > 1 || strings.HasPrefix(r.URI, qualifier) {
			items[i] = rawjson.Open(r.Definition).With(kind.Identity(), rawjson.Quote(resource{r.Server, r.URI}.qualified())).Bytes()
		}
	}
	return items
}

func (m *merged) locate(ctx context.Context, uri string) (resource, error) {
	if r, ok := unqualified(uri); ok {
		return r, nil
	}
	switch servers, err := mention.Owners(ctx, m.host.Resources, uri); {
	case err != nil:
		return resource{}, err
	case len(servers) == 1:
		return resource{servers[0], uri}, nil
	case len(servers) > 1:
		return resource{}, fault.New(fault.Usage, "%s could be a resource of any of: %s", uri, strings.Join(servers, ", ")).
			WithHint("name the server, as in %s", resource{servers[0], uri}.qualified())
	}
	return resource{}, &jsonrpc.Error{
		Code: mcp.CodeLegacyNotFound, Message: "no server lists this resource; ask one for it as " + resource{"SERVER", uri}.qualified(),
		Data: rawjson.Object{{Key: "uri", Value: rawjson.Quote(uri)}}.Bytes(),
	}
}
