// Package client speaks MCP over a transport: it finds the server's revision,
// shakes hands where that needs it, and makes single attempts at a request.
// Whether to try again is never its decision.
package client

import (
	"context"
	"crypto/rand"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcpdig/internal/secret"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/wire"
)

// The transports, as users name them.
const (
	HTTP  = "http"
	SSE   = "sse"
	Stdio = "stdio"
)

// Config says how to reach a server and what to tell it.
type Config struct {
	// URL or Command is set.
	URL     string
	Command wire.Command
	// Header overrides the headers that the client would send; an empty value removes one.
	Header       http.Header
	RoundTripper http.RoundTripper
	Credentials  wire.Credentials

	// Transport and Protocol are detected when they are empty.
	Transport string
	Protocol  string
	// Prefer is the revision to speak if the server offers it.
	Prefer string
	// Memory, if set, spares the probe.
	Memory Memory

	// Version is mcpdig's own.
	Version      string
	Capabilities []string
	LogLevel     string

	// Timeout bounds silence, and MaxTime a whole request.
	Timeout time.Duration
	MaxTime time.Duration
	MaxSize int64

	Secrets *secret.Set
	Trace   wire.Tracer
	// Notify gets the notifications of the server, but for the logs and the
	// stream that a Subscription takes. It must not block.
	Notify func(method string, params rawjson.Value)
}

// A Client talks to one server. It is safe for concurrent use.
type Client struct {
	config Config
	http   *wire.HTTP
	// info and modernCapabilities go with every request since 2026-07-28.
	info, modernCapabilities rawjson.Value
	*line
}

// A line is what the clients of one connection share.
type line struct {
	lastID        atomic.Int64
	attempts      attempts
	subscriptions subscriptions

	// mu is held for the length of a handshake.
	mu   sync.Mutex
	url  string
	link *link
	// preferred is the revision to open with, or "" to probe.
	preferred string
	// recalled is set once a revision was taken from memory, and distrustful when none may be.
	recalled, distrustful bool
}

// A link is an open line to the server, in one revision.
type link struct {
	wire.Transport
	server  mcp.Server
	url     string
	session string
	// assumed is set while nothing but memory speaks for the revision.
	assumed bool
	// greeting is the exchange that server was read from, if any.
	greeting *exchange.Exchange
	// stream is nil but in a 2025 session over HTTP.
	stream *getStream
}

// New returns a client that has not yet touched the server.
func New(config Config) *Client {
	return newClient(config, &line{url: config.URL, preferred: config.Protocol})
}

// With returns a client on the same connection, whose requests follow config.
// The server, its revision and its session stay those of c.
func (c *Client) With(config Config) *Client { return newClient(config, c.line) }

func newClient(config Config, shared *line) *Client {
	if config.Trace == nil {
		config.Trace = wire.Quiet{}
	}
	if config.Notify == nil {
		config.Notify = func(string, rawjson.Value) {}
	}
	options := wire.Options{MaxSize: config.MaxSize, Trace: config.Trace, Secrets: config.Secrets}
	c := &Client{
		config: config, line: shared,
		http: &wire.HTTP{Options: options, RoundTripper: config.RoundTripper, Credentials: config.Credentials},
		info: rawjson.Value(`{"name":"mcpdig"}`).With("version", rawjson.Quote(config.Version)),
	}
	c.modernCapabilities = c.capabilities(mcp.Modern)
	return c
}

// Connect readies the client, and returns the exchange that failed if it cannot.
func (c *Client) Connect(ctx context.Context) *exchange.Exchange {
	_, failed := c.connected(ctx)
	return failed
}

func (c *Client) connected(ctx context.Context) (*link, *exchange.Exchange) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.link != nil && c.link.ended() {
		c.hangUp()
	}
	if c.link != nil {
		return c.link, nil
	}
	var failed *exchange.Exchange
	c.link, failed = c.open(ctx)
	return c.link, failed
}

func (l *link) ended() bool {
	shared, ok := l.Transport.(wire.Shared)
	return ok && closed(shared.Ended())
}

// transport carries c's requests on l. Over HTTP that is c's own, with its credentials.
func (c *Client) transport(l *link) wire.Transport {
	if l.server.Transport == HTTP {
		return c.http
	}
	return l.Transport
}

// Greeting returns what the server said of itself when the client connected,
// and the exchange in which it did. That is nil if it has not been asked.
func (c *Client) Greeting() (mcp.Server, *exchange.Exchange) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.link == nil {
		return mcp.Server{}, nil
	}
	return c.link.server, c.link.greeting
}

// Redirect moves the client to location, and reports false if that is on another origin.
func (c *Client) Redirect(from, location string) bool {
	to, ok := wire.Within(from, location)
	if !ok || location == "" {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.link == nil || c.link.server.Transport == HTTP {
		c.url = to
	}
	if c.link != nil {
		moved := *c.link
		moved.url, c.link = to, &moved
	}
	return true
}

// Renegotiate moves the client to a revision that the server offered, and
// reports false if there is none that it may use.
func (c *Client) Renegotiate(offered []string) bool {
	revision := c.choose(offered)
	if revision == "" {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.link != nil && c.link.server.Protocol != revision {
		c.hangUp()
	}
	c.preferred = revision
	return true
}

// Close ends the session, and the server too if it is our child.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hangUp()
}

func (c *Client) hangUp() {
	if c.link != nil {
		c.closeLink(c.link)
		c.link = nil
	}
}

// farewellWait bounds what is sent only out of courtesy, such as a cancellation.
const farewellWait = time.Second

func (c *Client) closeLink(l *link) {
	l.stopListening()
	if l.session != "" {
		c.http.Delete(c.bodiless(l))
	}
	l.Close()
}

// adopt takes on the session that a handshake of the user's own opened, so that it is closed too.
func (c *Client) adopt(l *link, session string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.link == l && l.session == "" && session != "" {
		adopted := *l
		adopted.session, c.link = session, &adopted
	}
}

// expire forgets a session that the server no longer knows, so that the next
// request opens a new one.
func (c *Client) expire(l *link) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.link != nil && c.link.session == l.session {
		l.stopListening()
		c.link = nil
	}
}

func (c *Client) nextID() rawjson.Value {
	return rawjson.Value(strconv.FormatInt(c.lastID.Add(1), 10))
}

// newRequestID names one HTTP request, for servers that echo or log the id they are given.
func newRequestID() string { return "dig-" + strings.ToLower(rand.Text()[:16]) }
