package proxy

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"mcpdig/internal/call"
	"mcpdig/internal/client"
	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/record"
	"mcpdig/internal/secret"
	"mcpdig/internal/verdict"
	"mcpdig/internal/wire"
)

const (
	// maxOpen bounds the calls that are followed at once; the oldest gives way.
	maxOpen = 4096
	// maxEvents and maxEventSize bound what is kept of the messages before a reply.
	maxEvents    = 50
	maxEventSize = 64 << 10
	// unansweredAfter is how long a call stays open before it is recorded as
	// "sent, no answer". A quicker one is written once.
	unansweredAfter = 20 * time.Millisecond

	methodListen     = "subscriptions/listen"
	metaSubscription = "io.modelcontextprotocol/subscriptionId"
	metaProgress     = "progressToken"
)

// A tap pairs requests with replies, and judges and records them. The traffic
// calls begin, settle, busy and close; all else runs in the queue.
type tap struct {
	*queue
	config Config
	open   []*trip
	// revision is what the last handshake agreed on.
	revision string
}

// A passage is one body or line from a client. A batch makes several trips.
type passage struct {
	// channel names the stream or the session within which ids are unique.
	channel string
	// ownToken is set when the client sent an Authorization header itself.
	ownToken bool
	trips    []*trip
}

// A trip is one request on its way.
type trip struct {
	exchange.Exchange
	from            *passage
	recordID, token string
	unanswered      *time.Timer
	ended           bool
}

func newTap(config Config) *tap { return &tap{queue: newQueue(), config: config} }

// begin follows what a client sends. Only the URL, headers and body of request count.
func (t *tap) begin(s *passage, request exchange.Request) *passage {
	request.Header = request.Header.Clone()
	t.add(len(request.Body), func() { t.fromClient(s, request) })
	return s
}

// settle ends a passage with an exchange that wire made.
func (t *tap) settle(s *passage, ex exchange.Exchange) {
	ex.Request.Header = ex.Request.Header.Clone()
	t.add(len(ex.Response.Body), func() {
		for _, r := range s.trips {
			r.Request.URL, r.Request.Header, r.Sent, r.Warnings = ex.Request.URL, ex.Request.Header, ex.Sent, ex.Warnings
		}
		t.conclude(s, ex.Response, ex.Failure)
	})
}

// busy reports whether a call waits for its reply. A subscription has none to wait for.
func (t *tap) busy() bool {
	answer := make(chan bool)
	t.add(0, func() {
		answer <- slices.ContainsFunc(t.open, func(r *trip) bool { return r.Request.Method != methodListen })
	})
	return <-answer
}

func (t *tap) close() {
	t.finish(func() {
		for len(t.open) > 0 {
			t.abandon(t.open[0])
		}
	})
}

func (t *tap) fromClient(s *passage, request exchange.Request) {
	t.config.Secrets.AddMessage(request.URL, request.Header, request.Body) // the server may log them before it replies
	for _, m := range wire.ReadMessages(request.Body) {
		if m.Method == mcp.Cancelled {
			for _, r := range t.on(s.channel) {
				if r.Request.ID == m.Params.Get("requestId").Raw {
					t.end(r, cancelledByClient())
				}
			}
		}
		if m.Method == "" || m.ID == "" {
			continue
		}
		r := &trip{from: s, recordID: record.NewID(), token: m.Meta(metaProgress).Raw}
		r.Request, r.Sent, r.Timing.Start = client.RequestOf(m), true, t.now
		r.Request.URL, r.Request.Header = request.URL, request.Header
		r.Protocol = cmp.Or(m.Revision(), request.Header.Get(mcp.HeaderRevision), t.revision)
		s.trips = append(s.trips, r)
		t.follow(r)
	}
}

func (t *tap) follow(r *trip) {
	if len(t.open) == maxOpen {
		t.abandon(t.open[0])
	}
	t.open = append(t.open, r)
	r.unanswered = time.AfterFunc(unansweredAfter, func() {
		t.add(0, func() {
			if !r.ended && !routine(r.Request.Method) {
				t.store(r, t.judge(r, call.NoAnswer(r.Exchange)))
			}
		})
	})
}

// on returns the open trips of a channel.
func (t *tap) on(channel string) []*trip {
	return slices.DeleteFunc(slices.Clone(t.open), func(r *trip) bool { return r.from.channel != channel })
}

