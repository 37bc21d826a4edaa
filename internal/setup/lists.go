package setup

import (
	"context"
	"slices"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/jsonedit"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

// A change edits the object at a path in one of Claude Code's files, given its fields.
type change func(text []byte, object []string, fields rawjson.Object) ([]byte, error)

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
	return func(text []byte, object []string, fields rawjson.Object) ([]byte, error) {
		list := slices.Collect(rawjson.Elements(fields.Get(key)))
		if edited := edit(list); len(edited) != len(list) {
			return jsonedit.Set(text, append(slices.Clip(object), key), rawjson.Array(edited))
		}
		return text, nil
	}
}

func deleting(keys ...string) change {
	return func(text []byte, object []string, _ rawjson.Object) (_ []byte, err error) {
		for _, key := range keys {
			if text, err = jsonedit.Delete(text, append(slices.Clip(object), key)); err != nil {
				return nil, err
			}
		}
		return text, nil
	}
}

// apply makes a change to each of the objects in a file.
func (s *Setup) apply(ctx context.Context, file string, objects [][]string, edit change) error {
	for _, object := range objects {
		err := s.Editor(file).Edit(ctx, func(doc *config.Document, around func([]string) []byte) ([]byte, error) {
			fields, err := doc.Object(object)
			if err != nil {
				return nil, err
			}
			return edit(around(object), object, fields)
		})
		if err != nil {
			return err
		}
	}
	return nil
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
