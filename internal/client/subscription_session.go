package client

import (
	"context"
	"net/http"

	"github.com/tidwall/gjson"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/wire"
)

// holdSession listens in the way of 2025 and before: list changes and logs come
// unasked, and each resource is subscribed to.
func (s *Subscription) holdSession(ctx context.Context, l *link, agreed func(Agreement)) *exchange.Exchange {
	c := s.client
	var span *streamSpan
	if l.stream != nil {
		span = l.stream.current()
	}
	agreement, failed := s.subscribe(ctx, l)
	defer func() {
		if ctx.Err() != nil {
			c.unsubscribe(l, agreement.URIs)
		}
	}()
	if failed != nil {
		return failed
	}
	if agreement.Empty() {
		agreed(agreement)
		return l.ending(nothingToHear("the server declares no list changes and no log, and no resource is subscribed to"))
	}
	if span != nil && !span.awaitOpen(ctx) {
		return span.ex
	}
	agreed(agreement)
	return l.awaitEnd(ctx, span)
}

func (s *Subscription) subscribe(ctx context.Context, l *link) (Agreement, *exchange.Exchange) {
	declares := func(list string) bool { return l.server.Capabilities.Get(list + ".listChanged").Bool() }
	agreement := Agreement{
		Server: l.server, Filter: mcp.Filter{Tools: declares("tools"), Resources: declares("resources"), Prompts: declares("prompts")},
		Logs: l.server.Capabilities.Get("logging").Exists(), Reasons: map[string]string{},
	}
	for _, uri := range s.uris {
		ex := s.client.setup(ctx, l, aboutResource(mcp.Subscribe, uri))
		refusal := gjson.Get(ex.Response.Body, "error")
		switch {
		case s.client.lostSession(l, ex), ex.Failure != nil, silentOnRevision(ex):
			return agreement, ex
		case gjson.Get(ex.Response.Body, "result").Exists():
			agreement.URIs = append(agreement.URIs, uri)
		case refusal.Get("code").Exists() && ex.Response.Status < http.StatusInternalServerError:
			agreement.Reasons[uri] = refusal.Get("message").Str
		default:
			return agreement, ex
		}
	}
	return agreement, nil
}

// unsubscribe is for a session that goes on without us.
func (c *Client) unsubscribe(l *link, uris []string) {
	ctx, cancel := context.WithTimeout(context.Background(), farewellWait)
	defer cancel()
	for _, uri := range uris {
		c.setup(ctx, l, aboutResource(mcp.Unsubscribe, uri))
	}
}

func aboutResource(method, uri string) Request {
	return Request{Method: method, Params: rawjson.Value("").With("uri", rawjson.Quote(uri))}
}

// lostSession forgets the session if ex shows that the server has. Many say so
// with a 400 where a 404 is due, but that can be trusted only of a bare ping. A
// 405 where there was a stream comes from another server than the session's.
func (c *Client) lostSession(l *link, ex *exchange.Exchange) bool {
	status := ex.Response.Status
	lost := status == http.StatusNotFound && l.session != "" || status == http.StatusBadRequest && ex.Request.Method == mcp.Ping ||
		status == http.StatusMethodNotAllowed
	if lost {
		c.expire(l)
	}
	return lost
}

// awaitEnd waits for the end of whichever stream l has.
func (l *link) awaitEnd(ctx context.Context, span *streamSpan) *exchange.Exchange {
	var spanEnded, lineEnded <-chan struct{}
	if span != nil {
		spanEnded = span.ended
	}
	shared, ok := l.Transport.(wire.Shared)
	if ok {
		lineEnded = shared.Ended()
	}
	select {
	case <-spanEnded:
		return span.ex
	case <-lineEnded:
		return l.ending(shared.Failure())
	case <-ctx.Done():
		return l.ending(wire.Stopped(ctx))
	}
}

// ending stands for the end of a stream that no request opened.
func (l *link) ending(failure *exchange.Failure) *exchange.Exchange {
	return &exchange.Exchange{Protocol: l.server.Protocol, Sent: true, Request: exchange.Request{URL: l.url}, Failure: failure}
}

// revive opens the GET stream again if it has ended, once a ping has shown that
// the server is there and knows the session.
func (c *Client) revive(ctx context.Context, l *link) *exchange.Exchange {
	if l.stream == nil {
		return nil
	}
	switch span := l.stream.current(); {
	case !span.broken():
		return nil
	case span.ex.Response.Status == http.StatusMethodNotAllowed:
		return span.ex
	}
	ping := c.setup(ctx, l, Request{Method: mcp.Ping})
	if ping.Failure != nil || ping.Response.Status >= http.StatusMultipleChoices {
		return ping
	}
	l.stream.open(c, l)
	return nil
}
