package oauth

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"mcpdig/internal/exchange"
)

const (
	maxAuthorizations = 3
	// maxRenewals bounds the refreshes that refusals cause. Those that expiry causes are free.
	maxRenewals = 10
	// setbackLife is how long a sign-in that failed or was declined is not tried again.
	setbackLife = 30 * time.Second
)

// A setback is the last sign-in that did not happen. Its err is nil if it was declined.
type setback struct {
	at  time.Time
	err error
}

func (s setback) recent() bool { return time.Since(s.at) < setbackLife }

// Answer mends the cause of a 401 or 403 if it can and may, and reports whether
// the request is worth sending again.
func (a *Authorizer) Answer(ctx context.Context, refused exchange.Exchange) (again bool, err error) {
	c := readChallenge(refused.Response.Header)
	target, err := url.Parse(cmp.Or(refused.Request.URL, a.config.Server))
	if err != nil || !sameOrigin(target, a.server) || !c.wantsOAuth() {
		return false, err
	}
	if c.code == wantsNonce {
		return a.heard.meetDemand(refused), nil
	}
	stepUp := c.wantsScopes(refused.Response.Status)
	if !stepUp && refused.Response.Status != http.StatusUnauthorized {
		return false, nil
	}
	if err := a.turn.Acquire(ctx, 1); err != nil {
		return false, err
	}
	defer a.turn.Release(1)
	if a.foreign(refused.Request.Header) {
		return false, nil
	}
	if a.held == nil { // there may have been a login since
		if err := a.look(); err != nil {
			return false, err
		}
	}
	if a.held != nil && !a.withinResource(target) {
		return false, nil // a redirect led to another resource, which gets no token of this one
	}
	if now := a.usable(); now != nil && secure(a.config.Server) && now.authorization() != refused.Request.Header.Get("Authorization") {
		return true, nil // another call has mended it
	}
	if stepUp && a.held != nil && !a.mayGain(c.scopes) {
		return false, nil
	}
	return a.mend(ctx, wish{challenge: c, grant: cmp.Or(a.config.Settings.Grant, GrantCode), stepUp: stepUp})
}

// mayGain reports whether asking for scopes could give a better token than the held one.
func (a *Authorizer) mayGain(scopes []string) bool {
	lacking := missing(scopes, a.held.Scopes)
	if a.source == fromSignIn {
		lacking = missing(lacking, a.held.Asked)
	}
	return len(lacking) > 0
}

// mend tries what is stored, then a refresh, then a sign-in.
func (a *Authorizer) mend(ctx context.Context, w wish) (again bool, err error) {
	// With nothing stored only a sign-in can help, and nothing is sent until it may begin.
	cleared := a.held == nil
	if cleared {
		if ok, err := a.maySignIn(ctx, w); !ok {
			return false, err
		}
	}
	if w.site, err = a.discover(ctx, w.challenge); err != nil {
		return false, a.failed(ctx, err)
	}
	stored, err := a.load(w.key())
	if err != nil {
		return false, err
	}
	s := a.config.Settings
	if stored != nil && stored.fits(s) && !a.ours[stored.authorization()] {
		a.hold(stored, fromStore)
		return true, nil
	}
	if a.held != nil && a.held.Key == w.key() && !w.stepUp {
		if settled, again, err := a.mendToken(ctx, w); settled {
			return again, err
		}
	}
	if stored != nil && stored.sameIdentity(s) {
		w.previous, w.kept = stored, stored.Asked
		if !cleared && s.Grant == "" && (needsPerson(stored.Grant) || stored.repeatable(s)) {
			w.grant = stored.Grant
		}
	}
	if !cleared {
		if ok, err := a.maySignIn(ctx, w); !ok {
			return false, cmp.Or(err, a.whyNoRenewal(w))
		}
	}
	a.authorizations++
	if err := a.signIn(ctx, w); err != nil {
		return false, a.failed(ctx, err)
	}
	return true, nil
}

// whyNoRenewal returns the failed refresh that is behind a 401, if there was one.
func (a *Authorizer) whyNoRenewal(w wish) error {
	step, ok := errors.AsType[*Error](a.renewalErr)
	if !ok || w.stepUp {
		return nil
	}
	advised := *step
	advised.Hint = "The stored sign-in could not be renewed. Sign in again with `mcpdig login SERVER`."
	return &advised
}

// failed spares the next refusal a sign-in that would end the same way.
func (a *Authorizer) failed(ctx context.Context, err error) error {
	if ctx.Err() == nil {
		a.setback = setback{time.Now(), err}
	}
	return err
}

// mendToken deals with a refused token of the right issuer. Unless it settles
// the matter, a sign-in is next.
func (a *Authorizer) mendToken(ctx context.Context, w wish) (settled, again bool, err error) {
	if a.source != fromStore && !a.heard.hasAccepted(a.held) && !a.held.expired() {
		// The token is new, and another made in the same way would fare no better.
		return a.source == fromSignIn && !a.mayGain(w.challenge.scopes), false, nil
	}
	if a.renewalErr == nil && a.held.RefreshToken != "" && a.renewals < maxRenewals {
		a.renewals++
		if err := a.tryRenewal(ctx); err != nil {
			return true, false, err
		}
		if a.renewalErr == nil && a.source == fromRenewal {
			return true, true, nil
		}
	}
	if err := a.renewalErr; err != nil && passing(err) {
		a.renewalErr = nil // the next request tries again
		return true, false, err
	}
	return false, false, nil
}

func (a *Authorizer) maySignIn(ctx context.Context, w wish) (bool, error) {
	switch {
	case a.setback.recent():
		return false, a.setback.err
	case a.authorizations >= maxAuthorizations:
		return false, nil
	case needsPerson(w.grant) && !a.config.Person.Consent(ctx, a.reason(w)):
		a.setback = setback{at: time.Now()}
		return false, nil
	}
	return true, nil
}

// reason tells the person why a sign-in is needed.
func (a *Authorizer) reason(w wish) string {
	switch host := a.server.Host; {
	case w.stepUp:
		return host + " needs the scope " + clip(strings.Join(w.challenge.scopes, " "))
	case a.held == nil:
		return host + " needs you to sign in"
	case !sameIssuer(a.held.Issuer, w.issuer.Issuer):
		return host + " has moved its sign-in to " + clip(w.issuer.Issuer)
	default:
		return host + " no longer accepts your sign-in"
	}
}
