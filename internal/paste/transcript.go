package paste

import (
	"cmp"
	"time"

	"github.com/tidwall/gjson"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
)

// A Side says who sent a message.
type Side int

// A paste does not label its messages, and a log may.
const (
	Unlabelled Side = iota
	Client
	Server
)

// maxEvents bounds what is kept of a server's chatter during one request.
const maxEvents = 100

// A Transcript pairs the messages of one connection. Its zero value is ready.
type Transcript struct {
	all      []*exchange.Exchange
	protocol string
	// waiting holds the client's open requests by id, and working by progress token.
	waiting, working map[string]*exchange.Exchange
	// recent is a stack of requests, some of which may be open no more.
	recent []*exchange.Exchange
	// questions holds the server's open requests by id.
	questions map[string]*question
	asked     []*question
	// stray gathers what the server says while no request is known to be open.
	stray *exchange.Exchange
}

type question struct {
	message  rawjson.Value
	during   *exchange.Exchange
	answered bool
}

// Request describes a message of the client's.
func Request(body string) exchange.Request {
	message := rawjson.Value(body)
	r := exchange.Request{Method: message.Get("method").Str, ID: message.Get("id").Raw, Body: body}
	switch r.Method {
	case mcp.CallTool, mcp.GetPrompt:
		r.Name = message.Get("params.name").Str
	case mcp.ReadResource:
		r.Name = message.Get("params.uri").Str
	}
	return r
}

// Add takes the next message, whose time may be zero. It returns the exchange
// that the message belongs to, or nil if there is none.
func (t *Transcript) Add(from Side, message rawjson.Value, at time.Time) *exchange.Exchange {
	id, method := message.Get("id").Raw, message.Get("method").Str
	switch {
	case method == "" && (from == Client || from == Unlabelled && t.isAnswer(id, message)):
		return t.answer(id, message)
	case method == "":
		return t.reply(id, message, at)
	case method == mcp.Progress, method == mcp.Log:
		return t.event(method, message)
	case id == "":
		return nil
	case from == Server, method == mcp.Elicit, method == mcp.Sample, method == mcp.ListRoots,
		from == Unlabelled && method == mcp.Ping && t.waiting[id] != nil:
		return t.ask(id, method, message)
	}
	e := &exchange.Exchange{Request: Request(string(message)), Sent: true, Timing: exchange.Timing{Start: at}}
	t.Open(e)
	return e
}

// Open takes a request that waits for its reply.
func (t *Transcript) Open(e *exchange.Exchange) {
	if t.waiting == nil || e.Request.Method == mcp.Initialize { // ids start again
		t.waiting, t.working = map[string]*exchange.Exchange{}, map[string]*exchange.Exchange{}
	}
	meta := rawjson.Value(e.Request.Body).Get("params._meta")
	if token := meta.Get("progressToken").Raw; token != "" {
		t.working[token] = e
	}
	e.Protocol = cmp.Or(meta.Get(gjson.Escape(mcp.MetaRevision)).Str, e.Protocol, t.protocol)
	t.waiting[e.Request.ID] = e
	t.all, t.recent = append(t.all, e), append(t.recent, e)
}

// Close ends the wait of a request whose answer is in its Response.
func (t *Transcript) Close(e *exchange.Exchange) {
	if t.waiting[e.Request.ID] == e {
		delete(t.waiting, e.Request.ID)
	}
	if e.Request.Method == mcp.Initialize {
		t.protocol = rawjson.Value(e.Response.Body).Get("result.protocolVersion").Str
		e.Protocol = t.protocol
	}
}

// current returns the newest open request, which is what a server most likely speaks of.
func (t *Transcript) current() *exchange.Exchange {
	for ; len(t.recent) > 0; t.recent = t.recent[:len(t.recent)-1] {
		if e := t.recent[len(t.recent)-1]; t.waiting[e.Request.ID] == e {
			return e
		}
	}
	return t.unrequested()
}

func (t *Transcript) unrequested() *exchange.Exchange {
	if t.stray == nil {
		t.stray = &exchange.Exchange{Sent: true, Protocol: t.protocol}
	}
	return t.stray
}

func (t *Transcript) event(method string, message rawjson.Value) *exchange.Exchange {
	e := cmp.Or(t.working[message.Get("params.progressToken").Raw], t.current())
	e.AtWork = e.AtWork || method != mcp.Log
	if len(e.Events) < maxEvents {
		e.Events = append(e.Events, string(message))
	}
	return e
}

func (t *Transcript) ask(id, method string, message rawjson.Value) *exchange.Exchange {
	if t.questions == nil {
		t.questions = map[string]*question{}
	}
	q := &question{message: message}
	if t.questions[id] = q; method != mcp.Ping {
		q.during, t.asked = t.event(method, message), append(t.asked, q)
	}
	return q.during
}

// isAnswer tells the client's answer from the server's reply. Each side numbers
// its own requests, so the id alone does not.
func (t *Transcript) isAnswer(id string, message rawjson.Value) bool {
	q, result := t.questions[id], message.Get("result")
	if q == nil {
		return false
	}
	if q.during == nil {
		return result.Raw == "{}"
	}
	return result.Get("action").Exists() || result.Get("model").Exists() || result.Get("roots").Exists()
}

func (t *Transcript) answer(id string, message rawjson.Value) *exchange.Exchange {
	q := t.questions[id]
	if q == nil {
		return nil
	}
	delete(t.questions, id)
	if q.answered = true; q.during != nil && message.Get("result.action").Str == "cancel" {
		q.during.Unanswered = append(q.during.Unanswered, string(q.message))
	}
	return q.during
}

func (t *Transcript) reply(id string, message rawjson.Value, at time.Time) *exchange.Exchange {
	e := t.waiting[id]
	if unreadable := id == "" || id == "null"; e == nil && unreadable && len(t.waiting) == 1 {
		e = t.current()
	}
	if e == nil {
		e = t.unrequested()
		e.Timing.Start, t.all, t.stray = at, append(t.all, e), nil
	}
	if start := e.Timing.Start; !start.IsZero() && at.After(start) {
		e.Timing.Total = at.Sub(start)
	}
	e.Response.Body = string(message)
	t.Close(e)
	return e
}

// Finish returns the exchanges in the order of their requests, answered or not.
// One that stops at a question of the server's waits for the answer.
func (t *Transcript) Finish() []*exchange.Exchange {
	for _, q := range t.asked {
		if !q.answered && q.during.Response.Body == "" {
			q.during.Unanswered = append(q.during.Unanswered, string(q.message))
		}
	}
	if t.stray != nil && len(t.stray.Unanswered) > 0 {
		return append(t.all, t.stray)
	}
	return t.all
}

// replies is Finish without the requests that nothing came back for.
func (t *Transcript) replies() []exchange.Exchange {
	var replies []exchange.Exchange
	for _, e := range t.Finish() {
		if e.Response.Body != "" || len(e.Unanswered) > 0 {
			replies = append(replies, *e)
		}
	}
	return replies
}
