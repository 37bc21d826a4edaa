// Package safefile reads and replaces files so that neither a crash nor a second writer loses anything.
package safefile

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/natefinch/atomic"

	"github.com/patchbay-mcp/patchbay/internal/fault"
)

// MaxSize is the most that Read takes in.
const MaxSize = 256 << 20

// Read returns the content of a regular file. For a missing one the error is [fs.ErrNotExist].
func Read(path string) ([]byte, error) {
	data, _, err := read(path, nil)
	return data, err
}

// read returns likely itself if that is what the file holds.
func read(path string, likely []byte) ([]byte, fs.FileInfo, error) {
	// Without O_NONBLOCK, opening a FIFO would wait for a writer.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, failed("read", path, err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, nil, failed("read", path, err)
	}
	if !info.Mode().IsRegular() {
		return nil, nil, fault.New(fault.Failure, "cannot read %s: it is not a regular file", path)
	}
	if len(likely) > 0 && int64(len(likely)) == info.Size() && startsWith(file, likely) {
		return likely, info, nil
	}
	if info.Size() <= MaxSize {
		content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
		if _, err := content.ReadFrom(io.LimitReader(file, MaxSize+1)); err != nil {
			return nil, nil, failed("read", path, err)
		}
		if content.Len() <= MaxSize {
			return content.Bytes(), info, nil
		}
	}
	return nil, nil, fault.New(fault.Failure, "cannot read %s: it is larger than the limit of %d MiB", path, MaxSize>>20)
}

func startsWith(file io.ReaderAt, content []byte) bool {
	buffer, offset := make([]byte, min(len(content), 64<<10)), 0
	for want := range slices.Chunk(content, len(buffer)) {
		n, _ := file.ReadAt(buffer[:len(want)], int64(offset))
		if offset += n; !bytes.Equal(buffer[:n], want) {
			return false
		}
	}
	return true
}

// Write replaces one of patchbay's own files in one step, and returns once the data is on the disk.
// Only the user can read the file and any folders made for it.
func Write(path string, data []byte) error { return write(path, data, true) }

// WriteCache is Write without the wait for the disk, for a file that may be lost in a power cut.
func WriteCache(path string, data []byte) error { return write(path, data, false) }

func write(path string, data []byte, durable bool) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return failed("write", path, err)
	}
	staged, err := stage(path, [][]byte{data}, 0o600, durable)
	if err != nil {
		return failed("write", path, err)
	}
	if err := atomic.ReplaceFile(staged, path); err != nil {
		_ = os.Remove(staged)
		return failed("write", path, err)
	}
	return nil
}

// stagedPrefix begins the name of every file that is waiting to replace path.
func stagedPrefix(path string) string { return filepath.Base(path) + ".patchbay-tmp." }

// stage writes parts to a new file beside path and returns its name. A failure leaves nothing behind.
func stage(path string, parts [][]byte, mode fs.FileMode, durable bool) (string, error) {
	file, err := os.CreateTemp(filepath.Dir(path), stagedPrefix(path)+"*")
	if err != nil {
		return "", err
	}
	for _, part := range parts {
		if _, err = file.Write(part); err != nil {
			break
		}
	}
	_ = file.Chmod(mode) // FAT and some network drives have no modes to keep.
	if err == nil && durable {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
		return "", err
	}
	return file.Name(), nil
}

// failed names the file that the user knows, in place of the lock or staged file that the system names.
func failed(verb, path string, err error) *fault.Error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return fault.New(fault.Failure, "cannot %s %s: %w", verb, path, err)
}
