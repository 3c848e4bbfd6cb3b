package wire

import (
	"context"
	"fmt"
	"net/http"
	"sync/atomic"

	"mcpdig/internal/exchange"
	"mcpdig/internal/sse"
)

// OldSSE is the HTTP+SSE transport of 2024-11-05: requests are posted to an
// endpoint that the server names, and all replies come on one stream.
type OldSSE struct {
	*mux
	// Endpoint is the URL for requests.
	Endpoint string

	http  *HTTP
	close func()
	// unterminated is the event that the stream ended on, if it had no closing blank line.
	unterminated atomic.Pointer[string]
}

// OpenOldSSE opens the stream and waits for the endpoint. On failure it returns
// nil, and ex says why.
func OpenOldSSE(ctx context.Context, h *HTTP, ex *exchange.Exchange, listener Listener) *OldSSE {
	defer timed(ex)()
	body := h.openEvents(ctx, ex)
	if body == nil {
		if ex.Failure == nil && ex.Response.Status < http.StatusMultipleChoices {
			ex.Failure = &exchange.Failure{Code: exchange.NotMCP, Message: "the server answered the GET with no event stream"}
		}
		return nil
	}
	events := sse.NewReader(midMessage(body, listener.Receiving), h.MaxSize)
	var endpoint string
	if endpoint, ex.Failure = awaitEndpoint(ctx, h, events, ex.Request.URL); ex.Failure != nil {
		body.Close()
		return nil
	}
	body.detach()
	if h.Credentials != nil {
		h.Credentials.Announce(endpoint)
	}
	t := &OldSSE{mux: newMux(listener), Endpoint: endpoint, http: h, close: body.cancel}
	go func() {
		defer body.Close()
		err := h.eachMessage(events, func(event sse.Event) {
			if event.Unterminated {
				t.unterminated.Store(&event.Data)
			}
			t.route(event.Data)
		})
		t.end(h.failure(context.Background(), err, true))
	}()
	return t
}

func awaitEndpoint(ctx context.Context, h *HTTP, events *sse.Reader, base string) (string, *exchange.Failure) {
	for {
		event, err := events.Next()
		if err != nil {
			return "", h.failure(ctx, err, true)
		}
		if event.Type != "endpoint" {
			continue
		}
		h.Trace.Note("endpoint " + event.Data)
		endpoint, ok := Within(base, event.Data)
		if !ok {
			return "", &exchange.Failure{Code: exchange.NotMCP, Message: fmt.Sprintf("the server names an endpoint on another origin, %.200q", h.Secrets.Shown(event.Data))}
		}
		return endpoint, nil
	}
}

// Send posts the request and waits for its reply on the stream.
func (t *OldSSE) Send(ctx context.Context, ex *exchange.Exchange, listener Listener) {
	defer timed(ex)()
	t.send(ctx, ex, func() bool {
		t.http.Send(ctx, ex, listener)
		if ex.Failure != nil || ex.Response.Status >= http.StatusMultipleChoices || ReadMessage(ex.Response.Body).isReply() {
			return false
		}
		ex.Response.Body = "" // "Accepted"
		return true
	})
	if last := t.unterminated.Load(); last != nil && *last == ex.Response.Body {
		warnUnterminated(ex)
	}
}

// Close ends the stream, and with it the session.
func (t *OldSSE) Close() { t.close() }
