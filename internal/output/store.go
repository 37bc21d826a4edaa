package output

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/fault"
)

const (
	maxAge       = 7 * 24 * time.Hour
	maxDiskBytes = 1 << 30
	maxHeldBytes = 256 << 20

	// Looking through the folder costs more than saving, so it is not done every time.
	pruneEvery      = time.Minute
	pruneEveryBytes = 64 << 20

	idPrefix      = "r_" // so that no model or client takes an id for a number
	idLetters     = 12
	textExtension = ".txt"
)

// Store is the folder of saved results. It is safe for concurrent use, also by several processes.
type Store struct {
	dir string

	mu       sync.Mutex
	pruned   time.Time
	unpruned int               // bytes written since then
	held     map[string][]byte // results that the disk had no room for; nil unless HoldInMemory was called
	heldSize int
}

// NewStore returns the store under patchbay's cache folder. It touches no file until something is saved.
func NewStore(cacheDir string) *Store {
	if cacheDir == "" {
		return &Store{}
	}
	return &Store{dir: filepath.Join(cacheDir, "results", "v1")}
}

// HoldInMemory makes s keep in memory what it cannot write. It suits a process that will be asked for the rest.
func (s *Store) HoldInMemory() *Store {
	s.held = map[string][]byte{}
	return s
}

func newID() string { return idPrefix + strings.ToLower(rand.Text()[:idLetters]) }

// save keeps a text under a new id. The path is empty if the text is only in memory.
func (s *Store) save(text []byte) (id, path string, err error) {
	id = newID()
	if path, err = s.write(id+textExtension, text); err == nil {
		return id, path, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held == nil || s.heldSize+len(text) > maxHeldBytes {
		return "", "", err
	}
	s.held[id], s.heldSize = text, s.heldSize+len(text)
	return id, "", nil
}

// write needs no rename: nobody knows the name before the file is whole.
func (s *Store) write(name string, data []byte) (string, error) {
	if s.dir == "" {
		return "", errors.New("there is no cache folder")
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return "", err
	}
	if s.pruneIsDue(len(data)) {
		s.prune(maxDiskBytes - int64(len(data)))
	}
	path := filepath.Join(s.dir, name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		_ = os.Remove(path)
		return "", err
	}
	return path, nil
}

func (s *Store) pruneIsDue(adding int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unpruned += adding; s.unpruned < pruneEveryBytes && time.Since(s.pruned) < pruneEvery {
		return false
	}
	s.pruned, s.unpruned = time.Now(), 0
	return true
}

// prune keeps the newest files that fit in room. Whatever it fails to remove, a later run will.
func (s *Store) prune(room int64) {
	entries, _ := os.ReadDir(s.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, file := range files {
		if room -= file.Size(); room < 0 || time.Since(file.ModTime()) > maxAge {
			_ = os.Remove(filepath.Join(s.dir, file.Name()))
		}
	}
}

// open calls use with a saved text. The id comes from a model, so it is checked before it names a file.
func (s *Store) open(id string, use func(*io.SectionReader) (string, error)) (string, error) {
	s.mu.Lock()
	text, held := s.held[id]
	s.mu.Unlock()
	if held {
		return use(io.NewSectionReader(bytes.NewReader(text), 0, int64(len(text))))
	}
	unknown := fault.New(fault.Usage, "no saved result has the id %q", id).
		WithHint("use the id exactly as it was given; an old result may have been cleared away")
	letters, ok := strings.CutPrefix(id, idPrefix)
	if !ok || s.dir == "" || len(letters) != idLetters || strings.Trim(letters, "abcdefghijklmnopqrstuvwxyz234567") != "" {
		return "", unknown
	}
	file, err := os.Open(filepath.Join(s.dir, id+textExtension))
	if errors.Is(err, fs.ErrNotExist) {
		return "", unknown
	} else if err != nil {
		return "", fault.From(err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", fault.From(err)
	}
	return use(io.NewSectionReader(file, 0, info.Size()))
}
