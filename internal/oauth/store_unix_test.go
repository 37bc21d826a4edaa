//go:build unix

package oauth

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/oauthtest"
)

func TestStoreThatCannotBeWrittenLosesNothing(t *testing.T) {
	if os.Getenv("ALONE") == "" { // The full disk would also hit the log that go test keeps.
		alone := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		alone.Env = append(os.Environ(), "ALONE=1")
		if output, err := alone.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	for name, spoil := range map[string]func(*world) (mend func() error){"a full disk": fillDisk, "a read-only folder": makeReadOnly} {
		t.Run(name, func(t *testing.T) {
			w := loggedIn(t, oauthtest.Options{Lifetime: 1e-9})
			path, before, client := w.store.file(w.account).Path, w.file(), w.client()
			mend := spoil(w)
			whileValid := w.call(client)
			w.issuer.Expire()
			onceExpired, login := w.call(client), w.login(Request{})
			_, logout := Logout(t.Context(), w.store, w.account, w.launch)
			w.must(mend())

			w.must(whileValid)
			for _, err := range []error{onceExpired, login, logout} {
				w.fails(err, fault.Failure, "cannot write "+path)
			}
			w.same(w.file(), before)
			w.saw(0, "revoke")
			w.must(w.call(client))
		})
	}
}

// fillDisk lets no file of this process grow.
func fillDisk(w *world) func() error {
	var usual syscall.Rlimit
	w.must(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	w.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Max: usual.Max}))
	return func() error { return syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual) }
}

func makeReadOnly(w *world) func() error {
	if os.Getuid() == 0 {
		w.Skip("no folder is read-only to root")
	}
	dir := filepath.Dir(w.store.file(w.account).Path)
	w.must(os.Chmod(dir, 0o500))
	return func() error { return os.Chmod(dir, 0o700) }
}
