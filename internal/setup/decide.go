package setup

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/consent"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
)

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
	if err := s.apply(ctx, config.LocalSettingsFile(s.Folders.Key), topLevel, including(config.RejectedKey, name)); err != nil {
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
	return s.apply(ctx, s.Places.UserFile(), topLevel, func(doc, plain []byte, _ []string) ([]byte, error) {
		return including(config.DisabledKey, name)(doc, plain, s.Folders.ProjectPath(plain))
	})
}

// Enable undoes Disable.
func (s *Setup) Enable(ctx context.Context, name string) error {
	server, err := s.Server(name)
	if slices.Contains(s.Disabled, name) { // even if the server itself is gone
		err = s.apply(ctx, s.Places.UserFile(), s.ProjectKeys, excluding(config.DisabledKey, name))
	}
	if err == nil && server != nil && server.Definition.Entry.Disabled {
		return fault.New(fault.NotAllowed, `%q has "disabled": true in %s`, name, config.Place(server.Source, server.Line)).WithHint("remove that field")
	}
	return err
}
