package wire

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
)

// This file serves those who pass on or answer somebody else's messages.

// ReadMessages outlines each message in text, which may be a batch.
func ReadMessages(text string) []Message { return slices.Collect(unbatch(text)) }

// IsReply reports whether m is a result or an error.
func (m Message) IsReply() bool { return m.isReply() }

// IsError reports whether m is an error.
func (m Message) IsError() bool { return m.isReply() && m.hasError }

// IsCall reports whether m is a request or a notification.
func (m Message) IsCall() bool { return m.isCall() }

// Answers reports whether m carries the id of request.
func (m Message) Answers(request exchange.Request) bool { return m.answers(request) }

// Meta looks up a key of the _meta in m's params.
func (m Message) Meta(key string) gjson.Result { return m.Params.Get("_meta." + gjson.Escape(key)) }

// Revision returns the revision that m names for itself, or "".
func (m Message) Revision() string { return m.Meta(mcp.MetaRevision).Str }

// IsEventStream reports whether a response's body is one of server-sent events.
func IsEventStream(response exchange.Response) bool { return isEventStream(response) }

// FailureOf names an error of the network.
func (o Options) FailureOf(ctx context.Context, err error, sent bool) *exchange.Failure {
	return o.failure(ctx, err, sent)
}

// Track returns a context for one request, and a function that fills in its
// times and says whether it may have left.
func Track(ctx context.Context) (context.Context, func(*exchange.Timing) (sent bool)) {
	progress := new(connectionProgress)
	return progress.watch(ctx), progress.report
}

// ErrorReply returns a JSON-RPC error. An id of "" is null.
func ErrorReply(id string, code int, message string) string {
	if id == "" {
		id = "null"
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, id, code, rawjson.Quote(message))
}

// OneLine turns line breaks into spaces. In JSON, a line break can only be white space.
func OneLine(message string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.TrimSpace(message), "\r", " "), "\n", " ")
}

// A LineWriter frames messages for a stdio client. It is safe for concurrent use.
type LineWriter struct {
	To io.Writer
	mu sync.Mutex
}

// Send writes one message. A client that has left shows by the end of its input.
func (w *LineWriter) Send(message string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, _ = io.WriteString(w.To, OneLine(message)+"\n")
}

// An EventWriter frames messages for an HTTP client.
type EventWriter struct {
	To http.ResponseWriter
	// Opened is set once the response has begun as an event stream.
	Opened bool
}

// Open begins the stream, unless it has begun.
func (w *EventWriter) Open(status int) {
	if !w.Opened {
		w.Opened = true
		w.To.Header().Set("Content-Type", "text/event-stream")
		w.To.WriteHeader(status)
		_ = http.NewResponseController(w.To).Flush()
	}
}

// Send writes one event. A client that has left shows by its request's context.
func (w *EventWriter) Send(message string) {
	w.Open(http.StatusOK)
	_, _ = io.WriteString(w.To, "data: "+OneLine(message)+"\n\n")
	_ = http.NewResponseController(w.To).Flush()
}

// Reply writes the last event or, if no stream has begun, the whole response.
func (w *EventWriter) Reply(status int, message string) {
	if w.Opened {
		w.Send(message)
		return
	}
	if _, set := w.To.Header()["Content-Type"]; !set {
		w.To.Header().Set("Content-Type", "application/json")
	}
	w.To.WriteHeader(status)
	_, _ = io.WriteString(w.To, message)
}
