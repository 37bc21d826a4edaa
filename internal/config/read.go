package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/patchbay-mcp/patchbay/internal/environ"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/safefile"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// Sources is all that the files say about one project. Nothing in it is decided yet.
type Sources struct {
	Places    Places
	Selection Selection
	Folders   Folders
	Trust     Trust
	Env       environ.Env // the process's, under "env" of the user's and the administrator's settings

	Settings    []*Settings   // weakest first
	Definitions []*Definition // weakest first, and in each file's order
	Skipped     []*Definition // those that cannot be used; they have no Entry or Launch
	Disabled    []string      // the project's disabledMcpServers
	ProjectKeys [][]string    // the keys that lead to the project in the user's file, for each spelling that is there
	Exclusive   string        // the managed-mcp.json that has sole control, or ""

	Problems []Problem
	Stamps   Stamps

	user *Document // so that an edit need not parse it again
}

// Read reads every source. A file that may hold a restriction and cannot be read is an error;
// any other fault is one of the Problems.
func Read(places Places, selection Selection, granted Grants) (*Sources, error) {
	s := &Sources{Places: places, Selection: selection}
	s.Folders = s.Stamps.findFolders(places.Dir)
	user, err := s.readUserFile(granted)
	if err != nil {
		return nil, err
	}
	s.user = user.Document
	if err := s.readSettings(user); err != nil {
		return nil, err
	}
	if !selection.Strict {
		s.readConnectors()
		s.readPlugins()
		s.readUserServers(user)
		s.readProjectServers()
		s.readLocalServers(user)
	}
	if err := s.readFlagServers(); err != nil {
		return nil, err
	}
	s.readManagedServers()
	return s, nil
}

// load returns a file's content, or nil if there is no such file.
func (s *Sources) load(path string) ([]byte, error) {
	file := s.Stamps.add(path)
	fresh := file.info != nil && file.isFresh()
	data, err := safefile.Read(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	} else if err != nil {
		hint, cause := "", strings.TrimPrefix(err.Error(), "cannot read "+path+": ")
		if errors.Is(err, fs.ErrPermission) {
			hint = "run: ls -ld " + text.ShellWord(path)
		}
		return nil, fileError(path, 0, hint, "the file cannot be read: %s", cause)
	}
	if data == nil {
		data = []byte{}
	}
	if fresh {
		file.fresh.Store(&data)
	}
	return data, nil
}

// open reads a JSON file, and returns nil if there is no such file.
func (s *Sources) open(path string) (*Document, error) {
	data, err := s.load(path)
	if data == nil {
		return nil, err
	}
	return s.parse(path, data)
}

func (s *Sources) parse(name string, data []byte) (*Document, error) {
	doc, err := ParseDocument(name, data)
	if err == nil && doc.Oddity != nil {
		s.Problems = append(s.Problems, *doc.Oddity)
	}
	return doc, err
}

// openOrReport is for a file without which the rest can still run.
func (s *Sources) openOrReport(path string) *Document {
	doc, err := s.open(path)
	s.report(err)
	return doc
}

// openArgument reads the value of a flag that takes a file or a JSON text.
func (s *Sources) openArgument(flag, value string) (doc *Document, err error) {
	if isJSONText(value) {
		doc, err = s.parse(flag, []byte(value))
	} else if doc, err = s.open(Within(s.Places.Dir, value)); doc == nil && err == nil {
		err = fmt.Errorf("%s %s: there is no such file", flag, value)
	}
	if err != nil {
		return nil, fault.New(fault.Usage, "%w", err)
	}
	return doc, nil
}

// list returns the paths of what a folder holds, in order of name.
func (s *Sources) list(dir string) (paths []string, err error) {
	s.Stamps.Watch(dir)
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return nil, fileError(dir, 0, "run: ls -ld "+text.ShellWord(dir), "the folder cannot be read: %v", errors.Unwrap(err))
	}
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths, nil
}

func (s *Sources) report(err error) {
	if failure, ok := errors.AsType[*FileError](err); ok {
		s.Problems = append(s.Problems, failure.Problem)
	}
}

// warn records a remark on a value of a document.
func (s *Sources) warn(doc *Document, value rawjson.Value, hint, format string, args ...any) {
	s.Problems = append(s.Problems, Problem{
		File: doc.File, Line: doc.Line(value), Message: fmt.Sprintf(format, args...), Hint: hint, Severity: Warning,
	})
}
