package client

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/wire"
)

// initialize opens a 2025 or 2024 session on l. If that fails, the link is nil.
func (c *Client) initialize(ctx context.Context, l link, revision string, shared *sharedStream) (*link, *exchange.Exchange) {
	l.server.Protocol = cmp.Or(revision, mcp.Legacy)
	if revision == "" && slices.Contains(mcp.Revisions[1:], c.config.Prefer) {
		l.server.Protocol = c.config.Prefer
	}
	shared.link.Store(new(l))
	ex := c.setup(ctx, new(l), Request{Method: mcp.Initialize, Params: rawjson.Object(
		rawjson.Member{Key: "protocolVersion", Value: rawjson.Quote(l.server.Protocol)},
		rawjson.Member{Key: "capabilities", Value: c.capabilities(l.server.Protocol)},
		rawjson.Member{Key: "clientInfo", Value: c.info},
	)})
	result := gjson.Get(ex.Response.Body, "result")
	if ex.Failure != nil || ex.Response.Status >= http.StatusMultipleChoices || !result.IsObject() {
		ex.Protocol = "" // the server agreed to none
		return nil, ex
	}
	if l.server.Transport == HTTP {
		l.session = ex.Response.Header.Get(mcp.HeaderSession)
	}
	agreed := []string{result.Get("protocolVersion").Str}
	if l.server.Protocol = c.choose(agreed); l.server.Protocol == "" {
		if l.session != "" {
			c.closeLink(&l)
		}
		return nil, c.noCommonRevision(ex, agreed)
	}
	l.server, l.greeting = Describe(l.server, rawjson.Value(result.Raw)), ex
	return &l, ex
}

// begin tells the server that the session is ready for use.
func (c *Client) begin(ctx context.Context, l *link, shared *sharedStream) (*link, *exchange.Exchange) {
	if l.server.Transport == HTTP {
		c.listen(l, shared)
	}
	shared.link.Store(l)
	ex := c.setup(ctx, l, Request{Method: mcp.Initialized})
	if ex.Failure != nil || ex.Response.Status >= http.StatusMultipleChoices {
		c.closeLink(l)
		return nil, ex
	}
	if c.config.LogLevel != "" && l.server.Capabilities.Get("logging").Exists() {
		// A server that will not log can still be called.
		c.setup(ctx, l, Request{Method: mcp.SetLogLevel, Params: rawjson.Value("").With("level", rawjson.Quote(c.config.LogLevel))})
	}
	return l, nil
}

// linkFor connects for r. A handshake of the user's own must be the first, so
// it gets a line that has had none.
func (c *Client) linkFor(ctx context.Context, r Request) (*link, *exchange.Exchange) {
	message := wire.Message{Method: r.Method, Params: r.Params}
	if r.Raw != nil {
		message = wire.ReadMessage(*r.Raw)
	}
	if message.Method != mcp.Initialize {
		return c.connected(ctx)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.link != nil {
		return c.link, nil
	}
	l, failed := c.dial(ctx, cmp.Or(c.config.Transport, HTTP), &sharedStream{client: c})
	if failed != nil {
		return nil, failed
	}
	l.server.Protocol = cmp.Or(c.config.Protocol, mcp.Legacy)
	if asked := message.Params.Get("protocolVersion").Str; slices.Contains(mcp.Revisions, asked) {
		l.server.Protocol = asked
	}
	c.link = &l
	return c.link, nil
}

// dial opens a line on which nothing has been said.
func (c *Client) dial(ctx context.Context, transport string, shared *sharedStream) (link, *exchange.Exchange) {
	if c.url == "" {
		stdio, failure := wire.StartStdio(c.config.Command, c.http.Options, shared)
		if failure != nil {
			return link{}, &exchange.Exchange{Setup: true, Failure: failure}
		}
		return link{Transport: stdio, server: mcp.Server{Transport: Stdio}}, nil
	}
	l := link{Transport: c.http, url: c.url, server: mcp.Server{Transport: transport}}
	if transport == HTTP {
		return l, nil
	}
	ctx, dog := startWatchdog(ctx, c.config.Timeout, c.config.MaxTime)
	defer dog.stop()
	ex := c.bodiless(&l)
	old := wire.OpenOldSSE(ctx, c.http, ex, shared)
	if old == nil {
		return link{}, ex
	}
	l.Transport, l.url = old, old.Endpoint
	return l, nil
}
