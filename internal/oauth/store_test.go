package oauth

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/oauthtest"
)

func (w *world) file() string {
	content, err := os.ReadFile(w.store.file(w.account).Path)
	w.must(err)
	return string(content)
}

func (w *world) inKeychain() bool {
	_, err := keyring.Get(keychainService, w.store.item(w.account).name)
	return err == nil
}

func withKeychain(t *testing.T) *world {
	keyring.MockInit()
	w := newWorld(t, oauthtest.Options{})
	w.store.Keychain = true
	return w
}

func TestAccountsAreKeptApart(t *testing.T) {
	w := loggedIn(t, oauthtest.Options{})
	mine := w.account
	for _, other := range []Account{
		{Server: "other", URL: mine.URL}, {Server: mine.Server, URL: mine.URL + "/2"}, {Server: mine.Server, URL: mine.URL, Project: "/p"},
	} {
		w.account = other
		w.fails(w.call(w.client()), fault.NeedsAuth)
		w.must(w.store.Forget(t.Context(), other))
	}
	w.account = mine
	w.must(w.call(w.client()))
}

func TestServerThatNeverLoggedInTouchesNothing(t *testing.T) {
	w := withKeychain(t)
	keyring.MockInitWithError(errors.New("the keychain was asked"))
	w.fails(w.call(w.client()), fault.NeedsAuth, "needs a login")
	_, err := Logout(t.Context(), w.store, w.account, w.launch)
	w.must(errors.Join(err, w.store.Forget(t.Context(), w.account)))
	made, _ := os.ReadDir(w.store.Dir)
	w.same(len(made), 0)
}

func TestTokensGoToTheKeychain(t *testing.T) {
	w := withKeychain(t)
	w.must(w.login(Request{}))
	w.issuer.Expire()
	w.must(w.call(w.client()))
	w.same(w.inKeychain(), true)
	w.same(strings.Contains(w.file(), oauthtest.Marker), false)

	w.must(w.store.Forget(t.Context(), w.account))
	w.same(w.inKeychain(), false)
	w.same(w.store.Identity(w.account), "")
}

func TestFileServesWhereTheKeychainCannot(t *testing.T) {
	w := withKeychain(t)
	keyring.MockInitWithError(keyring.ErrSetDataTooBig)
	w.must(w.login(Request{}))
	w.must(w.call(w.client()))
	info, err := os.Stat(w.store.file(w.account).Path)
	w.must(err)
	w.same(runtime.GOOS == "windows" || info.Mode() == 0o600, true)

	keyring.MockInit()
	w.issuer.Expire()
	w.must(w.call(w.client()))
	w.same(strings.Contains(w.file(), oauthtest.Marker), false)
}

func TestLockedKeychain(t *testing.T) {
	w := withKeychain(t)
	w.must(w.login(Request{}))
	w.store.Keychain = false
	w.fails(w.call(w.client()), fault.NeedsAuth, "PATCHBAY_KEYCHAIN")
	w.store.Keychain = true
	keyring.MockInitWithError(errors.New("locked"))
	w.fails(w.call(w.client()), fault.NeedsAuth, "unlock the keychain, or run: patchbay login docs")
	_, err := Logout(t.Context(), w.store, w.account, w.launch)
	w.fails(err, fault.Failure, "unlock")
	w.must(w.login(Request{}))
	w.must(w.call(w.client()))
}

func TestDamagedStoreIsNeverOverwritten(t *testing.T) {
	w := loggedIn(t, oauthtest.Options{})
	path, damaged := w.store.file(w.account).Path, strings.TrimRight(w.file(), "}\n")
	w.must(os.WriteFile(path, []byte(damaged), 0o600))
	w.fails(w.call(w.client()), fault.Failure, path)
	w.fails(w.login(Request{}), fault.Failure, path)
	w.fails(w.store.Forget(t.Context(), w.account), fault.Failure, path)
	w.same(w.file(), damaged)
}
