package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcpdig/internal/exchange"
	"mcpdig/internal/lines"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/secret"
)

// lastWordsWait is how long a server's end waits for its other signs: the exit
// after stdout closes, or the rest of stdout after the exit.
const lastWordsWait = 250 * time.Millisecond

// Stdio is the transport to a server that runs as our child.
type Stdio struct {
	*mux
	options Options
	process *Process
	stderr  tail
	unended unended
	// writing keeps messages apart, and can be waited for under a context.
	writing chan struct{}
	noise   atomic.Pointer[string]
	// hurry is set once a request was given up: the server is not likely to leave on its own.
	hurry atomic.Bool
}

// StartStdio starts the server.
func StartStdio(command Command, options Options, listener Listener) (*Stdio, *exchange.Failure) {
	t := &Stdio{mux: newMux(listener), options: options, writing: make(chan struct{}, 1)}
	t.stderr.trace, t.stderr.secrets = options.Trace, options.Secrets
	var err error
	if t.process, err = Start(command, &t.stderr); err != nil {
		return nil, &exchange.Failure{Code: exchange.SpawnFailed, Message: err.Error()}
	}
	overflowed := make(chan bool, 1)
	go func() { overflowed <- errors.Is(t.read(), lines.ErrTooLong) }()
	go func() { t.end(t.awaitEnd(overflowed)) }()
	return t, nil
}

func (t *Stdio) read() error {
	reader := lines.NewReader(midMessage(t.unended.watch(t.process.Stdout), t.listener.Receiving), t.options.MaxSize)
	for {
		line, err := reader.Next()
		line = strings.TrimPrefix(line, "\ufeff")
		if strings.TrimSpace(line) != "" {
			t.options.Trace.Received(line)
			cutShort := err != nil && !rawjson.Valid(line)
			if !cutShort && !t.route(line) {
				t.noise.CompareAndSwap(nil, &line)
			}
		}
		if err != nil {
			return err
		}
	}
}

// awaitEnd takes the end of stdout from read, which says whether a line was too long.
func (t *Stdio) awaitEnd(read <-chan bool) *exchange.Failure {
	select {
	case overflowed := <-read:
		if overflowed {
			t.hurry.Store(true)
			return TooLarge(t.options.MaxSize)
		}
	case <-t.process.Exited:
		select {
		case <-read:
		case <-time.After(lastWordsWait): // a child of the server still holds the pipe
		}
	}
	message := "the server closed its stdout"
	if t.process.Wait(2 * lastWordsWait) {
		message = fmt.Sprintf("the server ended (%s)", t.process.State())
	}
	return &exchange.Failure{Code: exchange.ServerExited, Message: message, Stderr: t.stderr.String()}
}

// Send writes the request as one line and waits for its reply.
func (t *Stdio) Send(ctx context.Context, ex *exchange.Exchange, listener Listener) {
	defer timed(ex)()
	t.send(ctx, ex, func() bool {
		leave(ex, listener)
		return t.write(ctx, ex)
	})
	t.unended.explain(ex)
	if ex.Failure != nil && !ex.Setup && !standing(ex.Request) {
		t.hurry.Store(true)
	}
	if line := t.noise.Load(); line != nil {
		ex.Warn("stdout_noise", "the server wrote text that is no message to stdout, where logs do not belong: "+*line)
	}
}

// write does not hang on a server that has stopped reading.
func (t *Stdio) write(ctx context.Context, ex *exchange.Exchange) bool {
	select {
	case t.writing <- struct{}{}:
	case <-ctx.Done():
		ex.Failure = Stopped(ctx)
		return false
	}
	if ctx.Err() != nil {
		<-t.writing
		ex.Failure = Stopped(ctx)
		return false
	}
	t.options.Trace.Sending(ex.Request)
	ex.Sent = true
	line := strings.TrimSuffix(ex.Request.Body, "\n") + "\n"
	written := make(chan error, 1)
	go func() {
		_, err := io.WriteString(t.process.Stdin, line)
		<-t.writing
		written <- err
	}()
	select {
	case err := <-written:
		if err == nil || awaitsReply(ex.Request) {
			return true // if the pipe broke, the wait for the reply finds out why
		}
		ex.Failure = &exchange.Failure{Code: exchange.ServerExited, Message: "the server closed its stdin", Stderr: t.stderr.String()}
	case <-t.ended:
		return true
	case <-ctx.Done():
		ex.Failure = Stopped(ctx)
	}
	return false
}

// Close ends the server and its children.
func (t *Stdio) Close() {
	patience := time.Second
	if t.hurry.Load() {
		patience = 100 * time.Millisecond
	}
	t.process.Stop(patience)
}

// A tail keeps the end of a server's stderr, which explains its death.
type tail struct {
	trace   Tracer
	secrets *secret.Set

	mu      sync.Mutex
	kept    []string
	pending string
}

const (
	tailLines   = 20
	maxTailLine = 64 << 10
	// heldBack is how much of a longer line waits for the rest, as it may end inside a credential.
	heldBack = 16 << 10
)

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := t.pending + string(p)
	t.pending = ""
	for line := range strings.Lines(text) {
		if !strings.HasSuffix(line, "\n") {
			if len(line) >= maxTailLine {
				line = t.secrets.Shown(line)
			}
			if len(line) < maxTailLine {
				t.pending = line
				break
			}
			line, t.pending = line[:len(line)-heldBack], line[len(line)-heldBack:]
		}
		line = strings.TrimRight(line, "\r\n")
		t.trace.ServerStderr(line)
		t.kept = append(t.kept[max(0, len(t.kept)+1-tailLines):], line)
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.Join(t.kept, "\n") + "\n" + t.pending)
}
