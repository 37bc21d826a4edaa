package config

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/safefile"
)

// An Editor changes one JSON file: the user's, or a .mcp.json or settings file of a project.
type Editor struct {
	File string

	options safefile.EditOptions
	seen    *Document // the file as it was last parsed, if it was
}

func (p Places) editor(file string) Editor {
	e := Editor{File: file}
	switch folder := filepath.Dir(file); {
	case file == p.UserFile():
		e.options.Backups = p.backupsDir()
	case filepath.Base(file) == projectFile:
		e.options.Project = folder
	default:
		e.options.Project = filepath.Dir(folder)
	}
	return e
}

// Editor returns a file's editor, which is spared the parsing of a user's file that has not changed since it was read.
func (s *Sources) Editor(file string) Editor {
	e := s.Places.editor(file)
	if file == s.user.File && s.user.Oddity == nil {
		e.seen, e.options.Likely = s.user, s.user.JSON
	}
	return e
}

// A Change returns the edited text. It gets that text from around, by naming the one object that it is about,
// and must keep to that object: the rest of a large file is left out of the text.
type Change func(doc *Document, around func(object []string) []byte) ([]byte, error)

// Edit makes a change under the file's lock. A file that cannot be parsed is left alone.
func (e Editor) Edit(ctx context.Context, change Change) error {
	return safefile.EditInParts(ctx, e.File, e.options, func(content []byte) ([][]byte, error) {
		doc, err := e.parse(content)
		if err != nil {
			return nil, err
		}
		shell := hollowed{text: content}
		edited, err := change(doc, func(object []string) []byte {
			if e.options.Project == "" && doc.Oddity == nil && len(doc.JSON) == len(content) {
				shell = doc.hollow(object)
			}
			return shell.text
		})
		if _, placed := errors.AsType[*FileError](err); err != nil && !placed {
			err = fault.New(fault.Failure, "%s: %w", e.File, err)
		}
		return shell.fill(edited), err
	})
}

func (e Editor) parse(content []byte) (*Document, error) {
	if e.seen != nil && bytes.Equal(e.seen.JSON, content) {
		return e.seen, nil
	}
	return ParseDocument(e.File, content)
}
