// Package proxy sits between a client and a server. It passes on what they say,
// and judges and records each call beside the traffic, never in its way.
package proxy

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"
	"time"

	"mcpdig/internal/call"
	"mcpdig/internal/client"
	"mcpdig/internal/exchange"
	"mcpdig/internal/record"
	"mcpdig/internal/secret"
	"mcpdig/internal/verdict"
	"mcpdig/internal/wire"
)

// Config says where the server is, and who hears of the calls.
type Config struct {
	// Server is how a client of ours would reach it. Its MaxSize bounds what is
	// held of one message, and its Timeout the wait for replies once stdin has ended.
	Server  client.Config
	Verdict verdict.Options
	Secrets *secret.Set
	// OwnTokenRecorder gets the calls that a client authorized itself, and
	// Recorder the others. Both may be nil.
	Recorder, OwnTokenRecorder call.Recorder
	// Report gets each call once it has ended.
	Report func(record.Record)
	// Stderr gets that of a stdio server.
	Stderr io.Writer
}

// A Proxy serves either one stdio client or any number over HTTP.
type Proxy struct {
	config Config
	tap    *tap
	// servers is set once HTTP clients have stdio servers started for them.
	servers *stdioServers
}

// New returns a Proxy. It starts and sends nothing.
func New(config Config) *Proxy { return &Proxy{config: config, tap: newTap(config)} }

// ServeStdio serves the client on in and out until either side ends. It returns
// the exit code of a stdio server that ended by itself, or -1 if a signal ended it.
func (p *Proxy) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) (int, error) {
	if p.config.Server.URL == "" {
		return p.pipe(ctx, in, out)
	}
	return 0, newHTTPServer(p, out).serve(ctx, in)
}

// Handler serves HTTP clients, with the server's endpoint at path.
func (p *Proxy) Handler(path string) http.Handler {
	if p.config.Server.URL == "" {
		p.servers = &stdioServers{Proxy: p, path: path}
		return p.servers
	}
	return newForwarder(p, path)
}

// Close ends the servers that were started, and returns once every call is recorded.
func (p *Proxy) Close() {
	if p.servers != nil {
		p.servers.close()
	}
	p.tap.close()
}

func (p *Proxy) wireOptions() wire.Options {
	return wire.Options{MaxSize: p.config.Server.MaxSize, Trace: wire.Quiet{}}
}

// lend puts the user's own headers in header.
func (p *Proxy) lend(header http.Header) {
	for name, values := range p.config.Server.Header {
		if header[name] = values; slices.Equal(values, []string{""}) {
			header.Del(name)
		}
	}
}

// carry sends a whole message across transports, in view of the tap.
func (p *Proxy) carry(ctx context.Context, to wire.Transport, ex *exchange.Exchange, s *passage, listener wire.Listener) {
	to.Send(ctx, ex, listener)
	p.tap.settle(s, *ex)
}

// awaitReplies gives the calls of a client that has said its last time to end.
func (p *Proxy) awaitReplies(ctx context.Context, ended <-chan struct{}) {
	limit := time.After(cmp.Or(p.config.Server.Timeout, time.Minute))
	for p.tap.busy() {
		select {
		case <-time.After(10 * time.Millisecond):
			continue
		case <-limit:
		case <-ended:
		case <-ctx.Done():
		}
		return
	}
}

func cancelledByClient() *exchange.Failure {
	return &exchange.Failure{Code: exchange.Interrupted, Message: "the client gave the call up"}
}
