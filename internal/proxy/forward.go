package proxy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/wire"
)

// A forwarder joins HTTP clients to an HTTP server, byte for byte.
type forwarder struct {
	*Proxy
	path      string
	server    *url.URL
	transport http.RoundTripper
	reverse   httputil.ReverseProxy
	// endpoints maps where clients of HTTP+SSE post to where the server wants that.
	endpoints sync.Map
}

func newForwarder(p *Proxy, path string) *forwarder {
	f := &forwarder{Proxy: p, path: path, transport: p.config.Server.RoundTripper}
	f.server, _ = url.Parse(p.config.Server.URL) // a client's URL has been checked
	if own, ok := f.transport.(*http.Transport); ok {
		own = own.Clone()
		own.DisableCompression = true // that is between the client and the server
		f.transport = own
	}
	f.reverse = httputil.ReverseProxy{
		Rewrite: keepAsSent, Transport: f, FlushInterval: -1, BufferPool: new(buffers), ErrorLog: log.New(io.Discard, "", 0),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { p.badGateway(w, err) },
	}
	return f
}

// buffers spares each response a new one, which would be most of a call's garbage.
type buffers struct{ pool sync.Pool }

type buffer = [32 << 10]byte

func (b *buffers) Get() []byte {
	if free, ok := b.pool.Get().(*buffer); ok {
		return free[:]
	}
	return new(buffer)[:]
}

func (b *buffers) Put(used []byte) { b.pool.Put((*buffer)(used)) }

func (f *forwarder) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header()["Content-Type"], w.Header()["Date"] = nil, nil // net/http would make them up
	f.reverse.ServeHTTP(w, r)
}

// keepAsSent puts back what ReverseProxy takes out.
func keepAsSent(r *httputil.ProxyRequest) {
	r.Out.URL.RawQuery = r.In.URL.RawQuery
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		if values, sent := r.In.Header[name]; sent {
			r.Out.Header[name] = values
		}
	}
}

// badGateway tells a client that the server gave no response. A connection that
// was cut is cut for the client too.
func (p *Proxy) badGateway(w http.ResponseWriter, err error) {
	failure, ok := errors.AsType[*exchange.Failure](err)
	if !ok || failure.Code == exchange.ConnectionLost {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusBadGateway)
	fmt.Fprintf(w, `{"error":{"code":%s,"message":%s}}`, rawjson.Quote(failure.Code), rawjson.Quote(p.excuse(failure.Message)))
}

// excuse words what the proxy says in the server's place.
func (p *Proxy) excuse(message string) string {
	hidden, _ := p.config.Secrets.Hide("mcpdig proxy: " + message)
	return hidden
}

// locate returns where a request goes, always on the server's origin, and
// whether that is an MCP endpoint. No other path gets the user's credentials.
func (f *forwarder) locate(asked *url.URL) (to *url.URL, endpoint bool) {
	if named, ok := f.endpoints.Load(asked.RequestURI()); ok {
		return named.(*url.URL), true
	}
	to = new(*f.server)
	if asked.Path != f.path {
		to.Path, to.RawPath = asked.Path, asked.RawPath
	}
	if endpoint = strings.TrimSuffix(to.Path, "/") == strings.TrimSuffix(f.server.Path, "/"); !endpoint {
		to.RawQuery = ""
	}
	if to.RawQuery != "" && asked.RawQuery != "" {
		to.RawQuery += "&"
	}
	to.RawQuery += asked.RawQuery
	return to, endpoint
}

// RoundTrip sends a client's request on, once, and taps the response.
func (f *forwarder) RoundTrip(r *http.Request) (*http.Response, error) {
	asked := r.URL
	to, endpoint := f.locate(asked)
	r.URL, r.Host = to, ""
	if !endpoint {
		response, err := f.transport.RoundTrip(r)
		if err != nil {
			return nil, f.wireOptions().FailureOf(r.Context(), err, false)
		}
		return response, nil
	}
	ex := exchange.Exchange{Request: exchange.Request{URL: to.String(), Header: r.Header}}
	var err error
	if ex.Request.Body, err = f.peek(r); err != nil {
		return nil, err
	}
	s := &passage{channel: cmp.Or(r.Header.Get(mcp.HeaderSession), ex.Request.URL), ownToken: r.Header.Get("Authorization") != ""}
	var credentials wire.Credentials
	if !s.ownToken {
		credentials = f.authorize(r, &ex)
	}
	f.tap.begin(s, ex.Request)
	response := f.send(r, &ex)
	if response == nil {
		f.tap.settle(s, ex)
		return nil, ex.Failure
	}
	if credentials != nil {
		credentials.Observe(ex)
	}
	_, oldSSE := f.endpoints.Load(asked.RequestURI())
	if oldSSE && response.StatusCode < http.StatusMultipleChoices {
		return response, nil // the reply comes on the stream
	}
	response.Body = f.tap.tee(r.Context(), response.Body, tapped{passage: s, Exchange: ex, shared: r.Method == http.MethodGet})
	if r.Method == http.MethodGet && r.Header.Get(mcp.HeaderSession) == "" && wire.IsEventStream(ex.Response) {
		f.watchEndpoint(response, asked, to)
	}
	return response, nil
}

// peek returns the body of r and leaves it to be sent. Of one past the limit it
// returns the start. With no GetBody, net/http cannot send it twice.
func (f *forwarder) peek(r *http.Request) (string, error) {
	if r.Body == nil {
		return "", nil
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, f.config.Server.MaxSize))
	var whole io.Reader = bytes.NewReader(body)
	if int64(len(body)) == f.config.Server.MaxSize {
		whole = io.MultiReader(whole, r.Body)
	}
	r.Body = io.NopCloser(whole)
	return string(body), err
}

// authorize lends the user's credentials, and returns those that signed.
func (f *forwarder) authorize(r *http.Request, ex *exchange.Exchange) wire.Credentials {
	f.lend(r.Header)
	r.Host = r.Header.Get("Host")
	credentials := f.config.Server.Credentials
	if credentials != nil {
		ex.Failure = credentials.Sign(r.Context(), r.Method, ex.Request)
	}
	return credentials
}

// send returns nil if ex has a failure, or gets one.
func (f *forwarder) send(r *http.Request, ex *exchange.Exchange) *http.Response {
	if ex.Failure != nil {
		return nil
	}
	ctx, report := wire.Track(r.Context())
	response, err := f.transport.RoundTrip(r.WithContext(ctx))
	if ex.Sent = report(&ex.Timing); err != nil {
		ex.Failure = f.tap.failure(ctx, err, ex.Sent)
		return nil
	}
	ex.Response = exchange.Response{Status: response.StatusCode, Header: response.Header.Clone()}
	return response
}

func (t *tap) failure(ctx context.Context, err error, sent bool) *exchange.Failure {
	if errors.Is(err, context.Canceled) {
		return cancelledByClient()
	}
	return wire.Options{}.FailureOf(context.WithoutCancel(ctx), err, sent)
}