// fromServer takes what a server said on a stream that all of a channel shares.
// There an error with no id may be about a notification, so it ends no call.
func (t *tap) fromServer(channel, text string) { t.route(t.on(channel), text, false) }

// inReply takes what a server said in reply to one passage.
func (t *tap) inReply(s *passage, text string) { t.route(s.trips, text, true) }

func (t *tap) route(trips []*trip, text string, own bool) {
	for _, m := range wire.ReadMessages(text) {
		for _, r := range trips {
			switch {
			case r.ended:
			case m.IsCall():
				r.hear(m, len(trips) == 1)
			case m.IsReply() && (m.Answers(r.Request) || m.IsError() && own && len(trips) == 1):
				r.Response.Body = m.Text
				t.end(r, nil)
			}
		}
	}
}

// hear notes a message that came before the reply. Only progress names its
// call, so a request of the server's is taken as a sign of work for each.
func (r *trip) hear(m wire.Message, alone bool) {
	progress := m.Method == mcp.Progress
	ours := progress && m.Params.Get(metaProgress).Raw == r.token || !progress && alone
	r.AtWork = r.AtWork || progress && ours || m.ID != "" && m.Method != mcp.Ping
	if ours && len(r.Events) < maxEvents && len(m.Text) <= maxEventSize {
		r.Events = append(r.Events, m.Text)
	}
}

// conclude ends what is open of a passage with the response to all of it.
func (t *tap) conclude(s *passage, response exchange.Response, failure *exchange.Failure) {
	for _, r := range s.trips {
		r.Response = response
	}
	if len(s.trips) > 1 && failure == nil {
		t.inReply(s, response.Body)
	}
	t.endAll(s.trips, failure)
}

func (t *tap) endAll(trips []*trip, failure *exchange.Failure) {
	for _, r := range trips {
		t.end(r, failure)
	}
}

func (t *tap) abandon(r *trip) { t.end(r, call.NoAnswer(r.Exchange).Failure) }

func (t *tap) end(r *trip, failure *exchange.Failure) {
	if r.ended {
		return
	}
	r.ended, r.Failure, r.Timing.Total = true, failure, t.now.Sub(r.Timing.Start)
	r.unanswered.Stop()
	t.open = slices.DeleteFunc(t.open, func(other *trip) bool { return other == r })
	if r.Request.Method == mcp.Initialize {
		r.Protocol = strings.Clone(agreedRevision(r.Response))
		t.revision = cmp.Or(r.Protocol, t.revision)
	}
	judged := t.judge(r, r.Exchange)
	ok := judged.Verdict.Class == verdict.OK
	if olderServer(judged) || ok && r.Request.Method == mcp.Ping || r.Request.Method == methodListen && givenUp(failure) {
		return
	}
	if ok && routine(r.Request.Method) || !t.store(r, judged) {
		judged.ID = ""
	}
	t.config.Report(judged)
}

func (t *tap) judge(r *trip, ex exchange.Exchange) record.Record {
	outcome := call.Judge([]exchange.Exchange{ex}, t.config.Verdict, t.config.Secrets)
	return record.Record{ID: r.recordID, Origin: record.Proxied}.With(outcome.Exchanges, outcome.Verdict)
}

func (t *tap) store(r *trip, judged record.Record) bool {
	recorder := t.config.Recorder
	if r.from.ownToken {
		recorder = t.config.OwnTokenRecorder
	}
	if recorder != nil {
		recorder.Record(judged, secret.New(r.Request.Header.Get("Authorization")))
	}
	return recorder != nil
}

func agreedRevision(initialized exchange.Response) string {
	return rawjson.Value(initialized.Body).Get("result.protocolVersion").Str
}

// routine reports whether a method is worth a record only when it fails.
func routine(method string) bool {
	return slices.Contains([]string{mcp.Discover, mcp.Initialize, mcp.Ping, mcp.SetLogLevel, methodListen}, method)
}

func givenUp(f *exchange.Failure) bool {
	return f != nil && (f.Code == exchange.Interrupted || f.Code == exchange.NoAnswer)
}

// olderServer reports a refused probe, which is how a client finds the era, and no failure.
func olderServer(r record.Record) bool {
	return r.Method == mcp.Discover && (r.Verdict.Class == verdict.ProtocolError || noEndpoint(r.Verdict.HTTPStatus))
}

func noEndpoint(status int) bool {
	return status == http.StatusBadRequest || status == http.StatusNotFound || status == http.StatusMethodNotAllowed
}
