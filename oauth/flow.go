package oauth

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"mcpdig/oauth/vault"
)

const offlineAccess = "offline_access"

// A flow is one authorization, which fills in its credential.
type flow struct {
	credential
	web      *web
	settings Settings
	person   Person
	issuer   issuerMetadata
	// previous is the credential that this one replaces, or nil.
	previous *credential
	stepUp   bool
}

// A wish is what an authorization is to achieve.
type wish struct {
	site
	challenge challenge
	grant     string
	// previous is what the same identity has stored for the site, or nil.
	previous *credential
	// kept holds the scopes that must not be lost.
	kept   []string
	stepUp bool
}

// scopes follows the flags, else the challenge, else the resource's own list.
func (w wish) scopes(s Settings) []string {
	scopes := union(s.Scopes)
	if w.stepUp || len(scopes) == 0 {
		scopes = union(scopes, w.challenge.scopes)
	}
	if len(scopes) == 0 {
		scopes = w.resource.ScopesSupported
	}
	scopes = union(w.kept, scopes)
	// Alone, offline_access would displace the issuer's default scopes.
	if len(scopes) > 0 && needsPerson(w.grant) && slices.Contains(w.issuer.ScopesSupported, offlineAccess) {
		scopes = union(scopes, []string{offlineAccess})
	}
	return scopes
}

func (w wish) dpop(s Settings) bool {
	return s.DPoP || w.resource.DPOPBoundAccessTokensRequired || w.challenge.dpop && !w.challenge.bearer ||
		w.previous != nil && w.previous.DPoPKey != ""
}

// signIn makes one authorization, then holds and stores its credential.
func (a *Authorizer) signIn(ctx context.Context, w wish) error {
	if err := a.checkBinding(w.key()); err != nil {
		return err
	}
	s := a.config.Settings
	scopes := w.scopes(s)
	f := flow{
		credential: credential{
			Key: w.key(), Grant: w.grant, Subject: subject(s.Assertion), Asked: scopes, Scopes: scopes,
			TokenEndpoint: w.issuer.TokenEndpoint, RevocationEndpoint: w.issuer.RevocationEndpoint,
		},
		web: a.web(), settings: s, person: a.config.Person, issuer: w.issuer, previous: w.previous, stepUp: w.stepUp,
	}
	var err error
	if w.dpop(s) {
		if f.DPoPKey, err = newDPoPKey(); err != nil {
			return err
		}
	}
	switch w.grant {
	case GrantCode:
		err = f.byCode(ctx)
	case GrantDevice:
		err = f.byDevice(ctx)
	default:
		if err = f.identify(ctx); err == nil {
			err = a.grantUnattended(ctx, &f.credential)
		}
	}
	if err != nil {
		return err
	}
	a.hold(new(f.credential), fromSignIn)
	// Unlocked, a refresh that is under way elsewhere would overwrite this.
	unlock, err := a.config.Vault.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return a.save(a.held)
}

// checkBinding keeps a pre-registered client's secret from an issuer that did not give it.
func (a *Authorizer) checkBinding(key vault.Key) error {
	s := a.config.Settings
	if s.ClientID == "" || s.Issuer != "" {
		return nil
	}
	keys, err := a.keys()
	var bound string
	for _, other := range keys {
		c, _ := a.load(other) // one that cannot be read binds nothing
		switch {
		case c == nil || c.Client.ID != s.ClientID:
		case sameIssuer(c.Issuer, key.Issuer):
			return nil
		default:
			bound = c.Issuer
		}
	}
	if bound == "" {
		return err
	}
	return a.web().fail(request{step: stepRegistration, url: key.Issuer, side: SideSettings}, Error{
		Expected: "the issuer " + bound + ", where the client " + s.ClientID + " is registered", Got: key.Issuer,
		Hint: "The server has changed its issuer. Use a client of the new one or, if this client is registered there too, name the issuer with --issuer."})
}

// grantUnattended makes one of the grants that need no person.
func (a *Authorizer) grantUnattended(ctx context.Context, c *credential) error {
	assertion := a.config.Settings.Assertion.Reveal()
	if c.Grant == GrantIDJAG {
		var err error
		if assertion, err = a.exchangeIDToken(ctx, c); err != nil {
			return err
		}
	}
	return c.obtain(ctx, a.web(), stepToken, url.Values{
		"grant_type": {grantType(c.Grant)}, "assertion": {assertion}, "scope": {strings.Join(c.Asked, " ")},
	})
}

// exchangeIDToken has the company's identity provider turn an ID token into an
// assertion for c's issuer (RFC 8693).
func (a *Authorizer) exchangeIDToken(ctx context.Context, c *credential) (string, error) {
	s := a.config.Settings
	provider, err := url.Parse(s.IdPIssuer)
	if err != nil {
		return "", err
	}
	w := a.newWeb(provider) // the user named it, so it may be private though the server is not
	defer w.guard.direct.CloseIdleConnections()
	metadata, err := w.issuerMetadata(ctx, request{step: stepProviderMetadata, url: s.IdPIssuer, side: SideSettings}, false)
	if err != nil {
		return "", err
	}
	// An ID token's audience is the client that it was issued to.
	id := cmp.Or(s.IdPClientID, Claims(s.Assertion.Reveal()).Get("aud").Str)
	at := caller{web: w, client: client{ID: id, AuthMethod: authNone}}
	t, err := at.token(ctx, stepProviderExchange, metadata.TokenEndpoint, url.Values{
		"grant_type":           {"urn:ietf:params:oauth:grant-type:token-exchange"},
		"requested_token_type": {"urn:ietf:params:oauth:token-type:id-jag"},
		"subject_token_type":   {"urn:ietf:params:oauth:token-type:id_token"},
		"subject_token":        {s.Assertion.Reveal()},
		"audience":             {c.Issuer},
		"resource":             {c.Resource},
		"scope":                {strings.Join(c.Asked, " ")},
	})
	return t.AccessToken, err
}
