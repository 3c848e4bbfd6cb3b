package once

import (
	"context"
	"maps"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

// A world is all that one schedule's call can meet: the server, and the faults before it.
type world struct {
	schedule
	// ctx ends once the client is done.
	ctx    context.Context
	end    func()
	socket *os.File
	url    string
	// listen ends the time in which connections are refused.
	listen func()
	// busy is read-locked by all that may yet run the tool.
	busy sync.RWMutex

	issuer issuer

	mu        sync.Mutex
	server    *server
	pending   map[target][]fault
	traffic   *lineBreak
	interrupt func()
	stream    *eventStream
	listener  net.Listener
	lines     []*net.TCPConn
	hits      map[string]bool
}

// newWorld holds a port without listening on it, so that a refused connection can reach nobody else.
func newWorld(s schedule) (*world, error) {
	w := &world{schedule: s, hits: map[string]bool{}}
	w.ctx, w.end = context.WithCancel(context.Background())
	syscall.ForkLock.RLock()
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	syscall.CloseOnExec(fd)
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	w.socket = os.NewFile(uintptr(fd), "socket")
	if err := syscall.Bind(fd, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		return nil, err
	}
	bound, err := syscall.Getsockname(fd)
	if err != nil {
		return nil, err
	}
	scheme := map[bool]string{false: "http://", true: "https://"}[s.Network.TLS]
	w.url = scheme + (&net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: bound.(*syscall.SockaddrInet4).Port}).String()
	w.listen = sync.OnceFunc(func() {
		if err := syscall.Listen(fd, 64); err != nil {
			panic(err)
		}
		w.serve()
	})
	return w, nil
}

func (w *world) serve() {
	listener, err := net.FileListener(w.socket)
	if err != nil {
		panic(err)
	}
	w.locked(func() { w.listener = listener })
	if w.Server.Transport == stdio {
		go w.serveStdio(listener)
	} else {
		go w.serveHTTP(listener)
	}
}

func (w *world) locked(f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f()
}

// arm puts the schedule's own server in place, with its faults.
func (w *world) arm() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.server, w.pending = newServer(w.Server), map[target][]fault{}
	clear(w.hits)
	maps.Copy(w.pending, w.Faults)
	if w.Network.Break != nil {
		w.traffic = new(*w.Network.Break)
	}
}

func (w *world) current() *server {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.server
}

// next takes the target's next fault, if it is of that kind or only is "".
func (w *world) next(t target, only kind) fault {
	w.mu.Lock()
	defer w.mu.Unlock()
	faults := w.pending[t]
	if len(faults) == 0 || only != "" && faults[0].Kind != only {
		return fault{Kind: none}
	}
	w.pending[t] = faults[1:]
	return faults[0]
}

// hit notes something that really happened.
func (w *world) hit(what string) { w.locked(func() { w.hits[what] = true }) }

// struck notes a fault. One that claims to follow the work counts only if there was some.
func (w *world) struck(t target, f fault) {
	switch {
	case t != calls:
		w.hit(faultIn(t))
	case !f.late() || w.current().executions.Load() > 0:
		w.hit(f.String())
		w.hit(f.detail())
	}
}

func (w *world) pressCtrlC() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.interrupt()
}

// accept returns a line that settle knows of.
func (w *world) accept(listener net.Listener) (*net.TCPConn, error) {
	conn, err := listener.Accept()
	if err != nil {
		return nil, err
	}
	line := conn.(*net.TCPConn)
	w.locked(func() { w.lines = append(w.lines, line) })
	return line, nil
}

// inFlight lets a request that the client gave up on reach the tool all the same.
const inFlight = 20 * time.Millisecond

// settle ends the world, and returns how often the tool ran.
func (w *world) settle() int {
	time.Sleep(inFlight)
	w.end()
	w.locked(func() {
		if w.listener != nil {
			w.listener.Close()
		}
		for _, line := range w.lines {
			line.Close()
		}
	})
	w.socket.Close()
	w.busy.Lock()
	defer w.busy.Unlock()
	for what := range w.current().seen.Range {
		w.hit(what.(string))
	}
	return int(w.current().executions.Load())
}
