package config

import (
	"path/filepath"
	"slices"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// TrustHint is worded for a model too, which must not trust a folder by itself. It names the folder,
// since whoever reads it in another program's window may paste it anywhere.
func (f Folders) TrustHint() string {
	return "ask the user to run: patchbay trust " + text.ShellWord(f.Root)
}

// Grants are the folders that were trusted with patchbay trust.
type Grants struct {
	Folders []string `json:"folders,omitempty"`
	Trees   []string `json:"trees,omitempty"` // with everything below them, repositories included
}

func (g Grants) cover(folder string) bool {
	for dir := range ancestors(folder) {
		if containsFolder(g.Trees, dir) {
			return true
		}
	}
	return containsFolder(g.Folders, folder)
}

func containsFolder(folders []string, folder string) bool {
	return slices.ContainsFunc(folders, func(other string) bool { return sameFolder(other, folder) })
}

// Trust says how far the project is trusted, by Claude Code or by patchbay.
type Trust struct {
	Folder bool // the user's programs may start in the root; a trusted parent is enough
	Key    bool // the repository's settings may allow things, and its headersHelper may run
	Home   bool // the working directory is the home directory, whose local settings are the user's own
}

func (s *Sources) judgeTrust(doc *Document, granted Grants) Trust {
	accepted := func(folder string) bool {
		return slices.ContainsFunc(doc.project(folder), func(p project) bool { return rawjson.True(p.fields.Get("hasTrustDialogAccepted")) })
	}
	f := s.Folders
	trust := Trust{
		Key:  accepted(f.Key) || granted.cover(f.Key),
		Home: sameFolder(f.Dir, RealPath(s.Places.Home)) || sameFolder(f.Dir, RealPath(filepath.Dir(s.Places.ClaudeDir()))),
	}
	trust.Folder = trust.Key || granted.cover(f.Root) || trust.Home && sameFolder(f.Dir, RealPath(s.Places.Home))
	for folder := range ancestors(f.Root) {
		if trust.Folder = trust.Folder || accepted(folder); trust.Folder || folder == f.Top {
			break
		}
	}
	return trust
}
