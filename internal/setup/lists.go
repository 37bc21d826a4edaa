package setup

import (
	"context"
	"slices"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/jsonedit"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/safefile"
)

// A change edits the object at a path in one of Claude Code's files. plain is the file as plain JSON.
type change func(doc, plain []byte, object []string) ([]byte, error)

// including puts a name in the list under key.
func including(key, name string) change {
	return editingList(key, func(list []rawjson.Value) []rawjson.Value {
		if slices.ContainsFunc(list, isName(name)) {
			return list
		}
		return append(list, rawjson.Quote(name))
	})
}

// excluding takes a name out of the list under key.
func excluding(key, name string) change {
	return editingList(key, func(list []rawjson.Value) []rawjson.Value { return slices.DeleteFunc(list, isName(name)) })
}

func isName(name string) func(rawjson.Value) bool {
	return func(element rawjson.Value) bool { return rawjson.String(element) == name }
}

func editingList(key string, edit func([]rawjson.Value) []rawjson.Value) change {
	return func(doc, plain []byte, object []string) ([]byte, error) {
		path := append(slices.Clip(object), key)
		list := slices.Collect(rawjson.Elements(rawjson.Get(plain, path...)))
		if edited := edit(list); len(edited) != len(list) {
			return jsonedit.Set(doc, path, rawjson.Array(edited))
		}
		return doc, nil
	}
}

func deleting(keys ...string) change {
	return func(doc, _ []byte, object []string) (_ []byte, err error) {
		for _, key := range keys {
			if doc, err = jsonedit.Delete(doc, append(slices.Clip(object), key)); err != nil {
				return nil, err
			}
		}
		return doc, nil
	}
}

// apply makes a change to each of the objects in a file.
func (s *Setup) apply(ctx context.Context, file string, objects [][]string, edit change) error {
	return safefile.Edit(ctx, file, s.Places.EditOptions(file), func(doc []byte) ([]byte, error) {
		parsed, err := config.ParseDocument(file, doc)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if doc, err = edit(doc, parsed.JSON, object); err != nil {
				return nil, fault.New(fault.Failure, "%s: %w", file, err)
			}
		}
		return doc, nil
	})
}

// topLevel is the objects of a change to a file as a whole.
var topLevel = [][]string{nil}

// applyToChoices changes each of the places with the user's own choices for the project, of which needs is true.
func (s *Setup) applyToChoices(ctx context.Context, needs func(*config.Settings) bool, edit change) error {
	for _, settings := range s.Settings {
		if settings.Scope != config.Local || !needs(settings) {
			continue
		}
		objects := topLevel
		if settings.File == s.Places.UserFile() {
			objects = s.ProjectKeys
		}
		if err := s.apply(ctx, settings.File, objects, edit); err != nil {
			return err
		}
	}
	return nil
}
