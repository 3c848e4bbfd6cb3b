// Package bench makes one call many times, and sums the verdicts up in constant memory.
package bench

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"mcpdig/internal/call"
	"mcpdig/internal/wire"
)

// A Plan says how many calls are made, and how fast.
type Plan struct {
	// The run ends at Count or Length, whichever comes first. Zero is no limit.
	Count  int64
	Length time.Duration
	// Concurrency bounds the calls in flight.
	Concurrency int
	// Rate is how many calls fall due each second. With none, each follows the last at once.
	Rate float64
}

// due returns when call n, counted from 0, falls due at a fixed rate.
func (p Plan) due(n int64) time.Duration {
	return time.Duration(float64(n) / p.Rate * float64(time.Second))
}

// A Run is a load test under way.
type Run struct {
	plan  Plan
	start time.Time
	// begun numbers the calls.
	begun atomic.Int64
	tally *tally
	done  chan struct{}
}

// Start begins calling. The first outcome of each kind goes to keep, which returns an id to find it by.
func Start(ctx context.Context, plan Plan, send func(context.Context) call.Outcome, keep func(call.Outcome) string) *Run {
	r := &Run{plan: plan, tally: newTally(keep), done: make(chan struct{}), start: time.Now()}
	var workers sync.WaitGroup
	for range plan.Concurrency {
		workers.Go(func() {
			for due, ok := r.next(ctx); ok; due, ok = r.next(ctx) {
				sent := time.Now()
				outcome := send(ctx)
				r.tally.add(outcome, time.Since(due), time.Since(sent))
			}
		})
	}
	go func() {
		defer close(r.done)
		workers.Wait()
		if ctx.Err() == nil && plan.Rate > 0 && plan.Length > 0 {
			r.tally.addUnsent(plan)
		}
		r.tally.stop(time.Since(r.start))
	}()
	return r
}

// next waits until another call is due. At a fixed rate that may be long past,
// and its latency counts from then: a server that stalls must not be spared the
// calls that it held up, which is coordinated omission.
func (r *Run) next(ctx context.Context) (due time.Time, ok bool) {
	n, now := r.begun.Add(1)-1, time.Since(r.start)
	at := now
	if r.plan.Rate > 0 {
		at = r.plan.due(n)
	}
	if r.plan.Count > 0 && n >= r.plan.Count || r.plan.Length > 0 && max(at, now) >= r.plan.Length || ctx.Err() != nil {
		return due, false
	}
	return r.start.Add(at), at <= now || wire.Sleep(ctx, at-now)
}

// Done is closed when the last call has ended.
func (r *Run) Done() <-chan struct{} { return r.done }

// Progress returns the share of the plan that is done, and the summary so far.
func (r *Run) Progress() (share float64, sofar Summary) {
	sofar = r.Summary()
	if r.plan.Count > 0 {
		share = float64(sofar.Calls) / float64(r.plan.Count)
	}
	if r.plan.Length > 0 {
		share = max(share, sofar.Seconds/r.plan.Length.Seconds())
	}
	return min(share, 1), sofar
}

// Summary sums up the calls that have ended.
func (r *Run) Summary() Summary {
	s := r.tally.summary(time.Since(r.start))
	if s.Concurrency, s.TargetRate = r.plan.Concurrency, r.plan.Rate; r.plan.Rate == 0 {
		s.Service = nil // it is the latency
	}
	return s
}
