package oauth

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/secret"
)

// Login makes a fresh authorization. challenge is the header of the server's
// 401, or nil. Scopes named in the settings add to those of the last sign-in.
func (a *Authorizer) Login(ctx context.Context, challenge http.Header) error {
	if err := a.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer a.turn.Release(1)
	// A damaged store is reported before a person goes to any trouble.
	if _, err := a.keys(); err != nil {
		return err
	}
	_ = a.look() // a credential that cannot be read is what a login replaces
	s := a.config.Settings
	w := wish{challenge: readChallenge(challenge), grant: cmp.Or(s.Grant, GrantCode)}
	var err error
	if w.site, err = a.discover(ctx, w.challenge); err != nil {
		return err
	}
	if stored, _ := a.load(w.key()); stored != nil && stored.sameIdentity(s) {
		w.previous = stored
		if len(s.Scopes) > 0 {
			w.kept = stored.Asked
		}
	}
	a.setback = setback{}
	a.authorizations++
	return a.signIn(ctx, w)
}

// A Farewell says how a logout went.
type Farewell struct {
	WasSignedIn bool `json:"was_signed_in"`
	Revoked     bool `json:"revoked"`
	// Problem says why a revocation failed. It is empty if the issuer offers none.
	Problem string `json:"problem,omitempty"`
}

// Logout forgets the server's credentials, and first revokes them where it can.
func (a *Authorizer) Logout(ctx context.Context) (Farewell, error) {
	if err := a.turn.Acquire(ctx, 1); err != nil {
		return Farewell{}, err
	}
	defer a.turn.Release(1)
	keys, err := a.keys()
	if len(keys) == 0 {
		return Farewell{}, err
	}
	unlock, err := a.config.Vault.Lock(ctx)
	if err != nil {
		return Farewell{}, err
	}
	defer unlock()
	a.hold(nil, fromStore)
	farewell := Farewell{WasSignedIn: true, Revoked: true}
	for _, key := range keys {
		c, err := a.load(key)
		revocable := c != nil && c.RevocationEndpoint != ""
		if revocable {
			farewell.Problem, err = a.revoke(ctx, c)
		}
		if err != nil {
			farewell.Problem = err.Error()
		}
		farewell.Revoked = farewell.Revoked && revocable && err == nil
		if err := a.config.Vault.Delete(key); err != nil {
			return farewell, err
		}
	}
	return farewell, nil
}

// revoke ends both tokens (RFC 7009). The one that lives longer decides the outcome,
// since many issuers cannot revoke a self-contained access token.
func (a *Authorizer) revoke(ctx context.Context, c *credential) (caveat string, err error) {
	at := caller{web: a.web(), issuer: c.Issuer, client: c.Client.withFlags(a.config.Settings)}
	end := func(kind, token string) error {
		r, got, err := at.post(ctx, stepRevocation, c.RevocationEndpoint, url.Values{"token": {token}, "token_type_hint": {kind}})
		if err != nil {
			return err
		}
		if !got.ok() {
			return at.web.refusal(r, got, "HTTP 200")
		}
		at.web.pass(r, "revoked the "+strings.ReplaceAll(kind, "_", " "))
		return nil
	}
	if c.RefreshToken == "" {
		return "", end("access_token", c.AccessToken)
	}
	if err = end("refresh_token", c.RefreshToken); err == nil && end("access_token", c.AccessToken) != nil && !c.expired() {
		caveat = "the issuer revoked only the refresh token; the access token may work until it expires"
	}
	return caveat, err
}

// Status describes a sign-in. It holds no secret.
type Status struct {
	Resource    string        `json:"resource"`
	Issuer      string        `json:"issuer"`
	ClientID    string        `json:"client_id,omitempty"`
	Grant       string        `json:"grant"`
	Scopes      []string      `json:"scopes,omitempty"`
	Expires     time.Time     `json:"expires,omitzero"`
	Refreshable bool          `json:"refreshable"`
	DPoP        bool          `json:"dpop"`
	Storage     string        `json:"storage"`
	Claims      rawjson.Value `json:"claims,omitempty"`
	Problems    []string      `json:"problems,omitempty"`
}

// Status describes the stored sign-in, if there is one. It sends nothing.
func (a *Authorizer) Status() (Status, bool, error) {
	c, err := a.find()
	if err != nil || c == nil {
		return Status{}, false, err
	}
	status := Status{
		Resource: c.Resource, Issuer: c.Issuer, ClientID: c.Client.ID, Grant: c.Grant, Scopes: c.Scopes,
		Expires: c.Expires.Round(time.Second), Refreshable: c.renewable(a.config.Settings), DPoP: c.TokenType == typeDPoP,
		Storage: a.config.Vault.Where(c.Key), Claims: Claims(c.AccessToken),
	}
	note := func(problem string) { status.Problems = append(status.Problems, clip(problem)) }
	audience := status.Claims.Get("aud")
	if audience.Exists() && !slices.ContainsFunc(audience.Array(), func(one gjson.Result) bool { return covers(one.Str, a.server) }) {
		note("the token's audience is " + audience.Raw + ", which is not this server")
	}
	switch {
	case c.expired() && status.Refreshable:
		note("the token has expired; the next call renews it")
	case c.expired():
		note("the token has expired, and cannot be renewed")
	}
	if denied := missing(c.Asked, union(c.Scopes, []string{offlineAccess})); len(denied) > 0 {
		note("asked for but not granted: " + strings.Join(denied, " "))
	}
	if c.DPoPKey != "" && !status.DPoP {
		note("DPoP was asked for, but the issuer gave a bearer token")
	}
	return status, true, nil
}

// Token returns the access token, renewed if it is due.
func (a *Authorizer) Token(ctx context.Context) (secret.Value, error) {
	if err := a.turn.Acquire(ctx, 1); err != nil {
		return secret.Value{}, err
	}
	defer a.turn.Release(1)
	switch err := a.freshen(ctx); {
	case err != nil:
		return secret.Value{}, err
	case a.held == nil:
		return secret.Value{}, ErrNotSignedIn
	case a.held.expired():
		return secret.Value{}, cmp.Or(a.renewalErr, fmt.Errorf("%w: the token has expired", ErrNotSignedIn))
	}
	return secret.New(a.held.AccessToken), nil
}
