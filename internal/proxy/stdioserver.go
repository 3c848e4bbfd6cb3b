package proxy

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"mcpdig/internal/client"
	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/wire"
)

// A stdioServer is one process, and the HTTP requests that wait for it.
type stdioServer struct {
	*Proxy
	session   string
	transport *wire.Stdio
	// unasked holds what the server said with no request open, for the GET stream.
	unasked chan string
	stopped chan struct{}

	mu    sync.Mutex
	posts []*post
	// taken holds the ids and progress tokens to which the server may still refer.
	taken map[string]bool
}

// A post is one request that waits for its reply.
type post struct {
	*passage
	method string
	// id and token are the client's. The server knows them by sentID and sentToken.
	id, token, sentID, sentToken rawjson.Value

	events chan string
	done   chan struct{}
}

// post passes one message on and answers it. It returns what went wrong with the server.
func (s *stdioServer) post(w http.ResponseWriter, r *http.Request, m wire.Message) *exchange.Failure {
	ex := &exchange.Exchange{Request: client.RequestOf(m)}
	p := &post{passage: s.tap.begin(&passage{channel: s.session}, ex.Request), method: m.Method, events: make(chan string), done: make(chan struct{})}
	if m.IsCall() && m.ID != "" {
		s.admit(p, m, &ex.Request)
	}
	go func() {
		defer close(p.done)
		s.transport.Send(r.Context(), ex, wire.Quiet{})
	}()
	out := &wire.EventWriter{To: w}
	p.stream(out)
	s.dismiss(p, ex.Failure == nil)
	if p.sentID != p.id {
		ex.Response.Body = string(rawjson.Value(ex.Response.Body).Replace("id", p.id))
	}
	s.tap.settle(p.passage, *ex)

	switch {
	case ex.Failure == nil && ex.Response.Body == "":
		w.WriteHeader(http.StatusAccepted)
	case ex.Failure == nil:
		out.Reply(statusOf(m, ex.Response.Body), ex.Response.Body)
	case r.Context().Err() != nil:
		if s.session == "" && p.sentID != "" { // in 2026, hanging up cancels
			s.cancel(r.Context(), p)
		}
	case !out.Opened:
		s.badGateway(w, ex.Failure)
	}
	return ex.Failure
}

func (p *post) stream(out *wire.EventWriter) {
	for {
		select {
		case event := <-p.events:
			out.Send(event)
		case <-p.done:
			return
		}
	}
}

// admit opens p. Clients that share a process may pick the same id or progress
// token; only then is one changed on the way, or a reply would reach the wrong one.
func (s *stdioServer) admit(p *post, m wire.Message, request *exchange.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	claim := func(path string, own rawjson.Value) rawjson.Value {
		if own != "" && s.taken[claimKey(path, own)] {
			own = rawjson.Quote("mcpdig-" + rand.Text())
			request.Body = string(rawjson.Value(request.Body).Replace(path, own))
		}
		s.taken[claimKey(path, own)] = true
		return own
	}
	p.id, p.token = rawjson.Value(m.ID), rawjson.Value(m.Meta(metaProgress).Raw)
	p.sentID, p.sentToken = claim(idPath, p.id), claim(tokenPath, p.token)
	request.ID = string(p.sentID)
	s.posts = append(s.posts, p)
}

const (
	idPath    = "id"
	tokenPath = "params._meta." + metaProgress
)

// claimKey takes "7" for 7, as the pairing of replies does.
func claimKey(path string, value rawjson.Value) string {
	return path + " " + gjson.Parse(string(value)).String()
}

// dismiss closes p. The id of a request that was given up stays taken: its reply may yet come.
func (s *stdioServer) dismiss(p *post, answered bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.posts = slices.DeleteFunc(s.posts, func(other *post) bool { return other == p })
	if answered {
		delete(s.taken, claimKey(idPath, p.sentID))
		delete(s.taken, claimKey(tokenPath, p.sentToken))
	}
}

func (s *stdioServer) cancel(ctx context.Context, p *post) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer stop()
	body := fmt.Sprintf(`{"jsonrpc":"2.0","method":%q,"params":{"requestId":%s}}`, mcp.Cancelled, p.sentID)
	s.transport.Send(ctx, &exchange.Exchange{Request: exchange.Request{Method: mcp.Cancelled, Body: body}}, wire.Quiet{})
}

// route hands a request or a notification of the server's to the stream that it belongs on.
func (s *stdioServer) route(m wire.Message) {
	p := s.addressee(m)
	if p == nil {
		select {
		case s.unasked <- m.Text:
		default: // nobody listens
		}
		return
	}
	text := string(rawjson.Value(m.Text).Replace("params."+metaProgress, p.token).Replace("params._meta."+gjson.Escape(metaSubscription), p.id))
	s.tap.add(len(text), func() { s.tap.inReply(p.passage, text) })
	select {
	case p.events <- text:
	case <-p.done:
	}
}

// addressee returns the request that m names or, if it names none, the newest.
func (s *stdioServer) addressee(m wire.Message) *post {
	token, subscription := rawjson.Value(m.Params.Get(metaProgress).Raw), rawjson.Value(m.Meta(metaSubscription).Raw)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range slices.Backward(s.posts) {
		if token != "" && token == p.sentToken || subscription != "" && subscription == p.sentID ||
			token == "" && subscription == "" && p.method != methodListen {
			return p
		}
	}
	return nil
}

// listen serves the stream on which a 2025 server speaks unasked.
func (s *stdioServer) listen(w http.ResponseWriter, r *http.Request) {
	out := &wire.EventWriter{To: w}
	for out.Open(http.StatusOK); ; {
		select {
		case message := <-s.unasked:
			out.Send(message)
		case <-s.stopped:
			return
		case <-r.Context().Done():
			return
		}
	}
}

// statusOf returns the HTTP status that the 2026 revision gives a reply.
func statusOf(request wire.Message, reply string) int {
	if !mcp.IsModern(request.Revision()) {
		return http.StatusOK
	}
	switch rawjson.Value(reply).Get("error.code").Int() {
	case mcp.MethodNotFound:
		return http.StatusNotFound
	case mcp.HeaderMismatch, mcp.MissingCapability, mcp.UnsupportedRevision:
		return http.StatusBadRequest
	}
	return http.StatusOK
}
