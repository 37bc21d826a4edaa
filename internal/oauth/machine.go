package oauth

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/httpclient"
)

const clientCredentials = "client_credentials"

// machine reports whether the entry logs in as a client of its own, with no person and no browser.
func (s *remote) machine() bool { return s.launch.OAuth.GrantType == clientCredentials }

// grantToMachine gets a token with the client's own credentials and puts it in r.
func (s *remote) grantToMachine(ctx context.Context, r *record, refusal challenge, request Request) error {
	if s.launch.OAuth.ClientID == "" {
		return fault.New(fault.NeedsAuth, "%s uses client credentials, but names no client", s.account.Server).
			WithHint(`set the entry's "oauth.clientId"`)
	}
	found, err := s.discover(ctx, refusal)
	if err != nil {
		return err
	}
	held := r.Secrets
	held.Grant = found.grant(s.scopes(request, found, refusal, r))
	held.Grant.Machine = true
	if err := s.useNamedClient(&held, found, request); err != nil {
		return err
	}
	if held.Client.Method == authNone {
		return fault.New(fault.NeedsAuth, "the client of %s has no secret", s.account.Server).
			WithHint(`set the entry's "oauth.clientSecretEnv" or "oauth.privateKeyFile", or run: %s`, s.loginCommand("--client-secret"))
	}
	form := url.Values{"grant_type": {clientCredentials}}
	setIfGiven(form, "scope", held.Grant.Scope)
	if err := s.exchange(ctx, &held, form); err != nil {
		return s.advise(err)
	}
	held.Grant.RefreshToken = "" // The client can always ask anew.
	r.Secrets = held
	return nil
}

// assertion signs the short-lived JWT by which a client with a private key proves itself (RFC 7523).
// Its audience is the issuer, which unlike the token endpoint cannot be claimed by another provider.
func (s *remote) assertion(c client) (string, error) {
	file := config.Within(s.launch.Dir, s.launch.OAuth.PrivateKeyFile)
	encoded, err := httpclient.ReadPEM(file)
	if err != nil {
		return "", fault.New(fault.Failure, `the "oauth.privateKeyFile" of %s cannot be read: %w`, s.account.Server, err)
	}
	key, method := parseKey(encoded)
	if method == nil {
		return "", fault.New(fault.Failure, "%s holds no private key that can sign", file).
			WithHint(`"oauth.privateKeyFile" takes an RSA, EC or Ed25519 key as PEM, with no passphrase`)
	}
	now := time.Now()
	return jwt.NewWithClaims(method, jwt.MapClaims{
		"iss": c.ID, "sub": c.ID, "aud": c.Issuer, "jti": rand.Text(), "iat": now.Unix(), "exp": now.Add(5 * time.Minute).Unix(),
	}).SignedString(key)
}

func parseKey(encoded []byte) (any, jwt.SigningMethod) {
	if key, err := jwt.ParseECPrivateKeyFromPEM(encoded); err == nil {
		// P-521 goes with SHA-512.
		return key, jwt.GetSigningMethod(fmt.Sprintf("ES%d", min(key.Params().BitSize, 512)))
	}
	if key, err := jwt.ParseRSAPrivateKeyFromPEM(encoded); err == nil {
		return key, jwt.SigningMethodRS256
	}
	if key, err := jwt.ParseEdPrivateKeyFromPEM(encoded); err == nil {
		return key, jwt.SigningMethodEdDSA
	}
	return nil, nil
}
