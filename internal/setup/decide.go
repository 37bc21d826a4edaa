package setup

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/consent"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// Server finds a server by its name, or says why there is none.
func (s *Setup) Server(name string) (*resolve.Server, error) {
	if server := s.Plan.Server(name); server != nil {
		return server, nil
	}
	for _, problem := range s.Plan.Problems {
		if problem.Server == name {
			return nil, fault.New(fault.Usage, "%s: %q is %s", config.Place(problem.File, problem.Line), name, problem.Message).WithHint("%s", problem.Hint)
		}
	}
	names := make([]string, len(s.Plan.Servers))
	for i := range names {
		names[i] = s.Plan.Servers[i].Name
	}
	err := fault.New(fault.Usage, "no MCP server is named %q", name)
	if near := text.Nearest(name, names); near != "" {
		return nil, err.WithHint("did you mean: %s", near)
	}
	return nil, err.WithHint("run: patchbay list --no-check")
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
		WithHint("%s", cmp.Or(server.Hint, "to switch it off, run: "+resolve.Command("disable", name)))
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

func updateConsent(ctx context.Context, stateDir string, change func(*consent.Record)) error {
	return consent.Store(stateDir).Update(ctx, func(record *consent.Record) error {
		change(record)
		return nil
	})
}

// Approve lets a project's server start, provided that its entry is still the one that was shown.
func (s *Setup) Approve(ctx context.Context, name, digest string) error {
	c, err := s.ProjectEntry(name)
	if err != nil {
		return err
	}
	if consent.Digest(c.Raw) != digest {
		return fault.New(fault.NotAllowed, "the entry of %q has changed since it was shown", name).WithHint("run again: %s", resolve.Command("approve", name))
	}
	if c.Firm {
		return fault.New(fault.NotAllowed, "%q is rejected %s", name, c.Reason).WithHint("%s", c.Hint)
	}
	if err := resolve.Permit(s.Sources, c.Definition); err != nil {
		return err
	}
	if err := updateConsent(ctx, s.Places.StateDir, func(record *consent.Record) { record.Approved.Put(c.File, name, digest) }); err != nil {
		return err
	}
	rejects := func(settings *config.Settings) bool { return slices.Contains(settings.Rejected, name) }
	return s.applyToChoices(ctx, rejects, excluding(config.RejectedKey, name))
}

// Reject stops a project's server, in Claude Code too, whatever its entry comes to say.
func (s *Setup) Reject(ctx context.Context, name string) error {
	c, err := s.ProjectEntry(name)
	if err != nil {
		return err
	}
	if err := applyToSettings(ctx, config.LocalSettingsFile(s.Folders.Key), including(config.RejectedKey, name)); err != nil {
		return err
	}
	approves := func(settings *config.Settings) bool { return slices.Contains(settings.Approved, name) }
	if err := s.applyToChoices(ctx, approves, excluding(config.ApprovedKey, name)); err != nil {
		return err
	}
	return updateConsent(ctx, s.Places.StateDir, func(record *consent.Record) { delete(record.Approved[c.File], name) })
}

// Reset forgets the user's approvals and rejections for this project. Those in shared settings stay.
func (s *Setup) Reset(ctx context.Context) error {
	decides := func(settings *config.Settings) bool { return settings.HasChoices }
	if err := s.applyToChoices(ctx, decides, deleting(config.ApprovedKey, config.RejectedKey, config.ApproveAllKey)); err != nil {
		return err
	}
	return updateConsent(ctx, s.Places.StateDir, func(record *consent.Record) {
		delete(record.Pinned, consent.Reach(config.Local, s.Folders.Key))
		maps.DeleteFunc(record.Approved, func(file string, _ map[string]string) bool {
			return holds(filepath.Dir(file), s.Folders.Dir) || s.Folders.Top != "" && config.FindFolders(filepath.Dir(file)).Key == s.Folders.Key
		})
	})
}

func holds(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

// Disable switches a server of any scope off for this project, in Claude Code too.
func (s *Setup) Disable(ctx context.Context, name string) error {
	if _, err := s.Server(name); err != nil {
		return err
	}
	return apply(ctx, s.Places.UserFile(), "", [][]string{nil}, func(doc, plain []byte, _ []string) ([]byte, error) {
		return including(config.DisabledKey, name)(doc, plain, s.Folders.ProjectPath(plain))
	})
}

// Enable undoes Disable.
func (s *Setup) Enable(ctx context.Context, name string) error {
	server, err := s.Server(name)
	if slices.Contains(s.Disabled, name) { // even if the server itself is gone
		err = apply(ctx, s.Places.UserFile(), "", s.ProjectKeys, excluding(config.DisabledKey, name))
	}
	if err == nil && server != nil && server.Definition.Entry.Disabled {
		return fault.New(fault.NotAllowed, `%q has "disabled": true in %s`, name, config.Place(server.Source, server.Line)).WithHint("remove that field")
	}
	return err
}

// Trust trusts the project of a folder and, if recursive, all that lies below the folder.
func Trust(ctx context.Context, stateDir, dir string, recursive bool) error {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fault.New(fault.Usage, "%s: there is no such folder", dir)
	}
	folders := config.FindFolders(dir)
	return updateConsent(ctx, stateDir, func(record *consent.Record) {
		granted := &record.Trusted
		if !slices.Contains(granted.Folders, folders.Key) {
			granted.Folders = append(granted.Folders, folders.Key)
		}
		if recursive && !slices.Contains(granted.Trees, folders.Dir) {
			granted.Trees = append(granted.Trees, folders.Dir)
		}
	})
}

// RevokeTrust undoes Trust, even for a folder that is gone.
func RevokeTrust(ctx context.Context, stateDir, dir string) error {
	folders := config.FindFolders(dir)
	here := func(folder string) bool { return folder == folders.Key || folder == folders.Dir }
	return updateConsent(ctx, stateDir, func(record *consent.Record) {
		record.Trusted.Folders = slices.DeleteFunc(record.Trusted.Folders, here)
		record.Trusted.Trees = slices.DeleteFunc(record.Trusted.Trees, here)
	})
}
