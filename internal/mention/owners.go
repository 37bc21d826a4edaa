package mention

import (
	"slices"

	"github.com/yosida95/uritemplate/v3"

	"github.com/patchbay-mcp/patchbay"
)

// Owners returns the servers that list a URI or, if none does, those with a template that it fits.
func Owners(resources []patchbay.Resource, uri string) []string {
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
