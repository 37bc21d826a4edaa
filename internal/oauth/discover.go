package oauth

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/patchbay-mcp/patchbay/internal/fault"
	"github.com/patchbay-mcp/patchbay/internal/httpclient"
	"github.com/patchbay-mcp/patchbay/internal/rawjson"
)

const metadataHint = `set the entry's "oauth.authServerMetadataUrl" to the address of the provider's metadata`

// resourceMetadata is what a server says of itself (RFC 9728).
type resourceMetadata struct {
	Resource string   `json:"resource"`
	Issuers  []string `json:"authorization_servers"`
	Scopes   []string `json:"scopes_supported"`
}

// providerMetadata is what an authorization server says of itself (RFC 8414, OpenID Connect Discovery).
type providerMetadata struct {
	Issuer                string   `json:"issuer"`
	AuthorizationEndpoint string   `json:"authorization_endpoint"`
	TokenEndpoint         string   `json:"token_endpoint"`
	RegistrationEndpoint  string   `json:"registration_endpoint"`
	RevocationEndpoint    string   `json:"revocation_endpoint"`
	Scopes                []string `json:"scopes_supported"`
	GrantTypes            []string `json:"grant_types_supported"`
	AuthMethods           []string `json:"token_endpoint_auth_methods_supported"`
	ChallengeMethods      []string `json:"code_challenge_methods_supported"`
	SendsIssuer           bool     `json:"authorization_response_iss_parameter_supported"`
	TakesClientDocuments  bool     `json:"client_id_metadata_document_supported"`
	EntraCloud            string   `json:"cloud_instance_name"` // only Microsoft Entra has this
}

// A discovery is all that a login needs to know of a server and its provider.
type discovery struct {
	providerMetadata
	resource       string
	resourceScopes string
}

func (d *discovery) grant(scope string) grant {
	return grant{TokenEndpoint: d.TokenEndpoint, RevocationEndpoint: d.RevocationEndpoint, Resource: d.resource, Scope: scope}
}

func (s *remote) discover(ctx context.Context, refusal challenge) (*discovery, error) {
	settings := s.launch.OAuth
	described, err := s.describeResource(ctx, refusal.Metadata)
	if err != nil && settings.AuthServerMetadataURL == "" {
		return nil, err
	}
	found := &discovery{resourceScopes: strings.Join(described.Scopes, " ")}
	if found.resource, err = s.chooseResource(described.Resource); err != nil {
		return nil, err
	}
	switch {
	case settings.AuthServerMetadataURL != "":
		found.providerMetadata, err = s.configuredProvider(ctx)
	case len(described.Issuers) > 0:
		found.providerMetadata, err = s.firstProvider(ctx, described.Issuers)
	default:
		found.providerMetadata, err = s.ownProvider(ctx, refusal)
	}
	if err != nil {
		return nil, err
	}
	for _, endpoint := range []string{found.AuthorizationEndpoint, found.TokenEndpoint, found.RegistrationEndpoint, found.RevocationEndpoint} {
		if _, err := s.permit(endpoint); endpoint != "" && err != nil {
			return nil, err
		}
	}
	return found, nil
}

// errNoDocument says that every address answered, and none with the document.
var errNoDocument = errors.New("no metadata")

// firstDocument decodes the first of the addresses that gives a JSON object with the required key.
// Any other answer means "try the next": single-page sites answer 200 to everything, and gateways 401.
func firstDocument[T any](ctx context.Context, s *remote, required string, addresses ...string) (document T, err error) {
	var trouble error
	for _, address := range slices.Compact(addresses) {
		answer, err := s.ask(ctx, http.MethodGet, address, http.Header{}, "")
		switch {
		case ctx.Err() != nil:
			return document, cmp.Or(err, ctx.Err())
		case err != nil:
			trouble = cmp.Or(trouble, err)
		case answer.status == http.StatusOK && rawjson.Get(answer.body, required) != nil:
			if err := rawjson.Decode(answer.body, &document); err != nil {
				return document, fault.New(fault.Failure, "the metadata at %s is not valid: %w", answer.from, err).WithHint(metadataHint)
			}
			return document, nil
		}
	}
	return document, cmp.Or(trouble, errNoDocument)
}

func origin(u *url.URL) string { return u.Scheme + "://" + u.Host }

func trimmedPath(u *url.URL) string { return strings.TrimSuffix(u.EscapedPath(), "/") }

// within reports whether inner is outer, or lies below it.
func within(inner, outer *url.URL) bool {
	return httpclient.SameOrigin(inner, outer) && strings.HasPrefix(trimmedPath(inner)+"/", trimmedPath(outer)+"/")
}

