package once

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
)

type tapKey struct{}

func (w *world) address() string {
	_, address, _ := strings.Cut(w.url, "://")
	return address
}

func (w *world) serveHTTP(listener net.Listener) {
	routes := http.NewServeMux()
	routes.HandleFunc("POST /mcp", w.post)
	routes.HandleFunc("POST /mcp/messages", w.post)
	routes.HandleFunc("GET /mcp", w.get)
	routes.HandleFunc("POST /token", w.post)
	routes.HandleFunc("GET /.well-known/", w.metadata)
	s := http.Server{Handler: routes, Protocols: new(http.Protocols), ErrorLog: log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return w.ctx },
		ConnContext: func(ctx context.Context, c net.Conn) context.Context { return context.WithValue(ctx, tapKey{}, c) },
	}
	s.Protocols.SetHTTP1(true)
	s.Protocols.SetUnencryptedHTTP2(true)
	_ = s.Serve(tapListener{listener, w})
}

// An eventStream is a response of events, which begins with the first.
type eventStream struct {
	tap *tap

	mu           sync.Mutex
	rw           http.ResponseWriter
	began, ended bool
}

func (s *eventStream) event(field, data string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return
	}
	s.began = true
	s.rw.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(s.rw, "%s\ndata: %s\n\n", field, oneLine(data))
	_ = http.NewResponseController(s.rw).Flush()
}

func (s *eventStream) send(message string) { s.event("event: message", message) }

func oneLine(message string) string { return strings.ReplaceAll(message, "\n", "") }

// get serves the stream of HTTP+SSE, or the rest of a stream that broke.
func (w *world) get(rw http.ResponseWriter, r *http.Request) {
	if !w.admit(rw, r) {
		return
	}
	s, stream := w.current(), &eventStream{rw: rw, tap: r.Context().Value(tapKey{}).(*tap)}
	if reply, ok := s.replies.Load(r.Header.Get("Last-Event-ID")); ok {
		w.hit(hitResumed)
		stream.send(reply.(string))
		return
	}
	if s.Transport != oldSSE {
		rw.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	w.locked(func() { w.stream = stream })
	stream.event("event: endpoint", "/mcp/messages")
	<-r.Context().Done()
	stream.mu.Lock()
	defer stream.mu.Unlock()
	stream.ended = true
}

// A post is one request on its way through the gateway.
type post struct {
	turn
	w      *world
	rw     http.ResponseWriter
	r      *http.Request
	tap    *tap
	target target
	fault  fault
	// own is the response as a stream, and shared the stream of HTTP+SSE.
	own, shared *eventStream
}

func (w *world) post(rw http.ResponseWriter, r *http.Request) {
	w.busy.RLock()
	defer w.busy.RUnlock()
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	p := &post{w: w, rw: rw, r: r, tap: r.Context().Value(tapKey{}).(*tap), target: targetOf(string(body)), own: &eventStream{rw: rw}}
	p.turn = turn{server: w.current(), ctx: r.Context(), message: string(body), header: r.Header}
	p.tap.requests.Add(1)
	switch {
	case r.URL.Path == "/token":
		p.target = tokens
	case !w.admit(rw, r):
		return
	case (p.Transport == oldSSE) != (r.URL.Path == "/mcp/messages"):
		rw.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	p.fault = w.next(p.target, "")
	p.chooseStream()
	p.serve()
}

func (p *post) chooseStream() {
	switch {
	case p.target == tokens:
	case p.Transport == oldSSE:
		p.w.locked(func() { p.shared = p.w.stream })
		p.send = p.shared.send
	case p.Transport == httpJSON:
	case p.fault.Kind == gateway && p.Tool != askingTool: // it buffers, so that it can still set the status
	case p.Resumable && !p.modern():
		p.send = func(message string) { p.own.event("id: "+p.id(), message) }
	default:
		p.send = p.own.send
	}
}

func (p *post) work() string {
	if p.target == tokens {
		return p.w.issuer.grant(p.message)
	}
	reply := p.handle()
	if p.target == calls {
		p.replies.Store(p.id(), reply)
	}
	return reply
}

func (p *post) serve() {
	switch f := p.fault; {
	case f.Kind == cutReply:
		tap := p.tap
		if p.shared != nil && f.After {
			tap = p.shared.tap
		}
		tap.cutAfter(f.N, func() { p.w.struck(p.target, f) })
		p.deliver(p.work())
	case f.Kind == closeIdle:
		p.deliver(p.work())
		if http.NewResponseController(p.rw).Flush() == nil {
			p.w.struck(p.target, f)
		}
		p.tap.line.Close()
	case f.Kind == none && p.shared != nil:
		p.rw.WriteHeader(http.StatusAccepted)
		p.ctx = p.w.ctx
		go func() {
			p.w.busy.RLock()
			defer p.w.busy.RUnlock()
			if reply := p.work(); reply != "" {
				p.send(reply)
			}
		}()
	case f.Kind == none:
		p.deliver(p.work())
	case f.late():
		p.strike(p.work())
	default:
		p.strike("")
	}
}

func (p *post) deliver(reply string) {
	if p.get("method").Str == "initialize" && !p.Lenient {
		p.rw.Header().Set("Mcp-Session-Id", "s1")
	}
	switch {
	case reply == "":
		p.rw.WriteHeader(http.StatusAccepted)
	case p.shared != nil:
		p.send(reply)
		p.rw.WriteHeader(http.StatusAccepted)
	case p.send != nil:
		p.send(reply)
	default:
		p.rw.Header().Set("Content-Type", "application/json")
		p.rw.Header().Set("Content-Length", fmt.Sprint(len(reply)))
		if strings.Contains(reply, `"code":-3202`) {
			p.rw.WriteHeader(http.StatusBadRequest)
		}
		_, _ = io.WriteString(p.rw, reply)
	}
}

// strike lets the fault happen. reply is what the server said, if it came to that.
func (p *post) strike(reply string) {
	f := p.fault
	if p.own.began && f.Kind == gateway { // too late for a status
		f.Kind = hangUp
	}
	p.w.struck(p.target, f)
	switch f.Kind {
	case gateway, refusal, rateLimit, redirect:
		f.page().write(p.rw, p.r)
	case expiry, stepUp:
		p.w.issuer.tighten(f.Kind)
		if p.answersQuestion() {
			p.w.hit(hitExpiredBetweenRounds)
		}
		p.w.admit(p.rw, p.r)
	case rpcRefusal, rpcFailure:
		if p.id() != "" {
			reply = f.rpcError(&p.turn)
		}
		p.deliver(reply)
	case goAway, resetStream, refuseStream:
		p.tap.inject(f, p.message)
		panic(http.ErrAbortHandler)
	case interrupt:
		if p.w.pressCtrlC(); reply != "" && f.N%2 == 0 {
			p.deliver(reply)
			return
		}
		fallthrough
	case stall:
		<-p.ctx.Done()
		panic(http.ErrAbortHandler)
	default:
		if p.target == calls && p.tap.requests.Load() > 1 && f.late() && !p.own.began {
			p.w.hit(hitStale)
		}
		drop(p.tap.line, f.Kind)
	}
}

func (p *post) answersQuestion() bool {
	return p.get("params.requestState").Exists() || p.get("params.arguments.confirmationToken").Exists()
}
