package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// writeWait is how long output may block once the user has insisted.
	writeWait = 50 * time.Millisecond
	// terminatedWait is how long it may block after a signal that no second one need follow.
	terminatedWait = 2 * time.Second
	// lastWait is enough to end a stdio server that ignores every request to.
	lastWait = 3 * time.Second
)

var errInterrupted = errors.New("interrupted")

// signals decides what a signal ends. The first ends the command in good order.
// The second gives up on its output too, which may be what holds it.
type signals struct {
	// foreground, if set, is all that Ctrl-C ends.
	foreground atomic.Pointer[context.CancelCauseFunc]
	// insistence ends with the second signal.
	insistence context.Context
	// impatience ends with it, or soon after a first signal other than Ctrl-C.
	impatience context.Context
}

// watchSignals returns a context that the first signal ends.
func watchSignals() (context.Context, *signals) {
	ctx, cancel := context.WithCancelCause(context.Background())
	insistence, insist := context.WithCancel(context.Background())
	impatience, losePatience := context.WithCancel(insistence)
	s := &signals{insistence: insistence, impatience: impatience}
	received := make(chan os.Signal, 2)
	signal.Notify(received, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A closed pipe must not kill us before a stdio server has been ended.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		for sig := range received {
			switch foreground := s.foreground.Load(); {
			case ctx.Err() != nil:
				insist()
				time.Sleep(lastWait)
				os.Exit(int(exitTransportError))
			case sig == os.Interrupt && foreground != nil:
				(*foreground)(errInterrupted)
			default:
				if cancel(errInterrupted); sig != os.Interrupt {
					time.AfterFunc(terminatedWait, losePatience)
				}
			}
		}
	}()
	return ctx, s
}

// inForeground returns a context that is, from now on, the only one that Ctrl-C ends.
func (s *signals) inForeground(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	s.foreground.Store(&cancel)
	return ctx, cancel
}

// An output is a standard stream whose writes can be given up, so that the
// command still unwinds and ends its server when nobody reads.
type output struct {
	file     *os.File
	insisted <-chan struct{}
	stuck    atomic.Bool
}

func (o *output) Write(text []byte) (int, error) { return o.WriteString(string(text)) }

func (o *output) WriteString(text string) (int, error) {
	if o.stuck.Load() {
		return 0, errInterrupted
	}
	written := make(chan error, 1)
	go func() {
		_, err := io.WriteString(o.file, text)
		written <- err
	}()
	var patience <-chan time.Time
	for insisted := o.insisted; ; {
		select {
		case err := <-written:
			if err != nil {
				return 0, err
			}
			return len(text), nil
		case <-insisted:
			insisted, patience = nil, time.After(writeWait)
		case <-patience:
			o.stuck.Store(true)
			return 0, errInterrupted
		}
	}
}
