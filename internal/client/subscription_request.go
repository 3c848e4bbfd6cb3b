package client

import (
	"context"
	"encoding/json"
	"sync"

	"github.com/tidwall/gjson"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/wire"
)

// A listenRequest is a subscriptions/listen in flight. It is no attempt: what
// the server does for a call is no sign of life of it, nor the other way round.
type listenRequest struct {
	wire.Quiet
	id       string
	asked    Agreement
	watchdog *watchdog
	heard    func(wire.Message)
	agreed   func(Agreement)
	answered sync.Once
}

// holdRequest listens in the way of 2026.
func (s *Subscription) holdRequest(ctx context.Context, l *link, agreed func(Agreement)) *exchange.Exchange {
	c := s.client
	filter := mcp.Filter{Tools: true, Resources: true, Prompts: true, URIs: s.uris}
	ex := c.prepare(l, Request{Method: mcp.Listen, Params: rawjson.Value("").With("notifications", rawjson.Marshal(filter))})
	ctx, dog := startWatchdog(ctx, c.config.Timeout, c.config.MaxTime)
	defer dog.stop()
	r := &listenRequest{id: ex.Request.ID, asked: Agreement{Server: l.server, Filter: filter}, watchdog: dog, heard: s.heard, agreed: agreed}
	s.request.Store(r)
	defer s.request.Store(nil)

	c.transport(l).Send(ctx, ex, r)
	if ctx.Err() != nil && ex.Failure != nil && ex.Sent {
		c.cancel(l, ex)
	}
	r.answered.Do(func() {
		if ex.Failure == nil && gjson.Get(ex.Response.Body, "result").Exists() {
			ex.Failure = nothingToHear("the server ended the subscription without acknowledging it")
		}
	})
	if failure := wire.Stopped(ctx); failure.Code == NothingToHear {
		ex.Failure = failure // though the server's reply was right behind
	}
	if l.server.Transport == HTTP && noEndpoint(ex) {
		c.expire(l) // the server may have come back in another revision
	}
	return ex
}

// Heard implements wire.Listener.
func (r *listenRequest) Heard(m wire.Message) {
	switch {
	case m.ID != "":
	case m.Method == mcp.Acknowledged:
		agreement := Agreement{Server: r.asked.Server}
		_ = json.Unmarshal([]byte(m.Params.Get("notifications").Raw), &agreement.Filter) // what is malformed was not agreed to
		r.agree(agreement)
	case m.Method == mcp.Cancelled:
		r.watchdog.cancel(&exchange.Failure{Code: exchange.ConnectionLost, Message: "the server cancelled the subscription"})
	default:
		r.agree(r.asked) // a server that skips the acknowledgment is heard all the same
		r.heard(m)
	}
}

// agree stops the clocks for good: a stream may be quiet, and long.
func (r *listenRequest) agree(agreement Agreement) {
	r.answered.Do(func() {
		r.watchdog.pause()
		if r.agreed(agreement); agreement.Empty() {
			r.watchdog.cancel(nothingToHear("the server agreed to none of the notifications that were asked for"))
		}
	})
}
