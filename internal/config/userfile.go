package config

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/safefile"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// DisabledKey holds the servers that are switched off, in a project's part of the user's file.
const DisabledKey = "disabledMcpServers"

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
		s.Disabled = append(s.Disabled, rawjson.Strings(own.fields.Get(DisabledKey))...)
		s.ProjectKeys = append(s.ProjectKeys, []string{projectsKey, own.key})
	}
	s.Trust = s.judgeTrust(doc, granted)
	return user, nil
}

func (s *Sources) newestBackup() string {
	if copies, _ := safefile.Backups(s.Places.backupsDir(), s.Places.UserFile()); len(copies) > 0 {
		return copies[len(copies)-1]
	}
	return ""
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

// ProjectPath returns the keys under which the user's file has, or would have, this project.
func (s *Sources) ProjectPath() []string { return s.Folders.projectPath(s.user.JSON) }
