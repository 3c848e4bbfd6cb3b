package client

import (
	"context"
	"slices"
	"time"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
)

// A Vigil spans the wait for a task. It holds the wait to MaxTime, and takes
// the questions that a 2025 server asks between one request and the next.
type Vigil struct{ attempt *attempt }

// Vigil begins a wait, which the context that it returns ends.
func (c *Client) Vigil(ctx context.Context, ask Asker) (context.Context, Vigil) {
	ctx, dog := startWatchdog(ctx, c.config.MaxTime, c.config.MaxTime)
	c.mu.Lock()
	defer c.mu.Unlock()
	a := &attempt{client: c, link: c.link, ask: ask, watchdog: dog, ctx: ctx}
	if a.link != nil && !mcp.IsModern(a.link.server.Protocol) {
		c.attempts.add(a)
	}
	return ctx, Vigil{a}
}

// Pause stops the clock while a person answers.
func (v Vigil) Pause() (resume func()) { return v.attempt.watchdog.pause() }

// Unanswered returns the questions that were cancelled so far.
func (v Vigil) Unanswered() []string {
	v.attempt.mu.Lock()
	defer v.attempt.mu.Unlock()
	return slices.Clone(v.attempt.seen.Unanswered)
}

// End ends the wait.
func (v Vigil) End() {
	v.attempt.client.attempts.remove(v.attempt)
	v.attempt.finish(new(exchange.Exchange))
}

// Leave is Close, but leaves the session open: many 2025 servers know a task
// only within the session that made it.
func (c *Client) Leave() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.link != nil {
		left := *c.link
		left.session, c.link = "", &left
	}
	c.hangUp()
}

// Rejoin takes up a session that an earlier command left, unless the client is connected.
func (c *Client) Rejoin(revision, session string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.link != nil || c.url == "" {
		return
	}
	c.lastID.Store(time.Now().UnixMilli()) // no id may come twice in a session
	c.link = &link{Transport: c.http, url: c.url, session: session, server: mcp.Server{Protocol: revision, Transport: HTTP}}
	shared := &sharedStream{client: c}
	c.listen(c.link, shared)
	shared.link.Store(c.link)
}
