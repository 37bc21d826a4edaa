package oauth

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
	"github.com/patchbay-mcp/patchbay/internal/safefile"
)

// Store keeps credentials under Dir, a file for each account, so that one slow refresh holds up no other server.
// If Keychain is set, the secret part goes to the system's keychain where there is one.
type Store struct {
	Dir      string
	Keychain bool
}

// Account is whose credentials are meant. URL is expanded; Project is set for a local-scope server only.
type Account struct{ Server, URL, Project string }

// AccountOf returns the account under which a definition's credentials are kept.
func AccountOf(d *config.Definition) Account {
	return Account{Server: d.Name, URL: d.Launch.URL, Project: d.Project}
}

// A record is an account's file. It says whether the keychain holds anything, so that the keychain,
// which is slow and may ask for a password, is left alone for a server that has never logged in.
type record struct {
	Server     string    `json:"server"`            // for a person who looks into the folder
	Identity   string    `json:"identity,omitzero"` // random, and new at each login
	Wanted     challenge `json:"wanted,omitzero"`   // what the server has asked of the next login
	InKeychain bool      `json:"inKeychain,omitzero"`
	Secrets    secrets   `json:"secrets,omitzero"`

	locked error // why the keychain would not give the secrets
}

type secrets struct {
	ClientSecret string `json:"clientSecret,omitzero"` // of the client that the entry names
	Client       client `json:"client,omitzero"`       // of the last login
	Grant        grant  `json:"grant,omitzero"`
}

// A grant is what a login yields, with all that a refresh needs.
type grant struct {
	TokenEndpoint      string `json:"tokenEndpoint,omitzero"`
	RevocationEndpoint string `json:"revocationEndpoint,omitzero"`
	Resource           string `json:"resource,omitzero"`
	Scope              string `json:"scope,omitzero"` // as it was asked for
	Machine            bool   `json:"machine,omitzero"`

	AccessToken  string `json:"accessToken,omitzero"`
	RefreshToken string `json:"refreshToken,omitzero"`
	RenewAt      int64  `json:"renewAt,omitzero"` // in Unix milliseconds, a little before the access token expires
}

// due reports whether the access token should be refreshed before it is used.
func (g grant) due() bool {
	return g.RefreshToken != "" && g.RenewAt != 0 && time.Now().UnixMilli() >= g.RenewAt
}

// Identity changes on login and logout, but not on refresh. It is "" for an account that is not logged in,
// and for one whose file is damaged, which the first request then reports.
func (s Store) Identity(account Account) string {
	r, _ := s.file(account).Load()
	return r.Identity
}

// SetClientSecret stores the secret of the client that the account's entry names.
func (s Store) SetClientSecret(ctx context.Context, account Account, secret string) error {
	return s.update(ctx, account, func(r *record) error {
		r.Secrets.ClientSecret = secret
		return nil
	})
}

// Forget deletes all that is stored for the account. It contacts no provider.
func (s Store) Forget(ctx context.Context, account Account) error {
	file := s.file(account)
	if _, err := os.Stat(file.Path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// Emptying the file under its lock first keeps a refresh that is under way from bringing it back.
	err := file.Update(ctx, func(r *record) error {
		if r.InKeychain {
			if err := s.item(account).remove(ctx); err != nil {
				return err
			}
		}
		*r = record{}
		return nil
	})
	if err != nil {
		return err
	}
	return os.Remove(file.Path)
}

func (s Store) file(account Account) safefile.Store[record] {
	name := digest(account.Server, account.URL, account.Project) + ".json"
	return safefile.Store[record]{Path: filepath.Join(s.Dir, "credentials", name), Version: 1}
}

func digest(parts ...string) string {
	sum := sha256.Sum256(rawjson.Encode(parts))
	return hex.EncodeToString(sum[:16])
}

// load returns the account's record with its secrets, wherever they are kept.
func (s Store) load(ctx context.Context, account Account) (record, error) {
	r, err := s.file(account).Load()
	s.fetchSecrets(ctx, account, &r)
	return r, err
}

func (s Store) fetchSecrets(ctx context.Context, account Account, r *record) {
	if r.InKeychain {
		r.Secrets, r.locked = s.item(account).read(ctx)
	}
}

// update changes the account's record while no other process can.
func (s Store) update(ctx context.Context, account Account, change func(*record) error) error {
	return s.file(account).Update(ctx, func(r *record) error {
		r.Server = account.Server
		s.fetchSecrets(ctx, account, r)
		before := r.Secrets
		if err := change(r); err != nil {
			return err
		}
		if r.Secrets != before {
			s.placeSecrets(context.WithoutCancel(ctx), account, r)
		}
		if r.InKeychain {
			r.Secrets = secrets{}
		}
		return nil
	})
}

// checkWritable writes the account's file again as it is. A refresh token may be good for one use,
// so it must not be spent while a full or read-only disk would lose its successor.
func (s Store) checkWritable(account Account) error {
	path := s.file(account).Path
	content, err := safefile.Read(path)
	if err != nil {
		return err
	}
	return safefile.Write(path, content)
}

// placeSecrets tries the keychain. The file serves if there is none, or if the tokens are past its size limit.
func (s Store) placeSecrets(ctx context.Context, account Account, r *record) {
	item, was := s.item(account), r.InKeychain
	r.InKeychain = r.Secrets != secrets{} && item.write(ctx, r.Secrets) == nil
	if was && !r.InKeychain {
		_ = item.remove(ctx) // Failing here would lose the new tokens for the sake of spent ones.
	}
}
