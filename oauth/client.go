package oauth

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

const clientName = "mcpdig"

// The ways in which a client authenticates.
const (
	authNone  = "none"
	authBasic = "client_secret_basic"
	authPost  = "client_secret_post"
	authKey   = "private_key_jwt"
)

// A client is mcpdig's identity at one issuer. It is stored with the credential.
type client struct {
	ID         string `json:"id,omitempty"`
	Secret     string `json:"secret,omitempty"`
	PrivateKey string `json:"private_key,omitempty"`
	AuthMethod string `json:"auth_method"`
	// Algorithms are those that the issuer accepts for PrivateKey.
	Algorithms []string `json:"signing_algorithms,omitempty"`
	// MetadataURL is the document that was on offer, whether or not it became ID.
	MetadataURL string `json:"metadata_url,omitempty"`
	RedirectURI string `json:"redirect_uri,omitempty"`
	// Dynamic marks a client that registered itself. Scopes, if set, limits it.
	Dynamic bool     `json:"dynamic,omitempty"`
	Scopes  []string `json:"scopes,omitempty"`
}

// withFlags prefers the secret or key of the flags, which may be newer than the stored one.
func (c client) withFlags(s Settings) client {
	if s.ClientID != "" && s.ClientID != c.ID {
		return c // the flags hold the secret of another client
	}
	c.Secret = cmp.Or(s.ClientSecret.Reveal(), c.Secret)
	c.PrivateKey = cmp.Or(s.PrivateKey.Reveal(), c.PrivateKey)
	return c
}

// authenticate adds the client's identity to a request for issuer.
func (c client) authenticate(issuer string, form url.Values, header http.Header) error {
	switch c.AuthMethod {
	case authBasic:
		pair := url.QueryEscape(c.ID) + ":" + url.QueryEscape(c.Secret)
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(pair)))
		return nil
	case authPost:
		form.Set("client_secret", c.Secret)
	case authKey:
		assertion, err := clientAssertion(c, issuer)
		if err != nil {
			return err
		}
		form.Set("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer")
		form.Set("client_assertion", assertion)
	}
	if c.ID != "" {
		form.Set("client_id", c.ID)
	}
	return nil
}

// firstSupported returns the first of the choices that is supported, or else the very first.
func firstSupported(supported []string, choices ...string) string {
	return choices[max(0, slices.IndexFunc(choices, func(choice string) bool { return slices.Contains(supported, choice) }))]
}

// knownClient returns a client that needs no registration: that of the flags,
// the one from the last sign-in, or a client ID metadata document.
func (f *flow) knownClient() (client, bool) {
	s := f.settings
	c := client{ID: s.ClientID, AuthMethod: authNone}.withFlags(s)
	switch {
	case f.mayKeepClient() && c.Secret == "" && c.PrivateKey == "":
		return f.previous.Client, true
	case c.ID != "":
	case s.ClientMetadataURL != "" && f.issuer.ClientIDMetadataDocumentSupported:
		c.ID, c.MetadataURL = s.ClientMetadataURL, s.ClientMetadataURL
	case f.Grant != GrantJWTBearer: // there the assertion may stand for the client
		return client{}, false
	}
	switch {
	case c.PrivateKey != "":
		c.AuthMethod, c.Algorithms = authKey, f.issuer.TokenEndpointAuthSigningAlgValuesSupported
	case c.Secret != "":
		c.AuthMethod = firstSupported(f.issuer.TokenEndpointAuthMethodsSupported, authBasic, authPost)
	}
	return c, true
}

// mayKeepClient trusts a dynamic registration only while its token works. Were
// it forgotten, the browser would show an error and the redirect never come.
func (f *flow) mayKeepClient() bool {
	if f.previous == nil || f.previous.Grant != f.Grant {
		return false
	}
	c := f.previous.Client
	if !c.Dynamic || f.settings.ClientID != "" {
		return true
	}
	return f.stepUp && (len(c.Scopes) == 0 || len(missing(f.Asked, c.Scopes)) == 0) &&
		(f.settings.RedirectURI == "" || f.settings.RedirectURI == c.RedirectURI)
}

// identify settles on a client for a grant that has no redirect.
func (f *flow) identify(ctx context.Context) error {
	c, known := f.knownClient()
	if !known {
		return f.register(ctx, "")
	}
	f.use(c)
	return nil
}

