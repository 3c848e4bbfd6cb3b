package once

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"

	"golang.org/x/net/http2"
)

// certificate is httptest's own, which is valid for 127.0.0.1.
var certificate = sync.OnceValue(func() tls.Certificate {
	s := httptest.NewTLSServer(nil)
	defer s.Close()
	return s.TLS.Certificates[0]
})

// A tapListener ends TLS itself, so that faults can strike on either side of it.
type tapListener struct {
	net.Listener
	w *world
}

func (l tapListener) Accept() (net.Conn, error) {
	line, err := l.w.accept(l.Listener)
	if err != nil {
		return nil, err
	}
	t := &tap{Conn: meter{line, l.w}, line: line, w: l.w, budget: -1}
	if l.w.Network.TLS {
		protocol := map[bool]string{false: "http/1.1", true: "h2"}[l.w.Network.HTTP2]
		t.Conn = tls.Server(t.Conn, &tls.Config{Certificates: []tls.Certificate{certificate()}, NextProtos: []string{protocol}})
	}
	return t, nil
}

// A meter breaks the line that carries the byte which the schedule names.
type meter struct {
	net.Conn
	w *world
}

func (m meter) Read(p []byte) (int, error) {
	n, err := m.Conn.Read(p)
	if passed, how := m.count(true, n); how != none {
		m.snap(how)
		return passed, io.EOF
	}
	return n, err
}

func (m meter) Write(p []byte) (int, error) {
	passed, how := m.count(false, len(p))
	n, err := m.Conn.Write(p[:passed])
	if how != none {
		m.snap(how)
		err = net.ErrClosed
	}
	return n, err
}

func (m meter) count(inbound bool, n int) (passed int, how kind) {
	m.w.mu.Lock()
	defer m.w.mu.Unlock()
	b := m.w.traffic
	if b == nil || b.Inbound != inbound {
		return n, none
	}
	if b.Byte >= n {
		b.Byte -= n
		return n, none
	}
	m.w.traffic, m.w.hits[map[bool]string{true: hitBreakIn, false: hitBreakOut}[inbound]] = nil, true
	return b.Byte, b.Kind
}

func (m meter) snap(how kind) {
	if how == stall {
		<-m.w.ctx.Done()
	}
	drop(m.Conn.(*net.TCPConn), how)
}

func drop(line *net.TCPConn, how kind) {
	if how == reset {
		_ = line.SetLinger(0)
	}
	line.Close()
}

// A tap sits on a connection's plain text, where it can aim at one request.
type tap struct {
	net.Conn
	line     *net.TCPConn
	w        *world
	requests atomic.Int32

	mu       sync.Mutex
	received []byte
	// budget is how much more is written before the cut, or negative.
	budget int
	onCut  func()
}

func (t *tap) Read(p []byte) (int, error) {
	n, err := t.Conn.Read(p)
	if bytes.Contains(p[:n], []byte(`"tools/call"`)) {
		if f := t.w.next(calls, cutRequest); f.Kind != none {
			t.w.struck(calls, f)
			t.line.Close()
			return n * f.N / 400, io.EOF
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.received = append(t.received, p[:n]...)
	return n, err
}

func (t *tap) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.budget < 0 || t.budget >= len(p) {
		t.budget -= len(p)
		return t.Conn.Write(p)
	}
	n, _ := t.Conn.Write(p[:t.budget])
	t.onCut()
	t.line.Close()
	return n, net.ErrClosed
}

func (t *tap) cutAfter(n int, onCut func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.budget, t.onCut = n, onCut
}

// streamOf returns the HTTP/2 stream that last carried body.
func (t *tap) streamOf(body string) (id uint32) {
	t.mu.Lock()
	defer t.mu.Unlock()
	frames := http2.NewFramer(nil, bytes.NewReader(t.received[len(http2.ClientPreface):]))
	for frame, err := frames.ReadFrame(); err == nil; frame, err = frames.ReadFrame() {
		if data, ok := frame.(*http2.DataFrame); ok && string(data.Data()) == body {
			id = data.StreamID
		}
	}
	return id
}

// inject writes the frame of an HTTP/2 fault. Some of them claim that the request
// was not handled, and send net/http to try again; after the work, that is a lie.
func (t *tap) inject(f fault, body string) {
	frames, id := http2.NewFramer(t, nil), t.streamOf(body)
	switch f.Kind {
	case refuseStream:
		_ = frames.WriteRSTStream(id, http2.ErrCodeRefusedStream)
	case resetStream:
		_ = frames.WriteRSTStream(id, variant(f, http2.ErrCodeProtocol, http2.ErrCodeCancel, http2.ErrCodeInternal, http2.ErrCodeNo))
	default:
		_ = frames.WriteGoAway(variant(f, 0, max(id, 2)-2, id), variant(f, http2.ErrCodeNo, http2.ErrCodeEnhanceYourCalm), nil)
	}
}

// tunnel is a proxy for CONNECT, to this world alone.
func (w *world) tunnel(rw http.ResponseWriter, _ *http.Request) {
	far, err := net.Dial("tcp", w.address())
	if err != nil {
		rw.WriteHeader(http.StatusBadGateway)
		return
	}
	defer far.Close()
	near, _, err := http.NewResponseController(rw).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(far, near)
		far.Close()
	}()
	_, _ = io.Copy(near, far)
}
