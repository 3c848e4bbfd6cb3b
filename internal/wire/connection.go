package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"time"

	"mcpdig/internal/exchange"
)

// connectionProgress notes how far a request got. net/http reports from its own
// goroutines, even after the request has been given up.
type connectionProgress struct {
	mu        sync.Mutex
	timing    exchange.Timing
	connected bool
}

func (p *connectionProgress) watch(ctx context.Context) context.Context {
	start := time.Now()
	phaseStart := start
	locked := func(f func()) {
		p.mu.Lock()
		defer p.mu.Unlock()
		f()
	}
	endPhase := func(d *time.Duration) {
		locked(func() { *d, phaseStart = time.Since(phaseStart), time.Now() })
	}
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		DNSDone:              func(httptrace.DNSDoneInfo) { endPhase(&p.timing.DNS) },
		ConnectDone:          func(string, string, error) { endPhase(&p.timing.Connect) },
		TLSHandshakeDone:     func(tls.ConnectionState, error) { endPhase(&p.timing.TLS) },
		GotConn:              func(httptrace.GotConnInfo) { locked(func() { p.connected = true }) },
		GotFirstResponseByte: func() { locked(func() { p.timing.FirstByte = time.Since(start) }) },
	})
}

// report copies the times, and says whether the request may have left. From the
// moment that it has a connection, nobody can rule that out.
func (p *connectionProgress) report(timing *exchange.Timing) (sent bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.timing.Start = timing.Start
	*timing = p.timing
	return p.connected
}

func networkCode(err error, sent bool) string {
	operation, _ := errors.AsType[*net.OpError](err)
	// In TLS 1.3 a server refuses a client's certificate only after the handshake.
	alerted := operation != nil && operation.Op == "remote error"
	switch {
	case sent && !alerted:
		return exchange.ConnectionLost
	case alerted, is[*tls.CertificateVerificationError](err), is[tls.RecordHeaderError](err), errors.Is(err, http.ErrSchemeMismatch):
		return exchange.TLS
	case is[*net.DNSError](err):
		return exchange.DNS
	case errors.Is(err, errRefused):
		return exchange.ConnectionRefused
	}
	return exchange.ConnectionFailed
}

// NetworkMessage leaves out what net/http tells programmers when it would have liked to resend.
func NetworkMessage(err error) string {
	return strings.NewReplacer("http2: Transport: cannot retry err [", "", "http2: Transport received ", "",
		"] after Request.Body was written; define Request.GetBody to avoid this error", "").Replace(err.Error())
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}

// Within resolves reference against base, and reports whether the result is on
// the same origin: the only place where a request's credentials may go.
func Within(base, reference string) (string, bool) {
	from, err := url.Parse(base)
	if err != nil {
		return "", false
	}
	to, err := from.Parse(reference)
	if err != nil {
		return "", false
	}
	return to.String(), origin(from) == origin(to)
}

func origin(u *url.URL) string {
	port := u.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[u.Scheme]
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), port)
}
