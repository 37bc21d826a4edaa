package safefile

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/natefinch/atomic"

	"github.com/patchbay-mcp/patchbay/internal/fault"
)

// EditOptions says whose file is being edited. The zero value means the user's own: a symbolic link is
// followed and kept, and a new file is private.
type EditOptions struct {
	// Project is the project folder that holds the file, if one does. Anybody may have written what is in
	// there, so the file must not be a link nor lie behind one that leads out. A new file is readable by all.
	Project string

	// Backups is the folder that keeps a few earlier versions of the file, if one does.
	Backups string

	// Likely is what the file held a moment ago. If it still does, no memory is spent on a second copy.
	Likely []byte
}

func (o EditOptions) modes() (file, folder fs.FileMode) {
	if o.Project != "" {
		return 0o644, 0o755
	}
	return 0o600, 0o700
}

const maxAttempts = 10

var errOvertaken = errors.New("another program keeps changing it")

// Edit changes another program's file under Claude Code's lock, and keeps its mode.
//
// change gets the content, which is nil for a missing file, and returns the new one without altering the old.
// If that is the same nothing is written, and if it is nil the file is removed. change may run more than once;
// its error is returned as it is.
func Edit(ctx context.Context, path string, options EditOptions, change func(old []byte) ([]byte, error)) error {
	return EditInParts(ctx, path, options, func(old []byte) ([][]byte, error) {
		content, err := change(old)
		if content == nil {
			return nil, err
		}
		return [][]byte{content}, err
	})
}

// EditInParts is [Edit] for a large file: the new content comes in parts, which may be slices of the old.
func EditInParts(ctx context.Context, path string, options EditOptions, change func(old []byte) ([][]byte, error)) error {
	target, err := options.target(path)
	if err != nil {
		return err
	}
	mode, folderMode := options.modes()
	if _, err := os.Stat(filepath.Dir(path)); errors.Is(err, fs.ErrNotExist) {
		if parts, err := change(nil); err != nil || size(parts) == 0 {
			return err // No folder is made for a file that is not going to be written.
		}
		if err := os.MkdirAll(filepath.Dir(path), folderMode); err != nil {
			return failed("write", path, err)
		}
	}
	unlock, recovered, err := lockShared(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	if recovered {
		removeStaged(target)
	}
	var replaced []byte
	for range maxAttempts {
		if replaced, err = editOnce(target, options.Likely, mode, change); !errors.Is(err, errOvertaken) {
			break
		}
	}
	if options.Backups != "" && len(replaced) > 0 {
		backUp(options.Backups, path, replaced)
	}
	return err
}

func editOnce(path string, likely []byte, mode fs.FileMode, change func([]byte) ([][]byte, error)) (replaced []byte, _ error) {
	old, seen, err := read(path, likely)
	if err == nil {
		mode = seen.Mode().Perm()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	parts, err := change(old)
	switch {
	case err != nil || size(parts) == len(old) && bytes.Equal(slices.Concat(parts...), old):
		return nil, err
	case parts == nil:
		err = os.Remove(path)
	case size(parts) > MaxSize:
		return nil, fault.New(fault.Failure, "cannot write %s: it would be larger than the limit of %d MiB", path, MaxSize>>20)
	default:
		err = replace(path, seen, old, parts, mode)
	}
	if err != nil {
		return nil, failed("write", path, err)
	}
	return old, nil
}

func size(parts [][]byte) (total int) {
	for _, part := range parts {
		total += len(part)
	}
	return total
}

func replace(path string, seen fs.FileInfo, old []byte, parts [][]byte, mode fs.FileMode) error {
	staged, err := stage(path, parts, mode, true)
	if err != nil {
		return err
	}
	// Editors know nothing of the lock, and Claude Code's own bookkeeping gives up on it after a second or so.
	if changedSince(path, seen) {
		err = errOvertaken
	} else if err = atomic.ReplaceFile(staged, path); err == nil {
		return nil
	}
	_ = os.Remove(staged)
	if errors.Is(err, syscall.EBUSY) {
		return overwrite(path, old, slices.Concat(parts...))
	}
	return err
}

func changedSince(path string, seen fs.FileInfo) bool {
	now, err := os.Stat(path)
	if err != nil || seen == nil {
		return (err == nil) != (seen != nil)
	}
	return !os.SameFile(now, seen) || now.Size() != seen.Size() || !now.ModTime().Equal(seen.ModTime())
}

// overwrite writes a file that cannot be replaced because it is a mount point, as in a container.
// A copy of the old content lies beside it for as long as the file may be half written.
func overwrite(path string, old, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	backup := path + ".patchbay-backup"
	if err := Write(backup, old); err != nil {
		return err
	}
	put := func(data []byte) error {
		if _, err := file.WriteAt(data, 0); err != nil {
			return err
		}
		return errors.Join(file.Truncate(int64(len(data))), file.Sync())
	}
	if err = put(content); err != nil && put(old) != nil {
		return fault.New(fault.Failure, "%s; its old content is in %s", err.Error(), backup)
	}
	_ = os.Remove(backup)
	return err
}

// removeStaged clears away what a writer left when it was killed.
func removeStaged(path string) {
	neighbours, _ := os.ReadDir(filepath.Dir(path))
	for _, neighbour := range neighbours {
		if strings.HasPrefix(neighbour.Name(), stagedPrefix(path)) {
			_ = os.Remove(filepath.Join(filepath.Dir(path), neighbour.Name()))
		}
	}
}