// describeResource returns the server's metadata, which is empty if it has none.
func (s *remote) describeResource(ctx context.Context, named string) (resourceMetadata, error) {
	root := origin(s.url) + "/.well-known/oauth-protected-resource"
	addresses := []string{root + trimmedPath(s.url), root}
	if address, err := s.url.Parse(named); named != "" && err == nil {
		if _, err := s.permit(address.String()); err == nil || httpclient.SameOrigin(address, s.url) {
			addresses = slices.Insert(addresses, 0, address.String())
		}
	}
	described, err := firstDocument[resourceMetadata](ctx, s, "authorization_servers", addresses...)
	if errors.Is(err, errNoDocument) {
		return described, nil
	}
	return described, err
}

// chooseResource returns the audience to ask tokens for. A server that could name any would be
// handed tokens meant for another, so it must name itself.
func (s *remote) chooseResource(advertised string) (string, error) {
	if chosen := s.launch.OAuth.Resource; chosen != nil {
		return *chosen, nil
	}
	if advertised == "" {
		return httpclient.Bare(s.url), nil
	}
	if u, err := url.Parse(advertised); err == nil && within(s.url, u) {
		return advertised, nil
	}
	return "", fault.New(fault.Failure, "%s asks for tokens for %q, which is not its address", s.account.Server, quote(advertised, s.launch.Secrets)).
		WithHint(`if that is its rightful name, put it in the entry's "oauth.resource"`)
}

// configuredProvider takes the user's word for the provider, whatever issuer its metadata names.
func (s *remote) configuredProvider(ctx context.Context) (providerMetadata, error) {
	address := s.launch.OAuth.AuthServerMetadataURL
	if _, err := s.permit(address); err != nil {
		return providerMetadata{}, err
	}
	provider, err := firstDocument[providerMetadata](ctx, s, "token_endpoint", address)
	if errors.Is(err, errNoDocument) {
		return provider, fault.New(fault.Failure, "there is no provider's metadata at %s", quote(address, s.launch.Secrets)).WithHint(metadataHint)
	}
	if provider.ChallengeMethods == nil { // Entra has PKCE and does not say so.
		provider.ChallengeMethods = []string{"S256"}
	}
	return provider, err
}

func (s *remote) firstProvider(ctx context.Context, issuers []string) (providerMetadata, error) {
	const most = 5
	var first error
	for _, issuer := range issuers[:min(len(issuers), most)] {
		provider, err := s.describeProvider(ctx, issuer)
		if err == nil {
			return provider, nil
		}
		first = cmp.Or(first, err)
	}
	return providerMetadata{}, first
}

func (s *remote) describeProvider(ctx context.Context, issuer string) (providerMetadata, error) {
	u, err := s.permit(issuer)
	if err != nil {
		return providerMetadata{}, err
	}
	const oauth, openID = "/.well-known/oauth-authorization-server", "/.well-known/openid-configuration"
	base, path := origin(u), trimmedPath(u)
	provider, err := firstDocument[providerMetadata](ctx, s, "token_endpoint", base+oauth+path, base+openID+path, base+path+openID)
	if errors.Is(err, errNoDocument) {
		return provider, fault.New(fault.Failure, "the provider %s publishes %w", httpclient.Bare(u), err).WithHint(metadataHint)
	}
	if err != nil {
		return provider, err
	}
	// RFC 8414 wants the two identical. Providers differ by a final slash or, as Atlassian does, drop the tenant.
	if claimed, err := url.Parse(provider.Issuer); err != nil || !within(u, claimed) {
		return provider, fault.New(fault.Failure, "the metadata of %s belongs to another issuer, %q", httpclient.Bare(u), quote(provider.Issuer, nil)).
			WithHint("if you trust it, %s", metadataHint)
	}
	return provider, nil
}

// ownProvider follows revision 2025-03-26, in which a server is its own provider, with fixed paths if it has no metadata.
func (s *remote) ownProvider(ctx context.Context, refusal challenge) (providerMetadata, error) {
	base := origin(s.url)
	provider, err := s.describeProvider(ctx, base)
	switch {
	case !errors.Is(err, errNoDocument):
		return provider, err
	case refusal.status == 0:
		return provider, fault.New(fault.Failure, "%s does not ask for a login, and names no provider", s.account.Server).
			WithHint("if it has one, %s", metadataHint)
	}
	return providerMetadata{
		Issuer: base, ChallengeMethods: []string{"S256"},
		AuthorizationEndpoint: base + "/authorize", TokenEndpoint: base + "/token", RegistrationEndpoint: base + "/register",
	}, nil
}
