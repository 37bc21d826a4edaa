package mention

import (
	"context"
	"slices"

	"github.com/yosida95/uritemplate/v3"

	"github.com/patchbay-mcp/patchbay"
)

// A Lister is a host's Resources.
type Lister func(context.Context, patchbay.Filter) (patchbay.ResourceList, error)

// Owners returns the servers that list a URI or, if none does, those with a template that it fits.
// Servers are asked only if nothing that is known fits.
func Owners(ctx context.Context, resources Lister, uri string) ([]string, error) {
	for _, cached := range []bool{true, false} {
		list, err := resources(ctx, patchbay.Filter{Cached: cached})
		if servers := ownersIn(list.Resources, uri); servers != nil || err != nil {
			return servers, err
		}
	}
	return nil, nil
}

func ownersIn(resources []patchbay.Resource, uri string) []string {
	having := func(fits func(patchbay.Resource) bool) (servers []string) {
		for _, r := range resources {
			if fits(r) {
				servers = append(servers, r.Server)
			}
		}
		return slices.Compact(servers)
	}
	if servers := having(func(r patchbay.Resource) bool { return r.URI == uri }); servers != nil {
		return servers
	}
	return having(func(r patchbay.Resource) bool {
		if !r.Template {
			return false
		}
		template, err := uritemplate.New(r.URI)
		return err == nil && template.Regexp().MatchString(uri)
	})
}
