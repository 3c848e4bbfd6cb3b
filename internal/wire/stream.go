package wire

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"mcpdig/internal/exchange"
	"mcpdig/internal/lines"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/sse"
)

// HeaderLastEvent names the event after which a stream is to be resumed.
const HeaderLastEvent = "Last-Event-ID"

const (
	defaultResumeDelay   = 250 * time.Millisecond
	defaultRelistenDelay = time.Second
	// maxIdleResumes bounds the attempts in a row that bring no new event.
	maxIdleResumes = 3
)

// A replyStream reads the events that answer one POST, over as many
// connections as resuming takes.
type replyStream struct {
	*HTTP
	ex       *exchange.Exchange
	listener Listener
	size     int64
	lastID   string
	retry    time.Duration
	// stray is a message that is not the reply, but explains why none came.
	stray string
}

func (h *HTTP) readStream(ctx context.Context, body *body, ex *exchange.Exchange, listener Listener) {
	s := replyStream{HTTP: h, ex: ex, listener: listener}
	err := s.read(body)
	for idle := 0; err != nil && idle < maxIdleResumes && s.resumable(ctx, err); idle++ {
		before := s.lastID
		body, refused := s.resume(ctx)
		if refused {
			break
		}
		if body == nil {
			continue
		}
		// A server that sets the pace may close again and again with no news.
		if err = s.read(body); s.lastID != before || s.retry > 0 {
			idle = -1
		}
	}
	if err == nil {
		return
	}
	failure := h.failure(ctx, err, true)
	nothingMore := errors.Is(err, io.EOF) && ctx.Err() == nil || failure.Code == exchange.Timeout
	if nothingMore && (s.stray != "" || ex.Response.Status >= http.StatusMultipleChoices) {
		ex.Response.Body = s.stray
	} else {
		ex.Failure = failure
	}
}

// read returns nil once the reply is in.
func (s *replyStream) read(body *body) error {
	var source io.Reader = body
	if !standing(s.ex.Request) {
		source = io.LimitReader(watched{body, func(chunk []byte) { s.size += int64(len(chunk)) }}, s.MaxSize+1-s.size)
	}
	events := sse.NewReader(midMessage(source, s.listener.Receiving), s.MaxSize).After(s.lastID)
	for {
		event, err := events.Next()
		s.lastID, s.retry = events.LastID, cmp.Or(events.Retry, s.retry)
		if s.size > s.MaxSize {
			err = lines.ErrTooLong
		}
		if err != nil {
			body.Close()
			return err
		}
		if s.take(event) {
			body.drain()
			return nil
		}
	}
}

// take routes one event, and reports whether it held the reply.
func (s *replyStream) take(event sse.Event) bool {
	if event.Type != "" && event.Type != "error" || strings.TrimSpace(event.Data) == "" ||
		event.Unterminated && !rawjson.Valid(event.Data) {
		return false
	}
	s.Trace.Received(event.Data)
	for m := range unbatch(event.Data) {
		switch {
		case m.isCall() && event.Unterminated && s.resumes(): // it will come again
		case m.isCall():
			s.listener.Heard(m)
		case m.isReply() && (m.hasError || m.answers(s.ex.Request) || s.ex.Request.ID == ""):
			s.ex.Response.Body = replyText(s.ex.Request, m, event.Data)
			if event.Unterminated {
				warnUnterminated(s.ex)
			}
			return true
		case m.isReply() || s.ex.Response.Status >= 300:
			s.stray = m.Text
		}
	}
	return false
}

func warnUnterminated(ex *exchange.Exchange) {
	ex.Warn("sse_unterminated", "the reply's event lacks its closing blank line; most clients would drop it")
}

// replyText keeps a batch whole for the raw request that asked for one.
func replyText(request exchange.Request, m Message, whole string) string {
	if request.ID == "" {
		return whole
	}
	return m.Text
}

// resumes reports whether the stream can be taken up again if it breaks.
func (s *replyStream) resumes() bool {
	return s.lastID != "" && !mcp.IsModern(s.ex.Protocol) && s.ex.Response.Status == http.StatusOK
}

func (s *replyStream) resumable(ctx context.Context, err error) bool {
	return s.resumes() && s.failure(ctx, err, true).Code == exchange.ConnectionLost
}

// resume asks for the rest of the stream. That sends no call again. With no
// answer at all, there is neither a body nor a refusal.
func (s *replyStream) resume(ctx context.Context) (rest *body, refused bool) {
	if !Sleep(ctx, cmp.Or(s.retry, defaultResumeDelay)) {
		return nil, false
	}
	get := exchange.Exchange{Request: exchange.Request{URL: s.ex.Request.URL, Header: s.ex.Request.Header.Clone()}}
	get.Request.Header.Del("Content-Type")
	get.Request.Header.Set(HeaderLastEvent, s.lastID)
	if session := s.ex.Response.Header.Get(mcp.HeaderSession); session != "" {
		get.Request.Header.Set(mcp.HeaderSession, session)
	}
	rest = s.openEvents(ctx, &get)
	return rest, rest == nil && get.Response.Status != 0
}

// openEvents sends a GET and returns its body, or nil if that is no event stream.
func (h *HTTP) openEvents(ctx context.Context, ex *exchange.Exchange) *body {
	ex.Request.Header.Set("Accept", "text/event-stream")
	body := h.open(ctx, http.MethodGet, ex, Quiet{})
	if body == nil || ex.Response.Status == http.StatusOK && isEventStream(ex.Response) {
		return body
	}
	defer body.Close()
	h.readBody(ctx, body, ex, Quiet{})
	return nil
}

// Listen follows the stream on which a 2025 server speaks unasked, until ctx ends
// or the server refuses it. A server may close that stream at any time, so it is
// opened again; opened is called each time that succeeds.
func (h *HTTP) Listen(ctx context.Context, ex *exchange.Exchange, listener Listener, opened func()) {
	delay := defaultRelistenDelay
	for body := h.openEvents(ctx, ex); body != nil; body = h.openEvents(ctx, ex) {
		opened()
		events := sse.NewReader(body, h.MaxSize).After(ex.Request.Header.Get(HeaderLastEvent))
		err := h.eachMessage(events, func(event sse.Event) {
			for m := range unbatch(event.Data) {
				if comesAgain := event.Unterminated && events.LastID != ""; m.isCall() && !comesAgain {
					listener.Heard(m)
				}
			}
		})
		body.Close()
		if delay = cmp.Or(events.Retry, delay); errors.Is(err, lines.ErrTooLong) || !Sleep(ctx, delay) {
			ex.Failure = h.failure(ctx, err, true)
			return
		}
		ex.Response = exchange.Response{}
		ex.Request.Header = ex.Request.Header.Clone() // net/http may still hold the old one
		if ex.Request.Header.Del(HeaderLastEvent); events.LastID != "" {
			ex.Request.Header.Set(HeaderLastEvent, events.LastID)
		}
	}
}

// eachMessage hands over the messages of a stream, and returns the error that ended it.
func (h *HTTP) eachMessage(events *sse.Reader, take func(sse.Event)) error {
	for {
		event, err := events.Next()
		if err != nil {
			return err
		}
		if event.Type == "" && event.Data != "" && (!event.Unterminated || rawjson.Valid(event.Data)) {
			h.Trace.Received(event.Data)
			take(event)
		}
	}
}
