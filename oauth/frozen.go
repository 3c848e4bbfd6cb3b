package oauth

import (
	"errors"
	"slices"
)

var errFrozen = errors.New("the token is not renewed here")

// Frozen returns an Authorizer whose Authorize presents the token as it now
// is, if there is one. It is for requests that nobody asked for and that may be
// cut off: it neither renews, which could lose a rotated refresh token, nor
// opens the keyring. It reports false if there is a sign-in that needs either.
func (a *Authorizer) Frozen() (*Authorizer, bool) {
	if !a.turn.TryAcquire(1) {
		return nil, false
	}
	defer a.turn.Release(1)
	if !a.looked {
		if keys, err := a.keys(); err != nil || slices.ContainsFunc(keys, a.config.Vault.InKeyring) || a.look() != nil {
			return nil, false
		}
	}
	frozen := New(a.config)
	frozen.hold(a.held, fromStore)
	frozen.announced.Store(a.announced.Load())
	frozen.renewalErr = errFrozen
	return frozen, a.held == nil || !a.held.expired()
}
