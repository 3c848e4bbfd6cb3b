package wire

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync"
	"time"

	"mcpdig/internal/exchange"
	"mcpdig/internal/lines"
	"mcpdig/internal/loopback"
)

// NewRoundTripper returns the HTTP transport for all of a command's traffic. It
// honours the proxy variables.
func NewRoundTripper(config *tls.Config) *http.Transport {
	return &http.Transport{
		Proxy:               proxyFor,
		DialContext:         (&net.Dialer{KeepAlive: 30 * time.Second}).DialContext,
		TLSClientConfig:     config,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 1024,
		// Below the 5 s after which Node and uvicorn hang up. A call written to
		// a connection that is just closing can only be judged "maybe", and a
		// person at a prompt would often meet one.
		IdleConnTimeout:        4 * time.Second,
		MaxResponseHeaderBytes: 1 << 20,
	}
}

// proxyFor spares loopback in every spelling, since a token may go there in the clear.
func proxyFor(request *http.Request) (*url.URL, error) {
	if loopback.Host(request.URL.Hostname()) {
		return nil, nil
	}
	return http.ProxyFromEnvironment(request)
}

// HTTP is the Streamable HTTP transport. Each request names its URL and headers.
type HTTP struct {
	Options
	RoundTripper http.RoundTripper
	// Credentials may be nil.
	Credentials Credentials
}

// Credentials sign each request, and learn from its response.
type Credentials interface {
	Sign(ctx context.Context, method string, request exchange.Request) *exchange.Failure
	Observe(exchange.Exchange)
	// Announce names the endpoint of an HTTP+SSE stream.
	Announce(endpoint string)
}

// Close does nothing: a session belongs to the client.
func (h *HTTP) Close() {}

// Send posts the request and reads its reply from a JSON body or an event stream.
func (h *HTTP) Send(ctx context.Context, ex *exchange.Exchange, listener Listener) {
	defer timed(ex)()
	body := h.open(ctx, http.MethodPost, ex, listener)
	if body == nil {
		return
	}
	if isEventStream(ex.Response) && awaitsReply(ex.Request) && !body.startsWith('{') {
		h.readStream(ctx, body, ex, listener)
		return
	}
	defer body.Close()
	if !isEventStream(ex.Response) || awaitsReply(ex.Request) {
		h.readBody(ctx, body, ex, listener)
	}
}

// lingerWait lets a gateway pass a request on before it sees us leave.
const lingerWait = 10 * time.Millisecond

// Delete ends the session that the headers of ex name. The answer would change
// nothing, so once the request is written it is not worth a round trip.
func (h *HTTP) Delete(ex *exchange.Exchange) {
	written, answered := make(chan struct{}), make(chan struct{})
	wrote := sync.OnceFunc(func() { time.AfterFunc(lingerWait, func() { close(written) }) })
	patient, cancel := context.WithTimeout(context.Background(), time.Second)
	go func() {
		defer close(answered)
		defer cancel()
		traced := httptrace.WithClientTrace(patient, &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { wrote() }})
		if body := h.open(traced, http.MethodDelete, ex, Quiet{}); body != nil {
			body.Close()
		}
	}()
	if h.Trace != (Quiet{}) {
		<-answered // a trace shows the answer
	}
	select {
	case <-written:
	case <-answered:
	}
}

// open sends the request and returns the body once the headers are in, or nil
// with ex.Failure set. It follows no redirect.
func (h *HTTP) open(ctx context.Context, method string, ex *exchange.Exchange, listener Listener) *body {
	if h.Credentials != nil {
		if ex.Failure = h.Credentials.Sign(ctx, method, ex.Request); ex.Failure != nil {
			return nil
		}
		defer func() { h.Credentials.Observe(*ex) }()
	}
	leave(ex, listener)
	// The request outlives ctx once its reply is in, so that the rest of a
	// stream can be drained and the connection used again.
	requestCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	detach := context.AfterFunc(ctx, cancel)
	var progress connectionProgress
	request, err := newRequest(progress.watch(requestCtx), method, ex.Request)
	if err == nil {
		err = ctx.Err()
	}
	var response *http.Response
	if err == nil {
		h.traceRequest(method, ex.Request)
		response, err = h.RoundTripper.RoundTrip(request) //nolint:bodyclose // the caller closes it
	}
	ex.Sent = progress.report(&ex.Timing)
	if err != nil {
		ex.Failure = h.failure(ctx, err, ex.Sent)
		detach()
		cancel()
		return nil
	}
	ex.Sent = true
	ex.Response = exchange.Response{Status: response.StatusCode, Header: response.Header}
	h.Secrets.AddCookies(response.Header)
	h.Trace.Headers(response.StatusCode, response.Header, ex.Timing)
	return &body{ReadCloser: response.Body, length: response.ContentLength, detach: detach, cancel: cancel}
}

