package setup

import (
	"cmp"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// Server finds a server by its name, or says why there is none.
func (s *Setup) Server(name string) (*resolve.Server, error) {
	if server := s.Plan.Server(name); server != nil {
		return server, nil
	}
	return nil, s.Plan.Unknown(name)
}

// ProjectEntry returns the nearest .mcp.json's definition of a name, whether or not that is the one in use.
func (s *Setup) ProjectEntry(name string) (resolve.Candidate, error) {
	server, err := s.Server(name)
	if err != nil {
		return resolve.Candidate{}, err
	}
	if c, ok := nearestInProject(server); ok {
		return c, nil
	}
	return resolve.Candidate{}, fault.New(fault.Usage, "%q is in the %s scope; only the servers of a .mcp.json are approved or rejected", name, server.Scope).
		WithHint("%s", cmp.Or(server.Hint, "to switch it off, run: "+text.Command("disable", name)))
}

func nearestInProject(server *resolve.Server) (nearest resolve.Candidate, found bool) {
	for _, c := range server.Candidates() {
		if c.Scope == config.Project && (!found || len(c.File) > len(nearest.File)) {
			nearest, found = c, true
		}
	}
	return nearest, found
}

// ProjectEntries returns the ProjectEntry of each name that has one and that policy does not block.
func (s *Setup) ProjectEntries() (entries []resolve.Candidate) {
	for i := range s.Plan.Servers {
		if c, ok := nearestInProject(&s.Plan.Servers[i]); ok && s.Plan.Servers[i].Verdict != resolve.Blocked {
			entries = append(entries, c)
		}
	}
	return entries
}
