package client

import (
	"context"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
	"mcpdig/internal/wire"
)

// A Request is something to send. The client adds the id, _meta and headers.
type Request struct {
	Method string
	Params rawjson.Value
	// Mirrors names the arguments of a tool call that go in headers too.
	Mirrors []schema.Mirror
	// Raw, if set, goes out byte for byte in place of Method and Params.
	Raw *string
	// Ask answers what a 2025 server asks meanwhile. If it is nil, nobody can.
	Ask Asker
	// Leaving, if set, sees the request just before it goes out.
	Leaving func(exchange.Exchange)
}

// An Asker returns the result for a server's request, "" to refuse it, or an
// error if there is no answer to be had.
type Asker func(ctx context.Context, method string, params rawjson.Value) (rawjson.Value, error)

// The capabilities that a user can declare.
const (
	Elicitation     = "elicitation"
	FormElicitation = "elicitation.form"
	URLElicitation  = "elicitation.url"
	Sampling        = "sampling"
	Roots           = "roots"
	Tasks           = "tasks"
)

// Capabilities lists all that can be declared.
var Capabilities = []string{Elicitation, FormElicitation, URLElicitation, Sampling, Roots, Tasks}

// DefaultCapabilities lists those that are declared unless the user names others.
var DefaultCapabilities = []string{Elicitation, Tasks}

func (c *Client) capabilities(revision string) rawjson.Value {
	declared := func(names ...string) rawjson.Value {
		if slices.ContainsFunc(names, func(name string) bool { return slices.Contains(c.config.Capabilities, name) }) {
			return "{}"
		}
		return ""
	}
	elicitation := declared(Elicitation, FormElicitation, URLElicitation)
	if elicitation != "" && revision >= mcp.Legacy { // earlier revisions know no modes
		elicitation = elicitation.With("form", declared(Elicitation, FormElicitation)).With("url", declared(Elicitation, URLElicitation))
	}
	var extensions rawjson.Value
	if tasks := declared(Tasks); tasks != "" && mcp.IsModern(revision) { // before, each call asks for its own task
		extensions = extensions.With(mcp.TasksExtension, tasks)
	}
	return rawjson.Object(
		rawjson.Member{Key: "elicitation", Value: elicitation},
		rawjson.Member{Key: "sampling", Value: declared(Sampling)},
		rawjson.Member{Key: "roots", Value: declared(Roots)},
		rawjson.Member{Key: "extensions", Value: extensions},
	)
}

// prepare returns the exchange that sending r on l would begin with.
func (c *Client) prepare(l *link, r Request) *exchange.Exchange {
	var message wire.Message
	if r.Raw != nil {
		message = wire.ReadMessage(*r.Raw)
		if !rawjson.Valid(*r.Raw) {
			message.ID = "" // the server cannot read it either
		}
	} else {
		message = c.compose(l.server.Protocol, r)
	}
	ex := &exchange.Exchange{Protocol: l.server.Protocol, Request: exchange.Request{
		Method: message.Method, Name: subject(message), ID: message.ID, URL: l.url, Body: message.Text,
	}}
	if l.url == "" {
		return ex
	}
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if mcp.IsModern(l.server.Protocol) {
		mirror(header, message, r.Mirrors)
	}
	c.address(l, ex, header)
	return ex
}

// bodiless returns the exchange for a GET or a DELETE.
func (c *Client) bodiless(l *link) *exchange.Exchange {
	ex := &exchange.Exchange{Setup: true, Protocol: l.server.Protocol, Request: exchange.Request{URL: l.url}}
	c.address(l, ex, http.Header{})
	return ex
}

// address completes header with what every HTTP request on l carries.
func (c *Client) address(l *link, ex *exchange.Exchange, header http.Header) {
	header.Set("User-Agent", "mcpdig/"+c.config.Version)
	header.Set(mcp.HeaderRequestID, newRequestID())
	if l.server.Protocol != "" && ex.Request.Method != mcp.Initialize {
		header.Set(mcp.HeaderRevision, l.server.Protocol)
	}
	if l.session != "" {
		header.Set(mcp.HeaderSession, l.session)
	}
	for name, values := range c.config.Header {
		if header[name] = values; slices.Equal(values, []string{""}) {
			header.Del(name)
		}
	}
	ex.Request.Header = header
}

