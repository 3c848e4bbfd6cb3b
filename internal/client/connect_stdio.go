package client

import (
	"context"
	"time"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
)

const (
	// probeWait is how long a server may be silent before the older way is tried too.
	probeWait = 3 * time.Second
	// overtakeWait lets a probe's answer catch up with that of initialize, which
	// a server that was slow to start handles at the same moment.
	overtakeWait = 50 * time.Millisecond
)

type probed struct {
	server *mcp.Server
	ex     *exchange.Exchange
}

func (c *Client) connectStdio(ctx context.Context) (*link, *exchange.Exchange) {
	if c.preferred != "" {
		return c.startWith(ctx, c.preferred)
	}
	shared := &sharedStream{client: c}
	l, failed := c.dial(ctx, Stdio, shared)
	if failed != nil {
		return nil, failed
	}
	probeCtx, abandon := context.WithCancel(ctx)
	defer abandon()
	answered := make(chan probed, 1)
	go func() {
		server, ex := c.probe(probeCtx, l)
		answered <- probed{server, ex}
	}()
	select {
	case p := <-answered:
		return c.afterProbe(ctx, l, p, shared)
	case <-time.After(min(probeWait, c.config.Timeout)):
		return c.afterSilence(ctx, l, answered, shared)
	}
}

// startWith starts the server and speaks revision to it, with no probe.
func (c *Client) startWith(ctx context.Context, revision string) (*link, *exchange.Exchange) {
	shared := &sharedStream{client: c}
	l, failed := c.dial(ctx, Stdio, shared)
	if failed != nil {
		return nil, failed
	}
	return c.openSession(ctx, l, revision, shared)
}

func (c *Client) afterProbe(ctx context.Context, l link, p probed, shared *sharedStream) (*link, *exchange.Exchange) {
	switch {
	case p.server != nil && p.server.Protocol == "":
		l.Close()
		return nil, c.noCommonRevision(p.ex, p.server.Supported)
	case p.server != nil:
		l.meet(*p.server, p.ex)
	case p.ex.Failure != nil && p.ex.Failure.Code == exchange.ServerExited:
		l.Close()
		return c.startWith(ctx, mcp.Legacy)
	case p.ex.Failure != nil && p.ex.Failure.Code != exchange.Timeout:
		l.Close()
		p.ex.Protocol = ""
		return nil, p.ex
	}
	session, ex := c.openSession(ctx, l, l.server.Protocol, shared)
	if session == nil && ex.Failure != nil && ex.Failure.Code == exchange.ServerExited {
		return c.startWith(ctx, mcp.Legacy) // it answered the probe, and then died of it
	}
	return session, ex
}

// afterSilence sends initialize beside the probe. The server may be old and
// ignore what it does not know, or only slow to start.
func (c *Client) afterSilence(ctx context.Context, l link, answered <-chan probed, shared *sharedStream) (*link, *exchange.Exchange) {
	initCtx, abandon := context.WithCancel(ctx)
	defer abandon()
	var session *link
	var ex *exchange.Exchange
	initialized := make(chan struct{})
	go func() {
		defer close(initialized)
		session, ex = c.initialize(initCtx, l, mcp.Legacy, shared)
	}()
	var p probed
	select {
	case p = <-answered:
	case <-initialized:
		wait := overtakeWait
		if session == nil && ex.Failure == nil { // refused, as a 2026 server would
			wait = probeWait
		}
		select {
		case p = <-answered:
		case <-time.After(wait):
		}
	}
	if p.server != nil && mcp.IsModern(p.server.Protocol) {
		shared.link.Store(nil)
		modern := l
		modern.meet(*p.server, p.ex)
		return &modern, nil
	}
	<-initialized
	if session != nil {
		return c.begin(ctx, session, shared)
	}
	l.Close()
	if ex.Failure != nil && ex.Failure.Code == exchange.ServerExited {
		return c.startWith(ctx, mcp.Legacy)
	}
	return nil, ex
}
