package bench

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"mcpdig/internal/call"
	"mcpdig/internal/verdict"
)

// simulate runs a plan on a clock that is not real, against a server whose call n takes took(n).
func simulate(t *testing.T, plan Plan, took func(n int64) time.Duration, code func(n int64) string) (s Summary) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		run := Start(t.Context(), plan, func(context.Context) call.Outcome {
			n := calls.Add(1)
			time.Sleep(took(n))
			return call.Outcome{Verdict: verdict.Verdict{Class: verdict.ToolError, Code: code(n)}}
		}, func(call.Outcome) string { return "" })
		<-run.Done()
		s = run.Summary()
	})
	return s
}

func sameCode(int64) string { return "x" }

func TestAStallCountsAgainstTheCallsThatItHeldUp(t *testing.T) {
	stall := func(n int64) time.Duration {
		if n == 1 {
			return 5 * time.Second
		}
		return time.Millisecond
	}
	s := simulate(t, Plan{Length: 10 * time.Second, Rate: 100, Concurrency: 1}, stall, sameCode)
	// Half of the calls fell due during the stall; the first tenth of them all waited 4.1 s or more.
	if s.Calls != 1000 || s.Unsent != 0 || s.Service.P99 != 1 || s.Latency.P90 < 4000 || s.Latency.P90 > 4200 {
		t.Errorf("%d calls, %d unsent, latency %+v, service %+v", s.Calls, s.Unsent, s.Latency, s.Service)
	}
}

func TestARateThatCannotBeKeptEndsOnTime(t *testing.T) {
	s := simulate(t, Plan{Length: 10 * time.Second, Rate: 1000, Concurrency: 1}, func(int64) time.Duration { return time.Second }, sameCode)
	if s.Calls != 10 || s.Unsent != 9990 || s.Seconds != 10 || s.Latency.P50 < 4900 || s.Latency.P50 > 5100 {
		t.Errorf("%d calls, %d unsent in %v s, latency %+v", s.Calls, s.Unsent, s.Seconds, s.Latency)
	}
}

func TestEndlessCodesTakeNoMoreRoom(t *testing.T) {
	s := simulate(t, Plan{Count: 1000, Concurrency: 4}, func(n int64) time.Duration { return time.Duration(n) * time.Millisecond },
		func(n int64) string { return fmt.Sprint(n) })
	if first := s.Outcomes[0]; len(s.Outcomes) != maxKinds+1 || first.Code != otherCodes || first.Count != 1000-maxKinds {
		t.Errorf("%d outcomes, the first %+v", len(s.Outcomes), first)
	}
	if got, want := fmt.Sprint(s.Histogram[:4]), "[{1 1} {2 1} {5 3} {10 5}]"; got != want {
		t.Errorf("the histogram starts %s, want %s", got, want)
	}
}
