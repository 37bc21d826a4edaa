package oauth

import (
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/patchbay-mcp/patchbay/internal/config"
	"github.com/patchbay-mcp/patchbay/internal/environ"
	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/oauthtest"
)

func TestProviderWithoutRegistration(t *testing.T) {
	w := newWorld(t, oauthtest.Options{Metadata: map[string]any{"registration_endpoint": nil}})
	w.fails(w.login(Request{}), fault.NeedsAuth, "--client-id", "--client-secret", "--callback-port")
	w.fails(w.login(Request{ClientSecret: "alone"}), fault.Usage, "--client-id")
	w.fails(w.login(Request{ClientID: oauthtest.ClientID}), fault.NeedsAuth, "invalid_client", "--client-secret")
	w.must(w.login(Request{ClientID: oauthtest.ClientID, ClientSecret: oauthtest.ClientSecret}))
	redirect := w.last("authorize", "redirect_uri")

	_, err := Logout(t.Context(), w.store, w.account, w.launch)
	w.must(err)
	w.must(w.login(Request{}))
	w.same(w.last("authorize", "redirect_uri"), redirect)
}

func TestRefusedRegistration(t *testing.T) {
	w := newWorld(t, oauthtest.Options{})
	w.issuer.Intercept("register", answer(403, "Forbidden"))
	w.fails(w.login(Request{}), fault.NeedsAuth, "HTTP 403", "--client-id")

	w.issuer.Intercept("register", func(to http.ResponseWriter, r *http.Request) {
		if r.Form.Has("scope") {
			answer(400, `{"error": "invalid_client_metadata"}`)(to, r)
		}
	})
	w.must(w.login(Request{Scopes: "read"}))
	w.same(w.last("authorize", "scope"), "read")
}

func TestClientSecretMethods(t *testing.T) {
	for _, method := range []string{authBasic, authPost} {
		for _, id := range []string{oauthtest.ClientID, ""} {
			w := newWorld(t, oauthtest.Options{Metadata: map[string]any{"token_endpoint_auth_methods_supported": []string{method}}})
			w.launch.OAuth.ClientID = id
			w.must(w.store.SetClientSecret(t.Context(), w.account, oauthtest.ClientSecret))
			w.must(w.login(Request{}))
			w.issuer.Expire()
			w.must(w.call(w.client()))
			w.same(w.last("refresh_token", "client_secret") != "", method == authPost)
		}
	}
}

func TestOrderOfClients(t *testing.T) {
	const document = "https://app.test/client.json"
	w := newWorld(t, oauthtest.Options{Metadata: map[string]any{"client_id_metadata_document_supported": true}})
	w.launch.OAuth.ClientMetadataURL = document
	w.must(w.store.SetClientSecret(t.Context(), w.account, oauthtest.ClientSecret))
	w.must(w.login(Request{}))
	w.same(w.last("authorize", "client_id"), document)
	w.launch.OAuth.ClientID = oauthtest.ClientID
	w.must(w.login(Request{}))
	w.same(w.last("authorize", "client_id"), oauthtest.ClientID)
	w.saw(0, "register")

	w = newWorld(t, oauthtest.Options{})
	w.must(w.login(Request{ClientMetadataURL: document}))
	w.saw(1, "register")
}

func TestClientsStayWithTheirProvider(t *testing.T) {
	move := func(w *world) {
		w.issuer = oauthtest.New(oauthtest.Options{})
		t.Cleanup(w.issuer.Close)
		w.describe(resourceRoot+"/mcp", `"scopes_supported": []`)
	}
	w := newWorld(t, oauthtest.Options{})
	w.must(w.login(Request{Scopes: "of-the-first"}))
	move(w)
	w.must(w.login(Request{}))
	w.saw(1, "register")
	w.saw(0, "refresh_token")
	w.same(w.last("authorize", "scope"), "")

	w = newWorld(t, oauthtest.Options{})
	w.launch.OAuth.ClientID = oauthtest.ClientID
	w.must(w.login(Request{ClientSecret: oauthtest.ClientSecret}))
	move(w)
	w.fails(w.login(Request{}), fault.NeedsAuth, "changed its provider", "--client-id "+oauthtest.ClientID)
	w.saw(0, "authorize")
	w.must(w.login(Request{ClientID: oauthtest.ClientID}))
}

func machineWorld(t *testing.T) *world {
	w := newWorld(t, oauthtest.Options{})
	w.launch.OAuth = config.OAuth{GrantType: clientCredentials, ClientID: oauthtest.ClientID, ClientSecretEnv: "CI_SECRET"}
	w.launch.Env = environ.Env{"CI_SECRET=" + oauthtest.ClientSecret, "NPM_TOKEN=" + oauthtest.ClientSecret}
	return w
}

