package setup

import (
	"bytes"
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/consent"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/resolve"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// updateConsent leaves the store alone if change makes no difference, so that a rejection needs no home to write to.
func updateConsent(ctx context.Context, stateDir string, change func(*consent.Record)) error {
	store := consent.Store(stateDir)
	trial, err := store.Load()
	if err != nil {
		return err
	}
	before := rawjson.Encode(trial)
	if change(&trial); bytes.Equal(before, rawjson.Encode(trial)) {
		return nil
	}
	return store.Update(ctx, func(record *consent.Record) error {
		change(record)
		return nil
	})
}

// Approve lets a project's servers start, given the digest of each as it was shown. If one is refused, none is approved.
func (s *Setup) Approve(ctx context.Context, digests map[string]string) error {
	names, files := slices.Sorted(maps.Keys(digests)), map[string]string{}
	for _, name := range names {
		c, err := s.approvable(name, digests[name])
		if err != nil {
			return err
		}
		files[name] = c.File
	}
	err := updateConsent(ctx, s.Places.StateDir, func(record *consent.Record) {
		for name, file := range files {
			record.Approved.Put(file, name, digests[name])
		}
	})
	for _, name := range names {
		if err == nil {
			rejects := func(settings *config.Settings) bool { return slices.Contains(settings.Rejected, name) }
			err = s.applyToChoices(ctx, rejects, excluding(config.RejectedKey, name))
		}
	}
	return err
}

func (s *Setup) approvable(name, digest string) (resolve.Candidate, error) {
	c, err := s.ProjectEntry(name)
	switch {
	case err != nil:
		return c, err
	case consent.Digest(c.Raw) != digest:
		return c, fault.New(fault.NotAllowed, "the entry of %q has changed since it was shown", name).WithHint("run again: %s", text.Command("approve", name))
	case c.Firm:
		return c, fault.New(fault.NotAllowed, "%q is rejected %s", name, c.Reason).WithHint("%s", c.Hint)
	}
	return c, resolve.Permit(s.Sources, c.Definition)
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
	return s.apply(ctx, s.Places.UserFile(), [][]string{s.ProjectPath()}, including(config.DisabledKey, name))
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
