package config

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// The keys with which Claude Code records choices about a project's servers.
const (
	ApprovedKey   = "enabledMcpjsonServers"
	RejectedKey   = "disabledMcpjsonServers"
	ApproveAllKey = "enableAllProjectMcpServers"
)

// Settings is what one settings file says about MCP. Fields about anything else are not looked at,
// so a mistake in one cannot void a restriction.
type Settings struct {
	File  string
	Scope Scope

	// OnlyRestricts marks a file whose approvals, allowlist and plugins cannot add to what may run:
	// one in a repository that is not trusted, or beside the project's own.
	OnlyRestricts bool

	Approved, Rejected []string
	ApproveAll         *bool
	HasChoices         bool // it has one of those three keys, even if empty

	Allowed, Denied []Matcher // Allowed is nil if the file has no allowlist
	ManagedListOnly *bool     // allowManagedMcpServersOnly
	PluginsOnly     *bool     // strictPluginOnlyCustomization; nil too for a list without "mcp", since lists add up

	DenyRules, AskRules []string // from "permissions"

	doc *Document // nil if only the fields above count
}

// LocalSettingsFile returns the personal settings of a project's folder.
func LocalSettingsFile(folder string) string {
	return filepath.Join(folder, ".claude", "settings.local.json")
}

func (s *Sources) readSettings(user *userFile) error {
	userSettings := s.Places.UserSettingsFile()
	if err := s.readSettingsFile(userSettings, User, false); err != nil {
		return err
	}
	f := s.Folders
	folders := uniqueFolders(f.Dir, f.Top, f.Root, f.Key)
	for _, folder := range folders {
		if file := filepath.Join(folder, ".claude", "settings.json"); !SameFile(file, userSettings) {
			if err := s.readSettingsFile(file, Project, !s.Trust.Key || folder != f.Root); err != nil {
				return err
			}
		}
	}
	mayAllow := s.Trust.Key || s.Trust.Home
	for _, own := range user.own { // Claude Code used to keep the choices here, and moves them to the local settings.
		choices := &Settings{File: user.File, Scope: Local, OnlyRestricts: !mayAllow}
		if err := choices.readChoices(user.Document, own.fields); err != nil {
			return err
		}
		s.addSettings(choices)
	}
	for _, folder := range folders {
		if err := s.readSettingsFile(LocalSettingsFile(folder), Local, !mayAllow || folder != f.Root && folder != f.Key); err != nil {
			return err
		}
	}
	if err := cmp.Or(s.readFlagSettings(), s.readManagedSettings()); err != nil {
		return err
	}
	s.readEnv(user)
	for _, settings := range s.Settings {
		if settings.doc != nil {
			s.readServerLists(settings)
		}
	}
	return nil
}

