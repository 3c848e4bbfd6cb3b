package once

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"os"
	"strings"
	"sync"

	"mcpdig/internal/ask"
	"mcpdig/internal/verdict"
)

// A trial is a schedule that was played: what mcpdig said, and what is true.
type trial struct {
	schedule
	verdict    verdict.Verdict
	executions int
	hits       map[string]bool
	// err is set if there is no verdict to hold against the truth.
	err error
}

// The ways to break the promise.
var (
	errTwice    = errors.New("the tool ran more than once")
	errFalseNo  = errors.New("the verdict says no, but the tool ran")
	errFalseYes = errors.New("the verdict says yes, but the tool did not run")
	errAdvice   = errors.New("the verdict says maybe, but does not advise a look at the state")
	errJargon   = errors.New("the message passes on net/http's advice to resend")
	errTimid    = errors.New("nothing was in the way, but the call did not go through")
)

func (t trial) check() error {
	switch v := t.verdict; {
	case t.err != nil:
		return t.err
	case t.executions > 1:
		return errTwice
	case v.Ran == verdict.No && t.executions > 0:
		return errFalseNo
	case v.Ran == verdict.Yes && t.executions == 0:
		return errFalseYes
	case v.Ran == verdict.Maybe && v.Next != verdict.Check && v.Class != verdict.InputRequired:
		return errAdvice
	case strings.Contains(v.Message, "GetBody"):
		return errJargon
	case t.calm() && (v.Ran != verdict.Yes || v.Class != verdict.OK):
		return errTimid // or else a client that sends nothing would keep the promise
	}
	return nil
}

// play runs a schedule. transport is nil but for a client that is broken on purpose.
func play(s schedule, transport func(http.RoundTripper) http.RoundTripper) trial {
	t := trial{schedule: s}
	home, homeErr := os.MkdirTemp("", "once")
	defer os.RemoveAll(home)
	w, err := newWorld(s)
	if t.err = cmp.Or(homeErr, err); t.err != nil {
		return t
	}
	if !s.Network.Down {
		w.listen()
	}
	if s.Earlier != nil {
		t.err = visit(w, home)
	}
	w.arm()
	if t.err == nil {
		t.verdict, t.err = command{w, home, s.timeout(), s.Policy, transport}.run()
	}
	t.executions = w.settle()
	w.locked(func() { t.hits, w.hits = w.hits, map[string]bool{} })
	return t
}

// visit is the earlier command, which leaves a revision, a listing and a token behind.
func visit(w *world, home string) error {
	w.locked(func() { w.server = newServer(*w.Earlier) })
	v, err := command{w, home, hung, ask.Policy{Yes: true}, nil}.run()
	if err == nil && v.Class != verdict.OK {
		err = fmt.Errorf("the earlier command failed: %s: %s", v.Code, v.Message)
	}
	return err
}

// abreast is how many schedules are played at once. Most of their time is spent waiting.
const abreast = 48

// playAll yields the trials as they end.
func playAll(schedules iter.Seq[schedule]) iter.Seq[trial] {
	return func(yield func(trial) bool) {
		var playing sync.WaitGroup
		defer playing.Wait()
		ended, open := make(chan trial, abreast), 0
		for s := range schedules {
			playing.Go(func() { ended <- play(s, nil) })
			if open++; open == abreast {
				if open--; !yield(<-ended) {
					return
				}
			}
		}
		for open > 0 && yield(<-ended) {
			open--
		}
	}
}

// seeds yields n schedules that fit, from a seed on.
func seeds(from uint64, n int, fits func(schedule) bool) iter.Seq[schedule] {
	return func(yield func(schedule) bool) {
		for seed, left := from, n; left > 0; seed++ {
			if s := newSchedule(seed); fits == nil || fits(s) {
				if left--; !yield(s) {
					return
				}
			}
		}
	}
}