func (f *flow) use(c client) {
	f.Client = c
	f.web.pass(request{step: stepRegistration}, "not needed: client "+cmp.Or(c.ID, "named by the assertion"))
}

type registrationRequest struct {
	ClientName      string   `json:"client_name"`
	ApplicationType string   `json:"application_type"`
	RedirectURIs    []string `json:"redirect_uris,omitempty"`
	GrantTypes      []string `json:"grant_types"`
	ResponseTypes   []string `json:"response_types"`
	AuthMethod      string   `json:"token_endpoint_auth_method"`
	Scope           string   `json:"scope,omitempty"`
}

type registrationReply struct {
	ID         string `json:"client_id"`
	Secret     string `json:"client_secret"`
	AuthMethod string `json:"token_endpoint_auth_method"`
	Scope      string `json:"scope"`
}

func (f *flow) registrationRequest(redirectURI string) registrationRequest {
	wish := registrationRequest{
		ClientName: clientName, ApplicationType: "native", GrantTypes: []string{grantType(f.Grant)}, ResponseTypes: []string{},
		AuthMethod: firstSupported(f.issuer.TokenEndpointAuthMethodsSupported, authNone, authBasic, authPost),
	}
	if redirectURI != "" {
		wish.RedirectURIs, wish.ResponseTypes = []string{redirectURI}, []string{"code"}
	}
	if grants := f.issuer.GrantTypesSupported; len(grants) == 0 || slices.Contains(grants, refreshGrant) {
		wish.GrantTypes = append(wish.GrantTypes, refreshGrant)
	}
	// Some issuers refuse to register a scope that only the resource knows.
	if known := f.issuer.ScopesSupported; len(known) == 0 || len(missing(f.Asked, known)) == 0 {
		wish.Scope = strings.Join(f.Asked, " ")
	}
	return wish
}

const hintRegisterByHand = "Register a client with the authorization server, and pass --client-id (with --client-secret-env VAR if it has a secret)."

// register makes a new client (RFC 7591).
func (f *flow) register(ctx context.Context, redirectURI string) error {
	if f.issuer.RegistrationEndpoint == "" || !needsPerson(f.Grant) {
		e := Error{Expected: "a client ID", Got: "none, and no way to register one", Side: SideSettings, Hint: hintRegisterByHand}
		if f.issuer.ClientIDMetadataDocumentSupported {
			e.Hint += " It also accepts --client-metadata-url."
		}
		return f.web.fail(request{step: stepRegistration, url: f.Issuer}, e)
	}
	wish := f.registrationRequest(redirectURI)
	body, err := json.Marshal(wish)
	if err != nil {
		return err
	}
	r := request{step: stepRegistration, method: http.MethodPost, url: f.issuer.RegistrationEndpoint, side: SideAuthorizationServer,
		header: http.Header{"Content-Type": {"application/json"}}, body: string(body)}
	got, err := f.web.send(ctx, r)
	if err != nil {
		return err
	}
	var made registrationReply
	if err := f.web.decode(r, got, "a new client", &made); err != nil {
		return f.explainRegistration(err)
	}
	if made.ID == "" {
		return f.explainRegistration(f.web.fail(r, Error{Expected: "a client_id", Got: "none"}))
	}
	f.web.secrets.Add(made.Secret)
	f.Client = client{
		ID: made.ID, Secret: made.Secret, AuthMethod: made.AuthMethod, MetadataURL: f.settings.ClientMetadataURL,
		RedirectURI: redirectURI, Dynamic: true, Scopes: strings.Fields(made.Scope),
	}
	switch {
	case made.Secret == "":
		f.Client.AuthMethod = authNone
	case made.AuthMethod == "":
		f.Client.AuthMethod = firstSupported(f.issuer.TokenEndpointAuthMethodsSupported, authBasic, authPost, authNone)
	}
	f.web.pass(r, "client "+made.ID)
	return nil
}

func (f *flow) explainRegistration(err error) error {
	e, ok := errors.AsType[*Error](err)
	switch {
	case !ok || passing(err):
	case f.issuer.source == "":
		e.Side, e.Hint = SideServer, "The server publishes no OAuth metadata. If it takes an API key or a personal token, pass that with --token-env VAR or -H."
	case e.Hint == "":
		e.Hint = hintRegisterByHand
	}
	return err
}
