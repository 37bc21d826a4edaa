package safefile

import (
	"bytes"
	"context"
	"errors"
	"io/fs"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/text"
)

// Store is one of patchbay's own JSON files, which holds a T and the version of its format.
// A file that is damaged or has another version is an error, and is never overwritten.
type Store[T any] struct {
	Path    string
	Version int
}

type envelope struct {
	Version *int          `json:"version"`
	Data    rawjson.Value `json:"data"`
}

// Load returns what is stored: the zero T if the file does not exist.
func (s Store[T]) Load() (T, error) {
	var value, zero T
	content, err := Read(s.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return zero, nil
	} else if err != nil {
		return zero, err
	}
	var stored envelope
	if rawjson.Decode(content, &stored) != nil || stored.Version == nil {
		return zero, s.damaged()
	}
	if *stored.Version != s.Version {
		return zero, fault.New(fault.Failure, "%s has format version %d, and this patchbay reads version %d", s.Path, *stored.Version, s.Version).
			WithHint("upgrade patchbay, or %s", s.startAfresh())
	}
	if rawjson.Decode(stored.Data, &value) != nil {
		return zero, s.damaged()
	}
	return value, nil
}

// damaged leaves out the decoder's words, which may quote a token.
func (s Store[T]) damaged() error {
	return fault.New(fault.Failure, "%s is damaged", s.Path).WithHint("repair it, or %s", s.startAfresh())
}

func (s Store[T]) startAfresh() string {
	return "start afresh with: mv " + text.ShellWord(s.Path) + " " + text.ShellWord(s.Path+".old")
}

// Update loads, changes and saves under the file's [Lock]. Nothing is written if change fails or changes nothing.
func (s Store[T]) Update(ctx context.Context, change func(*T) error) error {
	unlock, err := Lock(ctx, s.Path)
	if err != nil {
		return err
	}
	defer unlock()
	value, err := s.Load()
	if err != nil {
		return err
	}
	before := rawjson.Encode(&value)
	if err := change(&value); err != nil {
		return err
	}
	after := rawjson.Encode(&value)
	if bytes.Equal(before, after) {
		return nil
	}
	target, err := EditOptions{}.target(s.Path)
	if err != nil {
		return err
	}
	return Write(target, append(rawjson.Indent(rawjson.Encode(envelope{&s.Version, after})), '\n'))
}
