package oauth

import (
	"context"
	"errors"
	"time"

	"github.com/zalando/go-keyring"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

const (
	keychainService = "patchbay"
	keychainTimeout = 30 * time.Second // long enough to type its password
)

// A keychainItem is one account's place in the system's keychain.
type keychainItem struct {
	name    string
	enabled bool
}

// The folder is part of the name because the lock that guards the item is in it.
func (s Store) item(account Account) keychainItem {
	return keychainItem{name: digest(s.file(account).Path), enabled: s.Keychain}
}

func (k keychainItem) read(ctx context.Context) (secrets, error) {
	var stored secrets
	encoded, err := k.ask(ctx, func() (string, error) { return keyring.Get(keychainService, k.name) })
	if err == nil && encoded != "" && rawjson.Decode([]byte(encoded), &stored) != nil {
		return secrets{}, fault.New(fault.Failure, "the keychain's item %s is damaged", k.name).WithHint("delete it")
	}
	return stored, err
}

func (k keychainItem) write(ctx context.Context, stored secrets) error {
	_, err := k.ask(ctx, func() (string, error) {
		return "", keyring.Set(keychainService, k.name, string(rawjson.Encode(stored)))
	})
	return err
}

func (k keychainItem) remove(ctx context.Context) error {
	_, err := k.ask(ctx, func() (string, error) { return "", keyring.Delete(keychainService, k.name) })
	return err
}

// ask bounds a keychain call, which waits for ever on a prompt that nobody sees. A missing item is no error.
func (k keychainItem) ask(ctx context.Context, call func() (string, error)) (string, error) {
	if !k.enabled {
		return "", fault.New(fault.Failure, "the credentials are in the keychain, which is switched off").
			WithHint("unset PATCHBAY_KEYCHAIN")
	}
	ctx, cancel := context.WithTimeout(ctx, keychainTimeout)
	defer cancel()
	type answer struct {
		value string
		err   error
	}
	done := make(chan answer, 1)
	go func() {
		value, err := call()
		done <- answer{value, err}
	}()
	var got answer
	select {
	case got = <-done:
	case <-ctx.Done():
		got.err = ctx.Err()
	}
	if got.err == nil || errors.Is(got.err, keyring.ErrNotFound) {
		return got.value, nil
	}
	return "", fault.New(fault.Failure, "the keychain cannot be used: %w", got.err).WithHint("unlock the keychain")
}
