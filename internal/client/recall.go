package client

import (
	"cmp"
	"context"

	"github.com/tidwall/gjson"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/wire"
)

// A Memory keeps what the probe found for later commands.
type Memory interface {
	Revision() (protocol, transport string)
	KeepRevision(protocol, transport string)
}

// remembers is false where the user, or the server, has chosen a revision.
func (c *Client) remembers() bool {
	return c.config.Memory != nil && c.preferred == "" && c.config.Prefer == ""
}

// recall returns the remembered revision, for the first connection only.
func (c *Client) recall() (protocol, transport string) {
	if !c.remembers() || c.distrustful {
		return "", ""
	}
	return c.config.Memory.Revision()
}

// open connects the way that worked last time, and probes if that does not.
func (c *Client) open(ctx context.Context) (*link, *exchange.Exchange) {
	protocol, transport := c.recall()
	switch {
	case protocol == "":
	case mcp.IsModern(protocol) && transport == HTTP:
		c.recalled = true
		return &link{Transport: c.http, url: c.url, server: mcp.Server{Protocol: protocol, Transport: HTTP}, assumed: true}, nil
	case mcp.IsModern(protocol):
		// Over stdio the probe is cheap, and an older server may never answer a call that skips its handshake.
	default:
		l, failed := c.shakeHands(ctx, transport)
		if failed == nil || ctx.Err() != nil || silentOnRevision(failed) {
			return l, failed
		}
		if c.config.Memory.KeepRevision("", ""); failed.Failure != nil && failed.Response.Status == 0 {
			return nil, failed
		}
	}
	l, failed := c.detect(ctx)
	if failed == nil && c.remembers() && (!mcp.IsModern(protocol) || l.server.Protocol != protocol) {
		c.config.Memory.KeepRevision(l.server.Protocol, l.server.Transport)
	}
	return l, failed
}

func (c *Client) detect(ctx context.Context) (*link, *exchange.Exchange) {
	if c.url == "" {
		return c.connectStdio(ctx)
	}
	return c.connectHTTP(ctx)
}

// shakeHands opens an older session with no probe. That has no effect, so it is safe to be wrong.
func (c *Client) shakeHands(ctx context.Context, transport string) (*link, *exchange.Exchange) {
	shared := &sharedStream{client: c}
	l, failed := c.dial(ctx, transport, shared)
	if failed != nil {
		return nil, failed
	}
	return c.openSession(ctx, l, "", shared)
}

// Distrust makes the client probe, whatever it remembers, unless it is connected already.
func (c *Client) Distrust() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.distrustful = true
}

// Recheck is for an exchange whose answer a 2026 server need not have given. If
// it went out in a remembered revision that has become wrong, Recheck moves the
// client to the server's present one, and returns that.
func (c *Client) Recheck(ctx context.Context, doubtful *exchange.Exchange) (present string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.recalled || doubtful.Setup || !doubtful.Sent || silentOnRevision(doubtful) {
		return ""
	}
	if c.link != nil && c.link.assumed {
		c.config.Memory.KeepRevision("", "")
		if doubtful.Failure != nil {
			return "" // a server that does not answer is not waited for twice
		}
		c.distrustful = true
		if l, failed := c.open(ctx); failed == nil {
			c.link = l
		}
	}
	if c.link == nil || c.link.server.Protocol == doubtful.Protocol {
		return ""
	}
	return c.link.server.Protocol
}

// Ahead sends a request that has no effect beside the probe, as if the server
// were of 2026. Once the client has connected, answer returns the exchange if
// that was so and asking again would not help, or else nil. Ahead returns nil if there
// will be no probe, or if a trace would show the two mixed up.
func (c *Client) Ahead(ctx context.Context, r Request) (answer func() *exchange.Exchange) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if remembered, _ := c.recall(); c.link != nil || c.url == "" || cmp.Or(c.preferred, remembered) != "" ||
		c.config.Transport == SSE || c.config.Trace != (wire.Quiet{}) {
		return nil
	}
	l := &link{Transport: c.http, url: c.url, server: mcp.Server{Protocol: mcp.Modern, Transport: HTTP}}
	ex, done := c.prepare(l, r), make(chan struct{})
	ctx, abandon := context.WithCancel(ctx)
	go func() {
		defer close(done)
		defer abandon()
		c.attempt(ctx, l, ex, r)
	}()
	return func() *exchange.Exchange {
		if server, _ := c.Greeting(); server.Protocol != mcp.Modern {
			abandon()
			return nil
		}
		if <-done; ex.Failure != nil && ex.Failure.Code == exchange.Timeout || ex.Failure == nil && gjson.Get(ex.Response.Body, "result").Exists() {
			return ex
		}
		return nil
	}
}
