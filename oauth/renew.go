package oauth

import (
	"cmp"
	"context"
	"net/url"
	"time"
)

// grace is how long a refresh may go on after an interrupt. The issuer may have
// retired the old refresh token already, so the new one must be saved.
const grace = 5 * time.Second

// renew replaces the held token, unless another process just did.
func (a *Authorizer) renew(ctx context.Context) error {
	unlock, err := a.config.Vault.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	s := a.config.Settings
	c, err := a.load(a.held.Key)
	switch {
	case err != nil:
		return err
	case c == nil || !c.fits(s): // signed out, or in as another, meanwhile
		a.hold(nil, fromStore)
		return ErrNotSignedIn
	case !c.Obtained.Equal(a.held.Obtained) && !c.due():
		a.hold(c, fromRenewal)
		return nil
	case !c.renewable(s):
		a.hold(c, fromStore)
		return ErrNotSignedIn
	}
	c.Client = c.Client.withFlags(s)
	if c.RefreshToken != "" {
		err = a.refresh(ctx, c)
	}
	if c.RefreshToken == "" && c.repeatable(s) {
		err = a.grantUnattended(ctx, c)
	}
	switch {
	case err == nil:
		a.hold(c, fromRenewal)
		return a.save(c)
	case c.RefreshToken == "" && a.held.RefreshToken != "":
		a.hold(c, fromStore)
		return cmp.Or(a.save(c), err)
	}
	return err
}

// refresh drops a refresh token that the issuer declares dead.
func (a *Authorizer) refresh(ctx context.Context, c *credential) error {
	// An issuer that rotates tokens takes the old one away, so the new one must have a place.
	if err := cmp.Or(a.config.Vault.CheckRoom(), ctx.Err()); err != nil {
		return err
	}
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	defer stop()
	err := c.obtain(lasting, a.web(), stepRefresh, url.Values{"grant_type": {refreshGrant}, "refresh_token": {c.RefreshToken}})
	if errorCode(err) == "invalid_grant" && !passing(err) {
		c.RefreshToken = ""
	}
	return err
}