func newRequest(ctx context.Context, method string, r exchange.Request) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, r.URL, strings.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	// With no way to rewind the body, net/http cannot send a request again.
	request.GetBody = nil
	request.Header = r.Header
	if host := r.Header.Get("Host"); host != "" {
		request.Host = host
	}
	return request, nil
}

func (h *HTTP) traceRequest(method string, request exchange.Request) {
	if method == http.MethodPost {
		h.Trace.Sending(request)
	} else {
		h.Trace.Note(method + " " + request.URL)
	}
}

func (h *HTTP) readBody(ctx context.Context, body *body, ex *exchange.Exchange, listener Listener) {
	if body.length > h.MaxSize {
		ex.Failure = TooLarge(h.MaxSize)
		return
	}
	text, err := readAll(watched{io.LimitReader(body, h.MaxSize+1), func(chunk []byte) {
		if !blank(chunk) {
			listener.Receiving()
		}
	}}, body.length, h.MaxSize+1)
	if int64(len(text)) > h.MaxSize {
		ex.Failure = TooLarge(h.MaxSize)
		return
	}
	if ex.Response.Body = text; text != "" {
		h.Trace.Received(text)
	}
	if err != nil {
		ex.Failure = h.failure(ctx, err, true)
	}
}

// maxTrustedLength is the most memory that is set aside on a header's word alone.
const maxTrustedLength = 64 << 20

// readAll holds a body about once. A length below zero is unknown.
func readAll(r io.Reader, length, limit int64) (string, error) {
	text, chunk := lines.Text{Limit: limit}, int64(32<<10)
	if length >= 0 {
		text.Grow(int(min(length, maxTrustedLength)))
		chunk = min(length+1, 256<<10)
	}
	_, err := io.CopyBuffer(&text, r, make([]byte, chunk))
	return text.String(), err
}

func isEventStream(response exchange.Response) bool {
	// Whatever its parameters are: mime.ParseMediaType gives up on a repeated one.
	kind, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
	return strings.EqualFold(strings.TrimSpace(kind), "text/event-stream")
}

func (o Options) failure(ctx context.Context, err error, sent bool) *exchange.Failure {
	switch {
	case ctx.Err() != nil:
		return Stopped(ctx)
	case errors.Is(err, lines.ErrTooLong):
		return TooLarge(o.MaxSize)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		if sent {
			return &exchange.Failure{Code: exchange.ConnectionLost, Message: "the connection closed before the whole reply came"}
		}
	}
	return &exchange.Failure{Code: networkCode(err, sent), Message: NetworkMessage(err)}
}

// A body is a response body together with the request that it keeps alive.
type body struct {
	io.ReadCloser
	length int64
	detach func() bool
	cancel func()
}

func (b *body) Close() error {
	b.detach()
	defer b.cancel()
	return b.ReadCloser.Close()
}

// startsWith looks at the first byte without taking it. A gateway that refuses
// a request may send plain JSON under the stream's content type.
func (b *body) startsWith(c byte) bool {
	buffered := bufio.NewReaderSize(b.ReadCloser, 16)
	b.ReadCloser = struct {
		io.Reader
		io.Closer
	}{buffered, b.ReadCloser}
	first, err := buffered.Peek(1)
	return err == nil && first[0] == c
}

// drain closes a stream whose reply is in. The end of the stream is normally
// right behind, and reading it saves the next request a new connection; a
// server that holds the stream open delays nobody.
func (b *body) drain() {
	b.detach()
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer time.AfterFunc(time.Second, b.cancel).Stop()
		_, _ = io.CopyN(io.Discard, b, 64<<10)
		b.Close()
	}()
	select {
	case <-done:
	case <-time.After(time.Millisecond):
	}
}

// watched tells of each chunk that is read.
type watched struct {
	io.Reader
	read func(chunk []byte)
}

func (w watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if n > 0 {
		w.read(p[:n])
	}
	return n, err
}

// midMessage calls receiving for each chunk from the inside of a long line. Short
// lines, such as keep-alive comments or a flood of logs, say nothing of the work.
func midMessage(r io.Reader, receiving func()) io.Reader {
	return watched{r, func(chunk []byte) {
		if bytes.IndexByte(chunk, '\n') < 0 && bytes.IndexByte(chunk, '\r') < 0 && !blank(chunk) {
			receiving()
		}
	}}
}

// blank reports whether chunk is only the padding that keeps a connection alive.
func blank(chunk []byte) bool { return len(bytes.TrimSpace(chunk)) == 0 }
