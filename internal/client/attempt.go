package client

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/wire"
)

// An exchange keeps this much of what the server sends before its reply.
const (
	maxEvents    = 100
	maxEventSize = 16 << 10
)

// An attempt is one request in flight, and what the server does meanwhile.
type attempt struct {
	client   *Client
	link     *link
	request  exchange.Request
	response *exchange.Response // only Heard may read it
	setup    bool
	ask      Asker
	leaving  func(exchange.Exchange)
	watchdog *watchdog
	// ctx ends with the attempt, and takes any open prompt with it.
	ctx context.Context

	answering sync.WaitGroup
	turn      sync.Mutex // one prompt at a time

	mu   sync.Mutex
	seen exchange.Exchange // the fields that the listener fills
	// withdraw cancels each open request of the server's, by id.
	withdraw map[string]func()
	// open counts those requests, which may share an id.
	open           int
	unansweredSize int64
	over           bool
}

// attempt sends ex on l, under the client's limits of time.
func (c *Client) attempt(ctx context.Context, l *link, ex *exchange.Exchange, r Request) {
	silence := c.config.Timeout
	if ex.Setup && ex.Request.Method == mcp.Discover && l.server.Transport == Stdio {
		silence += probeWait // its answer counts for as long as that of initialize is awaited
	}
	ctx, dog := startWatchdog(ctx, silence, c.config.MaxTime)
	a := &attempt{client: c, link: l, request: ex.Request, response: &ex.Response, setup: ex.Setup, ask: r.Ask, leaving: r.Leaving, watchdog: dog, ctx: ctx}
	c.attempts.add(a)
	c.transport(l).Send(ctx, ex, a)
	gaveUp := ctx.Err() != nil && ex.Failure != nil
	c.attempts.remove(a)
	a.finish(ex)
	if gaveUp && ex.Sent && !ex.Setup && cancellable(ex.Request) {
		c.cancel(l, ex)
	}
}

// cancellable is false for a handshake, and for a request for a task, which only tasks/cancel may stop.
func cancellable(r exchange.Request) bool {
	return r.ID != "" && r.Method != mcp.Initialize && !rawjson.Value(r.Body).Get("params.task").IsObject()
}

// answerGrace lets an answer that needs no person go out though the server did
// not wait for it, so that the verdict does not depend on which was quicker.
const answerGrace = 500 * time.Millisecond

func (a *attempt) finish(ex *exchange.Exchange) {
	a.mu.Lock()
	a.over = true
	open := a.open > 0
	a.mu.Unlock()
	if open {
		grace := time.AfterFunc(answerGrace, a.watchdog.stop)
		a.answering.Wait()
		grace.Stop()
	}
	a.watchdog.stop()
	ex.AtWork, ex.Events, ex.Unanswered = a.seen.AtWork, a.seen.Events, a.seen.Unanswered
	ex.Warnings = append(ex.Warnings, a.seen.Warnings...)
}

// cancel tells the server to stop. Over modern HTTP, the closed stream has done that.
func (c *Client) cancel(l *link, ex *exchange.Exchange) {
	if mcp.IsModern(l.server.Protocol) && l.url != "" {
		return
	}
	params := rawjson.Object(
		rawjson.Member{Key: "requestId", Value: rawjson.Value(ex.Request.ID)},
		rawjson.Member{Key: "reason", Value: rawjson.Quote(ex.Failure.Message)},
	)
	ctx, cancel := context.WithTimeout(context.Background(), farewellWait)
	defer cancel()
	c.transport(l).Send(ctx, c.prepare(l, Request{Method: mcp.Cancelled, Params: params}), wire.Quiet{})
}

// Leaving implements wire.Listener.
func (a *attempt) Leaving(ex exchange.Exchange) {
	if a.leaving != nil {
		defer a.watchdog.pause()()
		a.leaving(ex)
	}
}

// Receiving implements wire.Listener.
func (a *attempt) Receiving() { a.watchdog.reset() }

// Heard implements wire.Listener.
func (a *attempt) Heard(m wire.Message) {
	if m.ID == "" {
		a.client.notify(m)
	}
	a.note(m)
	if m.ID == "" {
		return
	}
	// A server may ping before it has answered initialize, whose headers name the session.
	if session := a.response.Header.Get(mcp.HeaderSession); a.setup && a.request.Method == mcp.Initialize && a.link.session != session {
		a.link.session = session
	}
	a.take(m)
}

