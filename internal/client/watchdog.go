package client

import (
	"context"
	"fmt"
	"sync"
	"time"

	"mcpdig/internal/exchange"
)

// A watchdog ends a request that has been silent, or under way, for too long.
// The time that a person takes over a question counts towards neither.
type watchdog struct {
	silence, maxTime time.Duration
	cancel           context.CancelCauseFunc

	mu       sync.Mutex
	timer    *time.Timer
	deadline time.Time
	paused   bool
}

func startWatchdog(ctx context.Context, silence, maxTime time.Duration) (context.Context, *watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	w := &watchdog{silence: silence, maxTime: maxTime, cancel: cancel, deadline: time.Now().Add(maxTime)}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer = time.AfterFunc(min(silence, maxTime), w.bark)
	return ctx, w
}

func (w *watchdog) bark() {
	w.mu.Lock()
	defer w.mu.Unlock()
	message := fmt.Sprintf("the server was silent for %s", w.silence)
	if !time.Now().Before(w.deadline) {
		message = fmt.Sprintf("no whole answer came within %s", w.maxTime)
	}
	w.cancel(&exchange.Failure{Code: exchange.Timeout, Message: message})
}

// reset notes a sign of life.
func (w *watchdog) reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.paused {
		w.timer.Reset(min(w.silence, time.Until(w.deadline)))
	}
}

// pause stops both clocks until resume is called.
func (w *watchdog) pause() (resume func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.paused = true
	w.timer.Stop()
	left := time.Until(w.deadline)
	return func() {
		w.mu.Lock()
		w.paused, w.deadline = false, time.Now().Add(left)
		w.mu.Unlock()
		w.reset()
	}
}

func (w *watchdog) stop() {
	w.pause()
	w.cancel(nil)
}