func TestSecretDoesNotPassToTheEntrysNextClient(t *testing.T) {
	w := newWorld(t, oauthtest.Options{})
	w.launch.OAuth.ClientID, w.launch.OAuth.GrantType = oauthtest.ClientID, clientCredentials
	w.must(w.login(Request{ClientSecret: oauthtest.ClientSecret}))
	w.launch.OAuth.ClientID = "another"
	w.fails(w.call(w.client()), fault.NeedsAuth, "has no secret", "--client-secret")
	w.saw(1, clientCredentials)
}

func TestClientCredentialsNeedNoLogin(t *testing.T) {
	w := machineWorld(t)
	w.must(w.call(w.client()))
	w.must(w.call(w.client()))
	w.saw(1, clientCredentials)
	w.same(w.last(clientCredentials, "resource"), w.launch.URL)
	w.same(w.stored().ClientSecret+w.stored().Client.Secret, "")
	w.issuer.Expire()
	w.must(w.call(w.client()))
	w.saw(2, clientCredentials)
	w.must(w.login(Request{}))
	w.saw(0, "authorize")

	w.launch.OAuth.ClientID = "another"
	w.fails(w.call(w.client()), fault.NeedsAuth, "invalid_client")
	w.launch.OAuth = config.OAuth{}
	w.fails(w.call(w.client()), fault.NeedsAuth, "patchbay login docs")
}

func TestClientCredentialsThatAreIncomplete(t *testing.T) {
	w := machineWorld(t)
	w.launch.OAuth.ClientSecretEnv = "NPM_TOKEN"
	w.fails(w.call(w.client()), fault.NotAllowed, "NPM_TOKEN")
	w.launch.OAuth.ClientSecretEnv = "UNSET"
	w.fails(w.call(w.client()), fault.NeedsAuth, "UNSET")
	w.launch.OAuth.ClientSecretEnv = ""
	w.fails(w.call(w.client()), fault.NeedsAuth, "oauth.clientSecretEnv")
	w.launch.OAuth.PrivateKeyFile = filepath.Join(t.TempDir(), "missing.pem")
	w.fails(w.call(w.client()), fault.Failure, "oauth.privateKeyFile")
	w.launch.OAuth.ClientID = ""
	w.fails(w.call(w.client()), fault.NeedsAuth, "oauth.clientId")
	w.launch.OAuth.GrantType = "password"
	w.fails(w.login(Request{}), fault.Usage, "oauth.grantType")
	w.saw(0, clientCredentials)
}

// The daemon runs in another folder than any caller.
func TestRelativeKeyFileCountsFromTheServersFolder(t *testing.T) {
	_, key, _ := ed25519.GenerateKey(rand.Reader)
	w := machineWorld(t)
	encoded, err := x509.MarshalPKCS8PrivateKey(key)
	w.must(err)
	w.launch.Dir, w.launch.OAuth.ClientSecretEnv, w.launch.OAuth.PrivateKeyFile = t.TempDir(), "", "key.pem"
	w.must(os.WriteFile(filepath.Join(w.launch.Dir, "key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}), 0o600))
	w.issuer.Intercept(clientCredentials, answer(200, `{"access_token": "t"}`))
	w.must(w.login(Request{}))
}

func TestPrivateKeyAssertion(t *testing.T) {
	small, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	large, _ := ecdsa.GenerateKey(elliptic.P521(), rand.Reader)
	old, _ := rsa.GenerateKey(rand.Reader, 2048)
	public, private, _ := ed25519.GenerateKey(rand.Reader)
	for algorithm, pair := range map[string][2]any{
		"ES256": {small, small.Public()}, "ES512": {large, large.Public()}, "RS256": {old, old.Public()}, "EdDSA": {private, public},
	} {
		w := machineWorld(t)
		encoded, err := x509.MarshalPKCS8PrivateKey(pair[0])
		w.must(err)
		w.launch.OAuth.ClientSecretEnv, w.launch.OAuth.PrivateKeyFile = "", filepath.Join(t.TempDir(), "key.pem")
		w.must(os.WriteFile(w.launch.OAuth.PrivateKeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}), 0o600))
		w.issuer.Intercept(clientCredentials, answer(200, `{"access_token": "t"}`))
		w.must(w.login(Request{}))
		_, err = jwt.Parse(w.last(clientCredentials, "client_assertion"), func(*jwt.Token) (any, error) { return pair[1], nil },
			jwt.WithValidMethods([]string{algorithm}), jwt.WithAudience(w.issuer.URL), jwt.WithExpirationRequired(),
			jwt.WithIssuer(oauthtest.ClientID), jwt.WithSubject(oauthtest.ClientID))
		w.must(err)
	}
}
