package client

import (
	"context"
	"net/http"
	"slices"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
)

// connectHTTP tries the newest way first: the probe, then initialize, then HTTP+SSE.
func (c *Client) connectHTTP(ctx context.Context) (*link, *exchange.Exchange) {
	if c.config.Transport == SSE {
		return c.connectOldSSE(ctx, nil)
	}
	shared := &sharedStream{client: c}
	l, _ := c.dial(ctx, HTTP, shared)
	l.server.Protocol = c.preferred
	if c.preferred == "" {
		server, ex := c.probe(ctx, l)
		switch {
		case server != nil && server.Protocol == "":
			return nil, c.noCommonRevision(ex, server.Supported)
		case server != nil:
			l.meet(*server, ex)
		case silentOnRevision(ex), ex.Failure != nil && ex.Failure.Code != exchange.ConnectionLost:
			ex.Protocol = ""
			return nil, ex
		}
	}
	if mcp.IsModern(l.server.Protocol) {
		return &l, nil
	}
	session, ex := c.initialize(ctx, l, l.server.Protocol, shared)
	if session != nil {
		return c.begin(ctx, session, shared)
	}
	if c.config.Transport == "" && noEndpoint(ex) && Offered(ex) == nil {
		return c.connectOldSSE(ctx, ex)
	}
	return nil, ex
}

// noEndpoint reports whether ex may have met a server of another era.
func noEndpoint(ex *exchange.Exchange) bool {
	return slices.Contains([]int{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}, ex.Response.Status)
}

// connectOldSSE tries the transport of 2024. If the server has no such stream
// either, refused is the failure worth showing.
func (c *Client) connectOldSSE(ctx context.Context, refused *exchange.Exchange) (*link, *exchange.Exchange) {
	shared := &sharedStream{client: c}
	dialCtx := ctx
	if refused != nil {
		// An old server names its endpoint at once; a newer one may open a stream and say nothing.
		var cancel func()
		dialCtx, cancel = context.WithTimeout(ctx, probeWait)
		defer cancel()
	}
	l, failed := c.dial(dialCtx, SSE, shared)
	if failed != nil {
		if refused != nil && ctx.Err() == nil && failed.Response.Status != http.StatusUnauthorized {
			return nil, refused
		}
		return nil, failed
	}
	return c.openSession(ctx, l, c.preferred, shared)
}

// openSession shakes hands on a line that is ours alone, and closes it if that fails.
func (c *Client) openSession(ctx context.Context, l link, revision string, shared *sharedStream) (*link, *exchange.Exchange) {
	if mcp.IsModern(revision) {
		l.server.Protocol = revision
		return &l, nil
	}
	session, ex := c.initialize(ctx, l, revision, shared)
	if session == nil {
		l.Close()
		return nil, ex
	}
	return c.begin(ctx, session, shared)
}
