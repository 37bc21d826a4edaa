package config

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// DisabledKey holds the servers that are switched off, in a project's part of the user's file.
const DisabledKey = "disabledMcpServers"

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

// A userFile is ~/.claude.json, of which only this project's part is opened.
type userFile struct {
	*Document
	own []project // more than one only where a Windows path is spelt in several ways
}

type project struct {
	key    string
	fields rawjson.Object
}

func (s *Sources) readUserFile(granted Grants) (*userFile, error) {
	path := s.Places.UserFile()
	doc, err := s.open(path)
	if doc != nil && len(doc.JSON) == 0 && s.newestBackup() != "" {
		err = fileError(path, 0, "", "the file is empty, though it has a backup")
	}
	if failure, ok := errors.AsType[*FileError](err); ok {
		if backup := s.newestBackup(); backup != "" {
			failure.Hint = strings.TrimPrefix(failure.Hint+"; or ", "; or ") + "restore it: cp " + text.ShellWord(backup) + " " + text.ShellWord(path)
		}
		return nil, failure
	}
	if doc == nil {
		doc = &Document{File: path}
	}
	user := &userFile{Document: doc, own: doc.project(s.Folders.Key)}
	for _, own := range user.own {
		s.Disabled = append(s.Disabled, stringsOf(own.fields.Get(DisabledKey))...)
		s.ProjectKeys = append(s.ProjectKeys, []string{projectsKey, own.key})
	}
	s.Trust = s.judgeTrust(doc, granted)
	return user, nil
}

func (s *Sources) newestBackup() (newest string) {
	backups, _ := s.list(filepath.Join(s.Places.ClaudeDir(), "backups"))
	for _, backup := range backups {
		if strings.HasPrefix(filepath.Base(backup), ".claude.json.backup.") {
			newest = backup
		}
	}
	return newest
}

// project returns the parts of the user's file that are about a folder.
func (d *Document) project(folder string) (found []project) {
	for _, member := range d.projects {
		if sameFolder(member.Key, folder) {
			found = slices.DeleteFunc(found, func(earlier project) bool { return earlier.key == member.Key })
			found = append(found, project{member.Key, rawjson.Open(member.Value)})
		}
	}
	return found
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

func (s *Sources) readUserServers(user *userFile) {
	if s.Selection.includes(User) {
		s.define(origin{doc: user.Document, scope: User, path: []string{serversKey}}, user.Top.Get(serversKey))
	}
}

func (s *Sources) readLocalServers(user *userFile) {
	if !s.Selection.includes(Local) {
		return
	}
	for _, own := range user.own {
		s.define(origin{doc: user.Document, scope: Local, path: []string{projectsKey, own.key, serversKey}}, own.fields.Get(serversKey))
	}
	for _, folder := range slices.Compact([]string{s.Folders.Dir, s.Folders.Root, s.Folders.Top}) {
		if folder == "" || sameFolder(folder, s.Folders.Key) {
			continue
		}
		for _, other := range user.project(folder) {
			if servers := other.fields.Get(serversKey); len(rawjson.Open(servers)) > 0 {
				s.warn(user.Document, servers, "add them again from here",
					"the servers in projects[%q] are not used: this repository and its worktrees share projects[%q]", other.key, filepath.ToSlash(s.Folders.Key))
			}
		}
	}
}
