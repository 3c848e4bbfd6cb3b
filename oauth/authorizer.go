package oauth

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// A source is where the held token came from.
type source int

const (
	fromStore source = iota
	fromRenewal
	fromSignIn
)

// An Authorizer holds the sign-in to one server. It is safe for concurrent use.
type Authorizer struct {
	config    Config
	server    *url.URL
	lookup    lookupFunc
	web       func() *web
	heard     feedback
	announced atomic.Pointer[string]

	// turn guards all below. It is held throughout a sign-in, so that many
	// calls that meet one refusal cause one.
	turn   *semaphore.Weighted
	looked bool
	held   *credential
	source source
	// ours holds every Authorization header that was held.
	ours map[string]bool
	// renewalErr is why the held token could not be renewed.
	renewalErr               error
	authorizations, renewals int
	setback                  setback
}

// New returns an Authorizer for config.Server. It reads and sends nothing.
func New(config Config) *Authorizer {
	server, err := url.Parse(config.Server)
	if err != nil {
		server = &url.URL{} // no credential is for it, and no sign-in will begin
	}
	a := &Authorizer{config: config, server: server, lookup: net.DefaultResolver.LookupNetIP, turn: semaphore.NewWeighted(1), ours: map[string]bool{}}
	a.web = sync.OnceValue(func() *web { return a.newWeb(server) })
	s := config.Settings
	remember(config.Secrets, s.ClientSecret.Reveal(), s.PrivateKey.Reveal(), s.Assertion.Reveal())
	return a
}

func (a *Authorizer) newWeb(anchor *url.URL) *web {
	return &web{
		guard:   newGuard(anchor, cmp.Or(a.config.Transport, &http.Transport{}), a.lookup),
		timeout: cmp.Or(a.config.Timeout, defaultTimeout), secrets: a.config.Secrets, trace: a.config.Trace,
	}
}

// Authorize adds the token, if there is one, to a request for the server, and
// renews it first if it is due. If that fails the request goes without, so that
// its refusal leads on. Somebody else's Authorization header is left alone.
func (a *Authorizer) Authorize(ctx context.Context, method, address string, header http.Header) error {
	if err := a.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer a.turn.Release(1)
	if a.foreign(header) {
		return nil
	}
	header.Del("Authorization") // from before a redirect
	header.Del(headerProof)
	target, err := url.Parse(address)
	if err != nil || !sameOrigin(target, a.server) || !secure(address) {
		return err
	}
	if err := a.freshen(ctx); err != nil {
		return err
	}
	c := a.usable()
	if c == nil || !a.withinResource(target) {
		return nil
	}
	if c.TokenType == typeDPoP {
		proof, err := dpopProof(c.DPoPKey, method, target, a.heard.currentNonce(), c.AccessToken)
		if err != nil {
			return err
		}
		header.Set(headerProof, proof)
	}
	header.Set("Authorization", c.authorization())
	return nil
}

// Announce lets the token go to the endpoint that the server's own HTTP+SSE
// stream has named, which is often a sibling of the stream.
func (a *Authorizer) Announce(endpoint string) { a.announced.Store(&endpoint) }

// withinResource reports whether target is the server, or a part of the resource that it belongs to.
func (a *Authorizer) withinResource(target *url.URL) bool {
	if announced := a.announced.Load(); announced != nil && *announced == target.String() {
		return sameOrigin(target, a.server)
	}
	return covers(bare(a.server), target) || a.held != nil && covers(a.held.Resource, target)
}

func (a *Authorizer) foreign(header http.Header) bool {
	sent := header.Get("Authorization")
	return sent != "" && !a.ours[sent]
}

// freshen looks for a stored credential once, and renews it when it is due.
func (a *Authorizer) freshen(ctx context.Context) error {
	if !a.looked {
		if err := a.look(); err != nil {
			return err
		}
	}
	if a.held != nil && a.held.due() && a.held.renewable(a.config.Settings) && a.renewalErr == nil {
		return a.tryRenewal(ctx)
	}
	return nil
}

// tryRenewal keeps a failed step in renewalErr, and returns any other error.
func (a *Authorizer) tryRenewal(ctx context.Context) error {
	err := a.renew(ctx)
	if _, failed := errors.AsType[*Error](err); failed {
		a.renewalErr, err = err, nil
	}
	if errors.Is(err, ErrNotSignedIn) {
		return nil
	}
	return err
}

func (a *Authorizer) look() error {
	c, err := a.find()
	if err == nil {
		a.hold(c, fromStore)
	}
	return err
}

func (a *Authorizer) hold(c *credential, from source) {
	a.looked, a.held, a.source, a.renewalErr = true, c, from, nil
	if c != nil {
		a.ours[c.authorization()] = true
	}
}

// usable returns the credential that a request would carry now, or nil.
func (a *Authorizer) usable() *credential {
	if a.held == nil || a.renewalErr != nil && a.held.expired() {
		return nil
	}
	return a.held
}