// uniqueFolders keeps the last mention of each folder.
func uniqueFolders(all ...string) (folders []string) {
	for i, folder := range all {
		if folder != "" && !slices.Contains(all[i+1:], folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

func (s *Sources) readFlagSettings() error {
	if s.Selection.Settings == "" {
		return nil
	}
	doc, err := s.openArgument("--settings", s.Selection.Settings)
	if err != nil {
		return err
	}
	return s.parseSettings(doc, Flag, false)
}

func (s *Sources) readManagedSettings() error {
	if s.Places.ManagedDir == "" {
		return nil
	}
	dropIns, err := s.list(filepath.Join(s.Places.ManagedDir, "managed-settings.d"))
	for _, file := range append([]string{filepath.Join(s.Places.ManagedDir, "managed-settings.json")}, dropIns...) {
		if name := filepath.Base(file); err == nil && name[0] != '.' && strings.HasSuffix(name, ".json") {
			err = s.readSettingsFile(file, Managed, false)
		}
	}
	return err
}

func (s *Sources) readSettingsFile(path string, scope Scope, onlyRestricts bool) error {
	doc, err := s.open(path)
	if doc != nil {
		err = s.parseSettings(doc, scope, onlyRestricts)
	}
	if failure, ok := errors.AsType[*FileError](err); ok {
		if !s.Selection.includes(scope) && !s.Selection.includes(Project) {
			return nil // All that counts of a source that is left out is its rejections.
		}
		failure.Message += "; no server starts while settings that may restrict it cannot be read"
	}
	return err
}

func (s *Sources) addSettings(settings *Settings) {
	if !s.Selection.includes(settings.Scope) { // A rejection wins in every mode.
		settings = &Settings{File: settings.File, Scope: settings.Scope, Rejected: settings.Rejected, HasChoices: settings.HasChoices}
	}
	s.Settings = append(s.Settings, settings)
}

func (s *Sources) parseSettings(doc *Document, scope Scope, onlyRestricts bool) error {
	settings := &Settings{File: doc.File, Scope: scope, OnlyRestricts: onlyRestricts, doc: doc}
	if err := settings.readChoices(doc, doc.Top); err != nil {
		return err
	}
	if _, err := restriction(doc, doc.Top, "deniedMcpServers", '['); err != nil {
		return err
	}
	if err := settings.readPermissions(doc); err != nil {
		return err
	}
	if scope == Managed {
		strict := doc.Top.Get("strictPluginOnlyCustomization")
		if settings.PluginsOnly = switchOf(strict); slices.Contains(rawjson.Strings(strict), "mcp") {
			settings.PluginsOnly = new(true)
		}
		settings.ManagedListOnly = switchOf(doc.Top.Get("allowManagedMcpServersOnly"))
	} else if servers := doc.Top.Get("managedMcpServers"); servers != nil {
		s.warn(doc, servers, "move the entries to .mcp.json, or use patchbay add", "managedMcpServers counts only in managed settings")
	}
	if servers := doc.Top.Get(serversKey); len(rawjson.Open(servers)) > 0 {
		s.warn(doc, servers, "move the entries to .mcp.json, or copy them with: patchbay import "+text.ShellWord(doc.File),
			"%s in a settings file defines nothing", serversKey)
	}
	s.addSettings(settings)
	return nil
}

// switchOf returns nil for all but true and false.
func switchOf(value rawjson.Value) *bool {
	if kind := rawjson.Kind(value); kind != 't' && kind != 'f' {
		return nil
	}
	return new(rawjson.True(value))
}

func (t *Settings) readChoices(doc *Document, fields rawjson.Object) error {
	rejected, err := restriction(doc, fields, RejectedKey, '[')
	t.Approved, t.Rejected = rawjson.Strings(fields.Get(ApprovedKey)), rawjson.Strings(rejected)
	t.HasChoices = fields.Get(ApprovedKey) != nil || fields.Get(RejectedKey) != nil || fields.Get(ApproveAllKey) != nil
	if all := fields.Get(ApproveAllKey); all != nil && rawjson.Kind(all) != 'n' {
		t.ApproveAll = new(rawjson.True(all))
	}
	return err
}

func (t *Settings) readPermissions(doc *Document) error {
	permissions, err := restriction(doc, doc.Top, "permissions", '{')
	fields := rawjson.Open(permissions)
	deny, denyErr := restriction(doc, fields, "deny", '[')
	ask, askErr := restriction(doc, fields, "ask", '[')
	t.DenyRules, t.AskRules = rawjson.Strings(deny), rawjson.Strings(ask)
	return cmp.Or(err, denyErr, askErr)
}

// restriction returns a field that restricts. One of the wrong kind, or given twice, is an error,
// since passing over it would let through what its author meant to stop.
func restriction(doc *Document, fields rawjson.Object, key string, kind byte) (value rawjson.Value, err error) {
	for _, member := range fields {
		switch {
		case member.Key != key || rawjson.Kind(member.Value) == 'n':
		case value != nil:
			return nil, fileError(doc.File, doc.Line(member.Value), "merge the two", "%s is given twice", key)
		case rawjson.Kind(member.Value) == kind:
			value = member.Value
		case kind == '[':
			return nil, fileError(doc.File, doc.Line(member.Value), "put its value between [ and ]", "%s must be a list", key)
		default:
			return nil, fileError(doc.File, doc.Line(member.Value), "put its value between { and }", "%s must be an object", key)
		}
	}
	return value, nil
}

// ownSettings yields the documents that the user or an administrator wrote, weakest first.
func (s *Sources) ownSettings(yield func(*Document) bool) {
	for _, settings := range s.Settings {
		if settings.doc != nil && settings.Scope != Project && settings.Scope != Local && !yield(settings.doc) {
			return
		}
	}
}

// scalarText returns a string's text, or a number or boolean as it was typed.
func scalarText(value rawjson.Value) (string, bool) {
	if rawjson.Kind(value) == '"' {
		return rawjson.String(value), true
	}
	return string(value), strings.IndexByte("0tf", rawjson.Kind(value)) >= 0
}
