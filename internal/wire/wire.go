// Package wire moves bytes over HTTP, HTTP+SSE and stdio, and reports what
// happened as an exchange. It never sends anything twice.
package wire

import (
	"context"
	"errors"
	"net/http"
	"time"

	"mcpdig/internal/secret"

	"github.com/dustin/go-humanize"

	"mcpdig/internal/exchange"
)

// A Transport carries messages to one server. It is safe for concurrent use.
type Transport interface {
	// Send delivers ex.Request, waits for the reply if one is due, and fills in
	// the rest of ex. If ctx ends with an *exchange.Failure as its cause, that
	// becomes the failure of the exchange.
	Send(ctx context.Context, ex *exchange.Exchange, listener Listener)
	Close()
}

// A Shared transport has one stream for all that the server sends.
type Shared interface {
	// Ended is closed when the server can no longer answer, and Failure then says why.
	Ended() <-chan struct{}
	Failure() *exchange.Failure
}

// A Listener follows a request from its start to its reply.
type Listener interface {
	// Leaving is called when the request is complete, and it waits for that to return.
	Leaving(exchange.Exchange)
	// Heard gets each request and notification that the server sends. It must not block.
	Heard(Message)
	// Receiving is called while a long message is still coming in.
	Receiving()
}

// A Tracer is told of everything that crosses the wire.
type Tracer interface {
	Sending(exchange.Request)
	Headers(status int, header http.Header, timing exchange.Timing)
	Received(message string)
	ServerStderr(line string)
	Note(text string)
}

// Options are common to all transports.
type Options struct {
	// MaxSize bounds one reply, together with what the server sends before it.
	MaxSize int64
	Trace   Tracer
	// Secrets learns the cookies that a server sets, and is hidden in what gets cut.
	Secrets *secret.Set
}

// Quiet is the Tracer and the Listener that ignores everything.
type Quiet struct{}

func (Quiet) Sending(exchange.Request)                  {}
func (Quiet) Headers(int, http.Header, exchange.Timing) {}
func (Quiet) Received(string)                           {}
func (Quiet) ServerStderr(string)                       {}
func (Quiet) Note(string)                               {}
func (Quiet) Leaving(exchange.Exchange)                 {}
func (Quiet) Heard(Message)                             {}
func (Quiet) Receiving()                                {}

// Stopped says why ctx ended.
func Stopped(ctx context.Context) *exchange.Failure {
	cause := context.Cause(ctx)
	if failure, ok := errors.AsType[*exchange.Failure](cause); ok {
		return failure
	}
	if errors.Is(cause, context.DeadlineExceeded) {
		return &exchange.Failure{Code: exchange.Timeout, Message: "no answer in time"}
	}
	return &exchange.Failure{Code: exchange.Interrupted, Message: "interrupted"}
}

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// TooLarge is the failure of a reply past limit.
func TooLarge(limit int64) *exchange.Failure {
	return &exchange.Failure{Code: exchange.TooLarge, Message: "the reply is larger than " + humanize.IBytes(uint64(limit))}
}

// timed starts the clock of ex, and returns the function that stops it.
func timed(ex *exchange.Exchange) func() {
	ex.Timing.Start = time.Now()
	return func() { ex.Timing.Total = time.Since(ex.Timing.Start) }
}

// leave starts the clock anew, so that the time is the server's and not ours.
func leave(ex *exchange.Exchange, listener Listener) {
	listener.Leaving(*ex)
	ex.Timing.Start = time.Now()
}
