package wire

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"mcpdig/internal/exchange"
)

// A mux matches replies to requests where all share one stream: stdio and HTTP+SSE.
type mux struct {
	listener Listener

	mu      sync.Mutex
	waiting []*waiter
	// loose counts what we sent that awaits no reply, and settled is how much
	// of that the server is known to have got past.
	loose, settled int

	ended   chan struct{}
	failure *exchange.Failure
}

type waiter struct {
	request     exchange.Request
	setup       bool
	looseBefore int
	reply       chan string
	// unclaimed is an error with no id that came meanwhile, and may be for something else.
	unclaimed atomic.Pointer[string]
}

func newMux(listener Listener) *mux {
	return &mux{listener: listener, ended: make(chan struct{})}
}

// send calls write, and waits for the reply if one is due and write reports true.
func (m *mux) send(ctx context.Context, ex *exchange.Exchange, write func() bool) {
	select {
	case <-m.ended:
		ex.Failure = m.failure
		return
	default:
	}
	w := m.enlist(ex)
	if w == nil {
		write()
		return
	}
	defer m.dismiss(w)
	if !write() {
		return
	}
	select {
	case ex.Response.Body = <-w.reply:
		return
	case <-m.ended:
		ex.Failure = m.failure
	case <-ctx.Done():
		ex.Failure = Stopped(ctx)
	}
	select {
	case ex.Response.Body = <-w.reply: // the server's last words
		ex.Failure = nil
	default:
		if text := w.unclaimed.Load(); text != nil {
			ex.Warn("unclaimed_error", "an error with no id came, which may be for this request or for an earlier message: "+*text)
		}
	}
}

func (m *mux) enlist(ex *exchange.Exchange) *waiter {
	awaits := awaitsReply(ex.Request)
	m.mu.Lock()
	defer m.mu.Unlock()
	if !awaits {
		m.loose++
		return nil
	}
	w := &waiter{request: ex.Request, setup: ex.Setup, looseBefore: m.loose, reply: make(chan string, 1)}
	m.waiting = append(m.waiting, w)
	return w
}

func (m *mux) dismiss(w *waiter) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if i := slices.Index(m.waiting, w); i >= 0 {
		m.waiting = slices.Delete(m.waiting, i, i+1)
		m.loose++ // its answer may still come
	}
}

// route delivers what text holds, and reports false if that is not JSON-RPC.
func (m *mux) route(text string) (understood bool) {
	for message := range unbatch(text) {
		switch {
		case message.isCall():
			m.listener.Heard(message)
		case message.isReply():
			if w := m.claim(message); w != nil {
				w.reply <- replyText(w.request, message, text)
			}
		default:
			continue
		}
		understood = true
	}
	return understood
}

// claim finds the request that reply answers. An error with no id goes to a
// call only if nothing else can have caused it: some servers answer a
// notification so, and that must not read as "the call was refused".
func (m *mux) claim(reply Message) *waiter {
	m.mu.Lock()
	defer m.mu.Unlock()
	i := slices.IndexFunc(m.waiting, func(w *waiter) bool { return reply.answers(w.request) })
	if i < 0 {
		i = slices.IndexFunc(m.waiting, func(w *waiter) bool {
			rival := func(other *waiter) bool { return other != w && !standing(other.request) }
			alone := m.settled == m.loose && !slices.ContainsFunc(m.waiting, rival)
			return w.request.ID == "" || reply.ID == "" && reply.hasError && (w.setup || alone)
		})
	}
	if i < 0 {
		if reply.ID == "" && reply.hasError {
			for _, w := range m.waiting {
				w.unclaimed.Store(&reply.Text)
			}
		}
		return nil
	}
	w := m.waiting[i]
	m.waiting = slices.Delete(m.waiting, i, i+1)
	m.settled = max(m.settled, w.looseBefore)
	return w
}

// end fails every request from now on. It is called once.
func (m *mux) end(failure *exchange.Failure) {
	m.failure = failure
	close(m.ended)
}

// Ended implements Shared.
func (m *mux) Ended() <-chan struct{} { return m.ended }

// Failure implements Shared.
func (m *mux) Failure() *exchange.Failure { return m.failure }