func (c *Client) compose(revision string, r Request) wire.Message {
	params := r.Params
	var id rawjson.Value
	if !strings.HasPrefix(r.Method, "notifications/") {
		id = c.nextID()
		if meta := c.meta(revision, r, id); meta != "{}" {
			params = params.With("_meta", meta)
		}
	}
	body := rawjson.Object(
		rawjson.Member{Key: "jsonrpc", Value: `"2.0"`},
		rawjson.Member{Key: "id", Value: id},
		rawjson.Member{Key: "method", Value: rawjson.Quote(r.Method)},
		rawjson.Member{Key: "params", Value: params},
	)
	return wire.Message{Text: wire.OneLine(string(body)), ID: string(id), Method: r.Method, Params: params}
}

// meta returns a request's _meta. What the user put there wins.
func (c *Client) meta(revision string, r Request, id rawjson.Value) rawjson.Value {
	var members []rawjson.Member
	add := func(key string, value rawjson.Value) {
		members = append(members, rawjson.Member{Key: key, Value: value})
	}
	if doesWork(r.Method) {
		add("progressToken", id)
	}
	if mcp.IsModern(revision) {
		add(mcp.MetaRevision, rawjson.Quote(revision))
		add(mcp.MetaClientInfo, c.info)
		add(mcp.MetaCapabilities, c.modernCapabilities)
		if c.config.LogLevel != "" {
			add(mcp.MetaLogLevel, rawjson.Quote(c.config.LogLevel))
		}
	}
	meta := rawjson.Object(members...)
	for _, own := range rawjson.Value(r.Params.Get("_meta").Raw).Members() {
		meta = meta.With(own.Key, own.Value)
	}
	return meta
}

// doesWork reports whether a method runs the server's own code, which may
// report progress or ask something.
func doesWork(method string) bool {
	return method == mcp.CallTool || method == mcp.ReadResource || method == mcp.GetPrompt
}

// subject returns the tool, prompt, resource or task that a request is about.
func subject(m wire.Message) string {
	switch m.Method {
	case mcp.CallTool, mcp.GetPrompt:
		return m.Params.Get("name").Str
	case mcp.ReadResource:
		return m.Params.Get("uri").Str
	}
	if mcp.AboutTask(m.Method) {
		return m.Params.Get("taskId").Str
	}
	return ""
}

// mirror copies into header what a gateway may route by.
func mirror(header http.Header, m wire.Message, mirrors []schema.Mirror) {
	if m.Method != "" {
		header.Set(mcp.HeaderMethod, headerValue(m.Method))
	}
	if name := subject(m); name != "" {
		header.Set(mcp.HeaderName, headerValue(name))
	}
	for _, mirrored := range mirrors {
		if value, ok := mirrored.Value(rawjson.Value(m.Params.Get("arguments").Raw)); ok {
			header.Set(mcp.HeaderParamPrefix+mirrored.Header, headerValue(value))
		}
	}
}

// headerValue encodes text that a header could not carry unchanged.
func headerValue(text string) string {
	const prefix, suffix = "=?base64?", "?="
	plain := text == strings.TrimSpace(text) && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	if looksEncoded := strings.HasPrefix(text, prefix) && strings.HasSuffix(text, suffix); plain && !looksEncoded {
		return text
	}
	return prefix + base64.StdEncoding.EncodeToString([]byte(text)) + suffix
}

// Preview returns r as it would go out now.
func (c *Client) Preview(ctx context.Context, r Request) *exchange.Exchange {
	l, failed := c.linkFor(ctx, r)
	if failed != nil {
		return failed
	}
	ex := c.prepare(l, r)
	if c.config.Credentials != nil {
		ex.Failure = c.config.Credentials.Sign(ctx, http.MethodPost, ex.Request)
		ex.Setup = ex.Failure != nil
	}
	return ex
}

// Do makes one attempt at r. If the client cannot connect, the exchange that it
// returns is the one that failed, marked Setup.
func (c *Client) Do(ctx context.Context, r Request) *exchange.Exchange {
	l, failed := c.linkFor(ctx, r)
	if failed != nil {
		return failed
	}
	ex := c.prepare(l, r)
	if _, listing := mcp.ListField[ex.Request.Method]; !listing {
		l.awaitListening(ctx)
	}
	c.attempt(ctx, l, ex, r)
	if ex.Request.Method == mcp.Initialize {
		c.adopt(l, ex.Response.Header.Get(mcp.HeaderSession))
	}
	if ex.Response.Status == http.StatusNotFound && l.session != "" {
		c.expire(l)
	}
	return ex
}
