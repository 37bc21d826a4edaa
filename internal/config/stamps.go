package config

import (
	"bytes"
	"io/fs"
	"os"
	"sync/atomic"
	"time"
)

// Stamps remember the state of every file that was read or looked for.
type Stamps struct{ files []*stamp }

type stamp struct {
	path         string
	info         fs.FileInfo // nil if there was nothing
	presenceOnly bool

	// A file system's clock ticks coarsely, so a file that was read just after it was written can be written
	// again under the same time. Its content is kept, and compared, until that can no longer happen.
	fresh atomic.Pointer[[]byte]
}

const clockTick = 20 * time.Millisecond

// Changed reports whether reading again could give another result. It is safe for concurrent use.
func (s Stamps) Changed() bool {
	for _, file := range s.files {
		if file.changed() {
			return true
		}
	}
	return false
}

func (s *stamp) changed() bool {
	now := stat(s.path)
	if now == nil || s.info == nil || s.presenceOnly {
		return (now == nil) != (s.info == nil)
	}
	if !now.ModTime().Equal(s.info.ModTime()) || now.Size() != s.info.Size() || now.Mode() != s.info.Mode() || !os.SameFile(now, s.info) {
		return true
	}
	if content := s.fresh.Load(); content != nil {
		settled := !s.isFresh()
		if data, err := os.ReadFile(s.path); err != nil || !bytes.Equal(data, *content) {
			return true
		}
		if settled {
			s.fresh.Store(nil)
		}
	}
	return false
}

func (s *stamp) isFresh() bool { return time.Since(s.info.ModTime()).Abs() < clockTick }

// Watch stamps a file or folder that is about to be read.
func (s *Stamps) Watch(path string) { s.add(path) }

// Join adds the stamps of other.
func (s *Stamps) Join(other Stamps) { s.files = append(s.files, other.files...) }

func (s *Stamps) add(path string) *stamp {
	file := &stamp{path: path, info: stat(path)}
	s.files = append(s.files, file)
	return file
}

// exists is for paths such as .git, of which nothing else matters.
func (s *Stamps) exists(path string) bool {
	file := s.add(path)
	file.presenceOnly = true
	return file.info != nil
}

func stat(path string) fs.FileInfo {
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	return info
}

// SameFile reports whether two paths lead to one file.
func SameFile(a, b string) bool {
	first := stat(a)
	return a == b || first != nil && os.SameFile(first, stat(b))
}