// note keeps m as evidence of what the server did.
func (a *attempt) note(m wire.Message) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.over {
		return
	}
	if len(a.seen.Events) < maxEvents && len(m.Text) <= maxEventSize {
		a.seen.Events = append(a.seen.Events, strings.Clone(m.Text))
	}
	switch {
	case m.ID != "":
		a.seen.AtWork = true
	case m.Method == mcp.Progress:
		a.seen.AtWork = true
		a.watchdog.reset()
	case m.Method == mcp.Cancelled:
		if withdraw := a.withdraw[m.Params.Get("requestId").Raw]; withdraw != nil {
			withdraw()
		}
	}
}

// maxOpenRequests keeps a flood of requests from piling up behind a prompt.
const maxOpenRequests = 64

// take sets about answering a request from the server.
func (a *attempt) take(m wire.Message) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.over || a.open >= maxOpenRequests {
		return
	}
	if mcp.IsModern(a.link.server.Protocol) {
		a.seen.Warn("unexpected_request", fmt.Sprintf("the server sent a request of its own (%.80s), which %s forbids answering", a.client.config.Secrets.Shown(m.Method), mcp.Modern))
		return
	}
	ctx, withdraw := context.WithCancel(a.ctx)
	if a.withdraw == nil {
		a.withdraw = map[string]func(){}
	}
	a.withdraw[m.ID] = withdraw
	a.open++
	a.answering.Go(func() {
		defer withdraw()
		if reply := a.answer(ctx, m); ctx.Err() == nil {
			a.client.reply(ctx, a.link, m, reply)
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.withdraw, m.ID)
		a.open--
	})
}

func (a *attempt) answer(ctx context.Context, m wire.Message) rawjson.Member {
	if !a.client.handles(m.Method) {
		return unattended(m)
	}
	if feature := a.client.undeclared(m); feature != "" {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.seen.Warn("unexpected_request", "the server asked for "+feature+", which was not declared, and was refused")
		return rpcError(mcp.InvalidParams, "this client did not declare "+feature)
	}
	if a.ask != nil {
		a.turn.Lock()
		defer a.turn.Unlock()
		defer a.watchdog.pause()()
		switch result, err := a.ask(ctx, m.Method, m.Params); {
		case err != nil:
		case result == "":
			return rpcError(-1, "the user refused the request")
		default:
			return rawjson.Member{Key: "result", Value: result}
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if ctx.Err() == nil && len(a.seen.Unanswered) < maxEvents && a.unansweredSize <= a.client.config.MaxSize {
		a.unansweredSize += int64(len(m.Text))
		a.seen.Unanswered = append(a.seen.Unanswered, m.Text)
	}
	return unattended(m)
}

// handles reports whether method is a question that the client declared it takes.
func (c *Client) handles(method string) bool {
	capability, known := map[string]string{mcp.Elicit: Elicitation, mcp.Sample: Sampling, mcp.ListRoots: Roots}[method]
	return known && c.capabilities(mcp.Legacy).Get(capability).Exists()
}

// unattended is the reply to a request that no person sees.
func unattended(m wire.Message) rawjson.Member {
	switch m.Method {
	case mcp.Ping:
		return rawjson.Member{Key: "result", Value: "{}"}
	case mcp.Elicit:
		return rawjson.Member{Key: "result", Value: `{"action":"cancel"}`}
	}
	return rpcError(mcp.MethodNotFound, "this client does not answer that request")
}

func rpcError(code int, message string) rawjson.Member {
	return rawjson.Member{Key: "error", Value: rawjson.Value(fmt.Sprintf(`{"code":%d,"message":%s}`, code, rawjson.Quote(message)))}
}

func (c *Client) reply(ctx context.Context, l *link, to wire.Message, outcome rawjson.Member) {
	body := string(rawjson.Object(rawjson.Member{Key: "jsonrpc", Value: `"2.0"`}, rawjson.Member{Key: "id", Value: rawjson.Value(to.ID)}, relate(outcome, to)))
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	c.transport(l).Send(ctx, c.prepare(l, Request{Raw: &body}), wire.Quiet{})
}

// attempts holds the requests in flight, oldest first.
type attempts struct {
	mu   sync.Mutex
	list []*attempt
}

func (s *attempts) add(a *attempt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.list = append(s.list, a)
}

func (s *attempts) remove(a *attempt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.list = slices.DeleteFunc(s.list, func(other *attempt) bool { return other == a })
}

func (s *attempts) all() []*attempt {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.list)
}
