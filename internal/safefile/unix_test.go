//go:build unix

package safefile

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const bigSize = 4 << 20

// TestMain lets the test binary play a writer that is killed.
func TestMain(m *testing.M) {
	if path := os.Getenv("WRITE_FOREVER"); path != "" {
		for err := error(nil); err == nil; {
			err = Edit(context.Background(), path, EditOptions{}, func(old []byte) ([]byte, error) {
				return bytes.Repeat([]byte{old[0] + 1}, bigSize), nil
			})
		}
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func TestAKilledWriterLeavesTheOldOrTheNewFile(t *testing.T) {
	path := newFile(t, strings.Repeat("a", bigSize))
	for range 5 {
		writer := exec.Command(os.Args[0])
		writer.Env = []string{"WRITE_FOREVER=" + path}
		check(t, writer.Start())
		ended := make(chan error, 1)
		go func() { ended <- writer.Wait() }()
		for staged := []string(nil); len(staged) == 0 && len(ended) == 0; {
			staged, _ = filepath.Glob(filepath.Join(filepath.Dir(path), stagedPrefix(path)+"*"))
		}
		check(t, writer.Process.Kill())
		<-ended

		content, err := Read(path)
		check(t, err)
		if len(content) != bigSize || bytes.Count(content, content[:1]) != bigSize {
			t.Fatalf("a torn file of %d bytes", len(content))
		}
		abandon(t, path+".lock")
		check(t, Edit(t.Context(), path, EditOptions{}, func(old []byte) ([]byte, error) { return old, nil }))
		wantOnly(t, path, string(content))
	}
}

// A limit on file size fails a write half way, as a full disk does.
func TestAFullDiskLosesNothing(t *testing.T) {
	path, big := newFile(t, "old"), bytes.Repeat([]byte("x"), bigSize)
	var limit syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: bigSize / 2, Max: limit.Max}))
	defer func() { check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)) }()
	for _, err := range []error{
		Edit(t.Context(), path, EditOptions{}, func([]byte) ([]byte, error) { return big, nil }),
		Write(path, big),
		overwrite(path, []byte("old"), big),
	} {
		wantError(t, err, "file too large")
	}
	wantOnly(t, path, "old")
}

func TestAReadOnlyFolderLosesNothing(t *testing.T) {
	path := newFile(t, "old")
	folder := filepath.Dir(path)
	check(t, errors.Join(os.Chmod(path, 0o666), os.Chmod(folder, 0o555), os.Chmod(filepath.Dir(folder), 0o755)))
	defer func() { check(t, os.Chmod(folder, 0o700)) }()
	if os.Geteuid() == 0 { // Root may write anywhere.
		const nobody = 65534
		if err := syscall.Seteuid(nobody); err != nil {
			t.Skipf("cannot give up being root: %v", err)
		}
		defer func() { check(t, syscall.Seteuid(0)) }()
	}
	if _, err := os.Stat(path); err != nil {
		t.Skipf("the temporary folder is for root only: %v", err)
	}
	wantError(t, Edit(t.Context(), path, EditOptions{}, appendX), "cannot write "+path+": permission denied")
	wantOnly(t, path, "old")
}

func TestReadRefusesAFIFOAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fifo")
	check(t, syscall.Mkfifo(path, 0o600))
	_, err := Read(path)
	wantError(t, err, "not a regular file")
}

func TestModes(t *testing.T) {
	dir := t.TempDir()
	check(t, errors.Join(
		Write(dir+"/own/store", nil),
		Edit(t.Context(), dir+"/user", EditOptions{}, appendX),
		Edit(t.Context(), dir+"/shared", EditOptions{Project: dir}, appendX),
		Write(dir+"/kept", nil), os.Chmod(dir+"/kept", 0o664), Edit(t.Context(), dir+"/kept", EditOptions{}, appendX),
	))
	for name, want := range map[string]fs.FileMode{"own": 0o700, "own/store": 0o600, "user": 0o600, "shared": 0o644, "kept": 0o664} {
		info, err := os.Stat(filepath.Join(dir, name))
		check(t, err)
		if info.Mode().Perm() != want {
			t.Errorf("%s has mode %o, want %o", name, info.Mode().Perm(), want)
		}
	}
}

func TestTheUsersLinkIsFollowedAndKept(t *testing.T) {
	link, target := filepath.Join(t.TempDir(), "link"), filepath.Join(t.TempDir(), "not yet there")
	check(t, os.Symlink(target, link))
	for range 2 {
		check(t, Edit(t.Context(), link, EditOptions{}, appendX))
	}
	wantOnly(t, target, "xx")
	wantOnly(t, link, "xx")
}

func TestAProjectsLinkIsRefused(t *testing.T) {
	project, outside := t.TempDir(), newFile(t, "old")
	check(t, errors.Join(
		os.Symlink(outside, project+"/file"),
		os.Symlink(outside+".new", project+"/dangling"),
		os.Symlink(filepath.Dir(outside), project+"/folder"),
	))
	for _, name := range []string{"file", "dangling", "folder/file.json", "folder/deeper/new.json"} {
		wantError(t, Edit(t.Context(), filepath.Join(project, name), EditOptions{Project: project}, appendX), "symbolic link")
	}
	wantOnly(t, outside, "old")
}
