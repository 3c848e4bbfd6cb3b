package proxy

import (
	"crypto/rand"
	"io"
	"net/http"
	"slices"
	"sync"

	"mcpdig/internal/client"
	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/wire"
)

// maxServers bounds the processes that run at once; the longest unused gives way.
const maxServers = 32

// stdioServers is a stdio server as HTTP clients meet it. Each handshake gets a
// process and a session of its own, and requests with no session share one.
type stdioServers struct {
	*Proxy
	path string

	mu sync.Mutex
	// running has the most recently used last.
	running  []*stdioServer
	closed   bool
	stopping sync.WaitGroup
}

func (b *stdioServers) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	session := r.Header.Get(mcp.HeaderSession)
	var server *stdioServer
	if session != "" {
		server, _ = b.find(session, false)
	}
	switch {
	case r.URL.Path != b.path || session != "" && server == nil:
		http.NotFound(w, r)
	case r.Method == http.MethodPost:
		b.post(w, r, server)
	case r.Method == http.MethodGet && server != nil:
		server.listen(w, r)
	case r.Method == http.MethodDelete && server != nil:
		b.stop(server)
		w.WriteHeader(http.StatusNoContent)
	default:
		w.Header().Set("Allow", http.MethodPost)
		w.WriteHeader(http.StatusMethodNotAllowed)
	}
}

func (b *stdioServers) post(w http.ResponseWriter, r *http.Request, server *stdioServer) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, b.config.Server.MaxSize))
	if err != nil {
		http.Error(w, b.excuse(err.Error()), http.StatusRequestEntityTooLarge)
		return
	}
	m := wire.ReadMessage(wire.OneLine(string(body)))
	if server == nil {
		var session string
		if m.Method == mcp.Initialize {
			session = rand.Text()
			w.Header().Set(mcp.HeaderSession, session)
		}
		var failure *exchange.Failure
		if server, failure = b.find(session, true); failure != nil {
			b.tap.settle(b.tap.begin(&passage{}, client.RequestOf(m)), exchange.Exchange{Failure: failure})
			b.badGateway(w, failure)
			return
		}
	}
	if failure := server.post(w, r, m); failure != nil && failure.Code != exchange.Interrupted {
		b.stop(server)
	}
}

// find returns the server of a session, and may start it.
func (b *stdioServers) find(session string, start bool) (*stdioServer, *exchange.Failure) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.IndexFunc(b.running, func(s *stdioServer) bool { return s.session == session }); i >= 0 {
		server := b.running[i]
		select {
		case <-server.transport.Ended():
			b.stopAt(i)
		default:
			b.running = append(slices.Delete(b.running, i, i+1), server)
			return server, nil
		}
	}
	if !start || b.closed {
		return nil, &exchange.Failure{Code: exchange.SpawnFailed, Message: "the proxy is ending"}
	}
	server := &stdioServer{Proxy: b.Proxy, session: session, taken: map[string]bool{}, unasked: make(chan string, maxEvents), stopped: make(chan struct{})}
	options := wire.Options{MaxSize: b.config.Server.MaxSize, Trace: stderrTracer{tap: b.tap}, Secrets: b.config.Secrets}
	var failure *exchange.Failure
	if server.transport, failure = wire.StartStdio(b.config.Server.Command, options, hearer{hear: server.route}); failure != nil {
		return nil, failure
	}
	if len(b.running) == maxServers {
		b.stopAt(0)
	}
	b.running = append(b.running, server)
	return server, nil
}

func (b *stdioServers) stop(server *stdioServer) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.Index(b.running, server); i >= 0 {
		b.stopAt(i)
	}
}

func (b *stdioServers) stopAt(i int) {
	close(b.running[i].stopped)
	b.stopping.Go(b.running[i].transport.Close)
	b.running = slices.Delete(b.running, i, i+1)
}

func (b *stdioServers) close() {
	b.mu.Lock()
	for b.closed = true; len(b.running) > 0; {
		b.stopAt(0)
	}
	b.mu.Unlock()
	b.stopping.Wait()
}

// A stderrTracer passes on a server's stderr.
type stderrTracer struct {
	wire.Quiet
	tap *tap
}

func (t stderrTracer) ServerStderr(line string) {
	t.tap.add(len(line), func() { t.tap.passStderr(line) })
}
