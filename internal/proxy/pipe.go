package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"time"

	"mcpdig/internal/exchange"
	"mcpdig/internal/lines"
	"mcpdig/internal/wire"
)

// patience is how long a stdio server gets to leave once its stdin is closed.
const patience = time.Second

// pipe joins a stdio client to a stdio server, byte for byte.
func (p *Proxy) pipe(ctx context.Context, in io.Reader, out io.Writer) (int, error) {
	stderr := p.tap.feed(p.tap.readStderr)
	defer stderr.close(io.EOF)
	server, err := wire.Start(p.config.Server.Command, stderr)
	if err != nil {
		return 0, fmt.Errorf("the server cannot start: %w", err)
	}
	requests, replies := p.tap.feed(p.tap.readRequests), p.tap.feed(p.tap.readReplies)
	said, heard, client := make(chan struct{}), make(chan struct{}), &watchedWriter{to: out}
	go func() {
		defer close(said)
		relay(server.Stdin, in, requests)
		server.Stdin.Close()
	}()
	go func() {
		defer close(heard)
		relay(client, server.Stdout, replies)
	}()

	select {
	case <-said:
		p.awaitReplies(ctx, server.Exited)
	case <-heard:
	case <-server.Exited:
	case <-ctx.Done():
	}
	if !leaves(ctx, server) {
		server.Stop(patience / 10)
		return 0, nil
	}
	client.await(ctx, heard)
	server.Stop(0)
	exited := &exchange.Failure{Code: exchange.ServerExited, Message: fmt.Sprintf("the server ended (%s)", server.State())}
	p.tap.add(0, func() { p.tap.endAll(p.tap.on(""), exited) })
	return server.State().ExitCode(), nil
}

// leaves reports whether the server ends by itself, soon.
func leaves(ctx context.Context, server *wire.Process) bool {
	return ctx.Err() == nil && server.Wait(patience)
}

// relay copies until either side ends, which the caller learns from the process.
func relay(to io.Writer, from io.Reader, copied *feed) {
	_, _ = io.Copy(to, io.TeeReader(from, copied))
	copied.close(io.EOF)
}

// A watchedWriter tells a slow reader from a writer with nothing more to say.
type watchedWriter struct {
	to io.Writer
	// steps is odd during a write.
	steps atomic.Int64
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	w.steps.Add(1)
	defer w.steps.Add(1)
	return w.to.Write(p)
}

// await waits for done, or for silence: a child of the server may still hold its stdout.
func (w *watchedWriter) await(ctx context.Context, done <-chan struct{}) {
	for {
		before := w.steps.Load()
		select {
		case <-time.After(patience / 4):
			if before%2 == 1 || before != w.steps.Load() {
				continue
			}
		case <-done:
		case <-ctx.Done():
		}
		return
	}
}

func (t *tap) readRequests(r io.Reader) {
	t.eachLine(r, func() {}, func(line string) { t.fromClient(&passage{}, exchange.Request{Body: line}) })
}

func (t *tap) readReplies(r io.Reader) {
	tooLong := func() {
		if len(t.open) == 1 { // else nobody can tell whose reply it was
			t.end(t.open[0], t.tooLarge())
		}
	}
	t.eachLine(r, tooLong, func(line string) { t.fromServer("", line) })
}

func (t *tap) readStderr(r io.Reader) {
	for reader := lines.NewReader(r, t.config.Server.MaxSize); ; {
		line, err := reader.Next()
		if err == nil || line != "" {
			t.passStderr(line)
		}
		if err != nil && !errors.Is(err, lines.ErrTooLong) {
			return
		}
	}
}

// passStderr runs in the queue, so that the credentials of the requests before the line are known.
func (t *tap) passStderr(line string) { fmt.Fprintln(t.config.Stderr, t.config.Secrets.Shown(line)) }

func (t *tap) eachLine(r io.Reader, tooLong func(), take func(string)) {
	reader := lines.NewReader(r, t.config.Server.MaxSize)
	for {
		line, err := reader.Next()
		if errors.Is(err, lines.ErrTooLong) {
			tooLong()
			continue
		}
		if take(strings.TrimPrefix(line, "\ufeff")); err != nil {
			return
		}
	}
}

func (t *tap) tooLarge() *exchange.Failure {
	failure := wire.TooLarge(t.config.Server.MaxSize)
	failure.Message += "; it was passed on, but not read"
	return failure
}
