package client

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
)

// probe asks the server for its revisions with a request that has no effect.
// It returns nil for an older server.
func (c *Client) probe(ctx context.Context, l link) (*mcp.Server, *exchange.Exchange) {
	l.server.Protocol = mcp.Modern
	var ex *exchange.Exchange
	for range 2 { // a server may refuse a revision and yet name it
		ex = c.setup(ctx, &l, Request{Method: mcp.Discover})
		if !slices.Contains(Offered(ex), mcp.Modern) {
			break
		}
	}
	if ex.Failure != nil || silentOnRevision(ex) {
		return nil, ex
	}
	reply := rawjson.Value(ex.Response.Body)
	server := l.server
	switch code := reply.Get("error.code").Int(); {
	case reply.Get("result.supportedVersions").IsArray():
		server = Describe(server, rawjson.Value(reply.Get("result").Raw))
	case code == mcp.UnsupportedRevision:
		server.Supported = Offered(ex)
	case code == mcp.HeaderMismatch || code == mcp.MissingCapability:
		return &server, ex
	default:
		return nil, ex
	}
	server.Protocol = c.choose(server.Supported)
	return &server, ex
}

// meet keeps what the probe found out.
func (l *link) meet(server mcp.Server, probe *exchange.Exchange) {
	l.server = server
	if gjson.Get(probe.Response.Body, "result").Exists() {
		l.greeting = probe
	}
}

// silentOnRevision reports whether an answer came from in front of the server.
func silentOnRevision(ex *exchange.Exchange) bool {
	status := ex.Response.Status
	return status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusTooManyRequests ||
		status >= http.StatusMultipleChoices && status < http.StatusBadRequest
}

// Offered returns the revisions that a server named when it refused one.
func Offered(ex *exchange.Exchange) []string {
	refusal := gjson.Get(ex.Response.Body, "error")
	if refusal.Get("code").Int() != mcp.UnsupportedRevision {
		return nil
	}
	return texts(refusal.Get("data.supported"))
}

// choose returns the best revision in offered that the client may use, or "".
func (c *Client) choose(offered []string) string {
	if c.config.Protocol == "" {
		if slices.Contains(offered, c.config.Prefer) {
			offered = []string{c.config.Prefer}
		}
		return mcp.Newest(offered)
	}
	if slices.Contains(offered, c.config.Protocol) {
		return c.config.Protocol
	}
	return ""
}

// noCommonRevision marks ex as the end of the handshake, unless its own error says so.
func (c *Client) noCommonRevision(ex *exchange.Exchange, offered []string) *exchange.Exchange {
	if gjson.Get(ex.Response.Body, "error").Exists() {
		return ex
	}
	ours := "mcpdig speaks " + strings.Join(mcp.Revisions, ", ")
	if c.config.Protocol != "" {
		ours = "--protocol asks for " + c.config.Protocol
	}
	ex.Failure = &exchange.Failure{
		Code:    exchange.NoCommonRevision,
		Message: fmt.Sprintf("the server offers %.200q, and %s", c.config.Secrets.Shown(strings.Join(offered, ", ")), ours),
	}
	return ex
}

// Describe fills server in from the result of server/discover or of initialize.
func Describe(server mcp.Server, result rawjson.Value) mcp.Server {
	identity := result.Get("serverInfo")
	if !identity.Exists() {
		identity = result.Get("_meta." + gjson.Escape(mcp.MetaServerInfo))
	}
	server.Name, server.Title, server.Version = identity.Get("name").Str, identity.Get("title").Str, identity.Get("version").String()
	server.Supported = texts(result.Get("supportedVersions"))
	server.Instructions = result.Get("instructions").Str
	if capabilities := result.Get("capabilities").Raw; rawjson.Valid(capabilities) {
		server.Capabilities = rawjson.Value(capabilities)
	}
	return server
}

func texts(array gjson.Result) []string {
	var all []string
	for _, element := range array.Array() {
		all = append(all, element.String())
	}
	return all
}

// setup sends one message of the probe or the handshake.
func (c *Client) setup(ctx context.Context, l *link, r Request) *exchange.Exchange {
	ex := c.prepare(l, r)
	ex.Setup = true
	c.attempt(ctx, l, ex, r)
	return ex
}
