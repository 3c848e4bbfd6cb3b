package client

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"mcpdig/internal/exchange"
	"mcpdig/internal/wire"
)

// listenWait is how long a call waits for the GET stream to open. Some servers
// ask their questions there, and drop them if nobody listens; others hold back
// the headers until they have something to say.
const listenWait = 500 * time.Millisecond

// A getStream is where a 2025 server speaks unasked. A session has one, for its
// calls and its subscriptions alike, since servers refuse a second.
type getStream struct {
	ctx    context.Context
	stop   func()
	shared *sharedStream

	mu   sync.Mutex
	span *streamSpan
	// proven is set once the server has served the stream.
	proven bool
}

// A streamSpan is a stretch of the stream in which no event was lost.
type streamSpan struct {
	started       time.Time
	opened, ended chan struct{}
	// ex says why the span ended.
	ex *exchange.Exchange
}

func newSpan() *streamSpan {
	return &streamSpan{started: time.Now(), opened: make(chan struct{}), ended: make(chan struct{})}
}

func (c *Client) listen(l *link, shared *sharedStream) {
	ctx, stop := context.WithCancel(context.Background())
	l.stream = &getStream{ctx: ctx, stop: stop, shared: shared}
	l.stream.open(c, l)
}

func (l *link) stopListening() {
	if l.stream != nil {
		l.stream.stop()
	}
}

// awaitListening returns once a 2025 server can ask on its own stream, or never will.
func (l *link) awaitListening(ctx context.Context) {
	if l.stream != nil {
		l.stream.current().await(ctx, listenWait)
	}
}

func (g *getStream) current() *streamSpan {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.span
}

// open starts the stream unless it is running.
func (g *getStream) open(c *Client, l *link) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.span != nil && !g.span.over() {
		return
	}
	ex := c.bodiless(l)
	// An id that the server itself has refused is not offered again.
	if g.span != nil && g.span.ex.Response.Status == 0 {
		if id := g.span.ex.Request.Header.Get(wire.HeaderLastEvent); id != "" {
			ex.Request.Header.Set(wire.HeaderLastEvent, id)
		}
	}
	g.span = newSpan()
	go func() {
		c.http.Listen(g.ctx, ex, g.shared, func() { g.opened(l, ex) })
		g.ended(ex)
	}()
}

// opened starts a new span if the stream was opened again and not resumed.
func (g *getStream) opened(l *link, ex *exchange.Exchange) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.proven = true
	if closed(g.span.opened) {
		if ex.Request.Header.Get(wire.HeaderLastEvent) != "" {
			return
		}
		g.span.end(l.ending(&exchange.Failure{Code: exchange.ConnectionLost, Message: "the server closed the stream"}))
		g.span = newSpan()
	}
	close(g.span.opened)
}

func (g *getStream) ended(ex *exchange.Exchange) {
	g.mu.Lock()
	defer g.mu.Unlock()
	status := ex.Response.Status
	if !g.proven && ex.Failure == nil && !silentOnRevision(ex) && status < http.StatusInternalServerError {
		ex.Failure = nothingToHear(fmt.Sprintf("the server has no stream for notifications: it answered the GET with HTTP %d and no events", status))
	}
	g.span.end(ex)
}

func (s *streamSpan) end(ex *exchange.Exchange) {
	s.ex = ex
	close(s.ended)
}

func (s *streamSpan) over() bool { return closed(s.ended) }

// broken reports whether the stream has ended, on a server that may have one.
func (s *streamSpan) broken() bool {
	return s.over() && (s.ex.Failure == nil || s.ex.Failure.Code != NothingToHear)
}

// awaitOpen reports false if the stream was refused. One whose headers are held back counts as open.
func (s *streamSpan) awaitOpen(ctx context.Context) bool {
	s.await(ctx, probeWait)
	return closed(s.opened) || !s.over()
}

func (s *streamSpan) await(ctx context.Context, patience time.Duration) {
	select {
	case <-s.opened:
	case <-s.ended:
	case <-ctx.Done():
	case <-time.After(time.Until(s.started.Add(patience))):
	}
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
