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
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want an error with %q", err, words)
	}
}

// newFile makes a file in a folder of its own.
func newFile(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file.json")
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// wantOnly checks a file's content, and that nothing has been left beside it.
func wantOnly(t *testing.T, path, content string) {
	t.Helper()
	got, err := os.ReadFile(path)
	check(t, err)
	neighbours, err := os.ReadDir(filepath.Dir(path))
	check(t, err)
	if string(got) != content || len(neighbours) != 1 {
		t.Fatalf("got %.60q among %v, want %.60q alone", got, neighbours, content)
	}
}

func appendX(old []byte) ([]byte, error) { return slices.Concat(old, []byte("x")), nil }

func inParallel(t *testing.T, n int, do func() error) {
	var group sync.WaitGroup
	for range n {
		group.Go(func() {
			if err := do(); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
}

func abandon(t *testing.T, lock string) {
	long := time.Now().Add(-2 * lockStale)
	check(t, errors.Join(os.MkdirAll(lock, 0o700), os.Chtimes(lock, long, long)))
}

func TestReadRefusals(t *testing.T) {
	path := newFile(t, "")
	if _, err := Read(path + ".missing"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
	_, err := Read(filepath.Dir(path))
	wantError(t, err, "not a regular file")
	check(t, os.Truncate(path, MaxSize+1))
	_, err = Read(path)
	wantError(t, err, "256 MiB")
}

func TestParallelEditsAllSurviveEvenAnAbandonedLock(t *testing.T) {
	path := newFile(t, "")
	abandon(t, path+".lock")
	abandon(t, path+".lock.break")
	inParallel(t, 40, func() error { return Edit(t.Context(), path, EditOptions{}, appendX) })
	wantOnly(t, path, strings.Repeat("x", 40))
}

func TestEditRespectsAHeldLock(t *testing.T) {
	path := newFile(t, "old")
	check(t, os.Mkdir(path+".lock", 0o700))
	synctest.Test(t, func(t *testing.T) { // The bubble's clock is in the year 2000, so the lock never ages.
		wantError(t, Edit(t.Context(), path, EditOptions{}, appendX), "kept it locked")
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if err := Edit(ctx, path, EditOptions{}, appendX); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled wait gave %v", err)
		}
	})
	check(t, os.Remove(path+".lock"))
	wantOnly(t, path, "old")
}

func TestASlowEditKeepsItsLock(t *testing.T) {
	path := newFile(t, "")
	synctest.Test(t, func(t *testing.T) {
		check(t, Edit(t.Context(), path, EditOptions{}, func(old []byte) ([]byte, error) {
			time.Sleep(3 * lockStale) // on the bubble's clock
			if breakStale(path + ".lock") {
				t.Error("the lock was taken for abandoned")
			}
			return old, nil
		}))
	})
}

func TestEditStartsAgainAfterAWriterThatTookNoLock(t *testing.T) {
	path := newFile(t, "old")
	check(t, Edit(t.Context(), path, EditOptions{}, func(old []byte) ([]byte, error) {
		if string(old) == "old" {
			check(t, Write(path, []byte("new")))
		}
		return appendX(old)
	}))
	wantOnly(t, path, "newx")
}

func TestEditWithoutAChangeLeavesNoTrace(t *testing.T) {
	path, refusal := newFile(t, "old"), errors.New("no")
	keep := func(old []byte) ([]byte, error) { return old, nil }
	check(t, Edit(t.Context(), filepath.Join(filepath.Dir(path), "folder", "new"), EditOptions{}, keep))
	if err := Edit(t.Context(), path, EditOptions{}, func([]byte) ([]byte, error) { return nil, refusal }); !errors.Is(err, refusal) {
		t.Errorf("got %v, want the change's own error", err)
	}
	wantOnly(t, path, "old")
}

func TestTheLikelyContentIsCheckedToItsLastByte(t *testing.T) {
	start := strings.Repeat("-", 200_000)
	for _, likely := range []string{start + "a", start + "b", start} {
		path := newFile(t, start+"a")
		check(t, Edit(t.Context(), path, EditOptions{Likely: []byte(likely)}, appendX))
		wantOnly(t, path, start+"ax")
	}
}

func TestOverwriteInPlace(t *testing.T) {
	path := newFile(t, "a long old text")
	before, _ := os.Stat(path)
	check(t, overwrite(path, []byte("a long old text"), []byte("short")))
	wantOnly(t, path, "short")
	if after, _ := os.Stat(path); !os.SameFile(before, after) {
		t.Error("the file was replaced")
	}
}

type counter struct{ N int }

func increment(c *counter) error { c.N++; return nil }

func TestStoreKeepsParallelUpdates(t *testing.T) {
	store := Store[counter]{Path: filepath.Join(t.TempDir(), "new", "store.json"), Version: 1}
	inParallel(t, 40, func() error { return store.Update(t.Context(), increment) })
	if got, err := store.Load(); err != nil || got.N != 40 {
		t.Fatalf("got %v, %v; want 40", got, err)
	}
}

func TestStoreNeverOverwritesWhatItCannotRead(t *testing.T) {
	for content, words := range map[string]string{
		"": "damaged", `{"version":1,"data":{"N"`: "damaged", `{}`: "damaged", `{"version":1}`: "damaged",
		`{"version":1,"data":{"N":"secret"}}`: "damaged", `{"version":2,"data":[]}`: "format version 2",
	} {
		store := Store[counter]{Path: newFile(t, content), Version: 1}
		wantError(t, store.Update(t.Context(), increment), words)
		if got, _ := os.ReadFile(store.Path); !bytes.Equal(got, []byte(content)) {
			t.Errorf("%q became %q", content, got)
		}
	}
}

func TestAnEditKeepsFiveBackupsAMinuteApart(t *testing.T) {
	path, folder := newFile(t, "old"), t.TempDir()
	prefix := filepath.Join(folder, filepath.Base(path)+backupMark)
	for _, stamp := range []string{"1000000000001", "1000000000002", "1000000000003", "1000000000004", "1000000000005", "unfinished"} {
		check(t, Write(prefix+stamp, nil))
	}
	for range 2 {
		check(t, Edit(t.Context(), path, EditOptions{Backups: folder}, appendX))
	}
	copies, _ := Backups(folder, path)
	if len(copies) != backupsKept || copies[0] != prefix+"1000000000002" {
		t.Fatalf("kept %q", copies)
	}
	if content, _ := Read(copies[backupsKept-1]); string(content) != "old" {
		t.Errorf("the backup holds %q", content)
	}
}
