package client

import (
	"context"
	"sync/atomic"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/wire"
)

// A sharedStream listens where messages belong to no one request: stdio,
// HTTP+SSE and the GET stream of 2025.
type sharedStream struct {
	client *Client
	// link is nil until there is a way to reply.
	link     atomic.Pointer[link]
	replying atomic.Int32
}

// Leaving implements wire.Listener. Nothing leaves on this stream.
func (s *sharedStream) Leaving(exchange.Exchange) {}

// Receiving implements wire.Listener.
func (s *sharedStream) Receiving() {
	for _, a := range s.client.attempts.all() {
		a.Receiving()
	}
}

// Heard implements wire.Listener. Only progress names its request; anything
// else may be a sign of work on any of those in flight.
func (s *sharedStream) Heard(m wire.Message) {
	if s.client.subscriptions.claim(m) {
		return
	}
	if m.ID == "" {
		s.client.notify(m)
	}
	var asked *attempt
	for _, a := range s.client.attempts.all() {
		if m.Method == mcp.Progress && !a.owns(m) {
			continue
		}
		a.note(m)
		if asked == nil && a.mayAsk() {
			asked = a
		}
	}
	switch {
	case m.ID == "":
	case asked != nil:
		asked.take(m)
	default:
		s.replyUnattended(m)
	}
}

// mayAsk reports whether a question can belong to this request. One that comes
// during the handshake or a listing is the server's own curiosity.
func (a *attempt) mayAsk() bool {
	_, listing := mcp.ListField[a.request.Method]
	return !a.setup && !listing
}

func (a *attempt) owns(progress wire.Message) bool {
	token := progress.Params.Get("progressToken").String()
	return token == a.request.ID || token == wire.ReadMessage(a.request.Body).Params.Get("_meta.progressToken").String()
}

func (s *sharedStream) replyUnattended(m wire.Message) {
	l := s.link.Load()
	if l == nil || mcp.IsModern(l.server.Protocol) || s.replying.Load() >= maxOpenRequests {
		return
	}
	s.replying.Add(1)
	go func() {
		defer s.replying.Add(-1)
		s.client.reply(context.Background(), l, m, unattended(m))
	}()
}
