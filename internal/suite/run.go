package suite

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"mcpdig/internal/exchange"
	"mcpdig/internal/report"
	"mcpdig/internal/verdict"
)

// Select keeps the tests whose name matches, with those that they need captures from.
// It reports whether any is left.
func (s *Suite) Select(pattern *regexp.Regexp) bool {
	wanted := map[*step]bool{}
	for _, step := range slices.Backward(s.tests) {
		if wanted[step] = wanted[step] || pattern.MatchString(step.name); wanted[step] {
			for _, captor := range step.after {
				wanted[captor] = true
			}
		}
	}
	all := len(s.tests)
	s.tests = slices.DeleteFunc(s.tests, func(step *step) bool { return !wanted[step] })
	s.filtered = len(s.tests) < all
	return len(s.tests) > 0
}

// A Sender makes a step's request. An error means that it was refused, unsent.
type Sender func(ctx context.Context, r Request) (verdict.Verdict, error)

// A run is one pass over a suite.
type run struct {
	*Suite
	protocol string
	send     Sender
	captured captured
	// halted says why the remaining steps are skipped.
	halted string
	// timeouts counts those in a row.
	timeouts int
	// spoken is the revision that the server turned out to speak.
	spoken string
}

// Run takes the tests until ctx ends, and then the clean-up until lastCall ends.
// The runs of one suite must not overlap.
func (s *Suite) Run(ctx, lastCall context.Context, protocol string, send Sender) report.Suite {
	r := &run{Suite: s, protocol: protocol, send: send, captured: captured{}}
	started, begun := time.Now(), ctx.Err() == nil
	cases := r.steps(ctx, s.tests)
	if begun {
		r.halted = ""
	}
	cases = append(cases, r.steps(lastCall, s.cleanup)...)
	return report.Suite{Name: s.Name, File: s.File, Protocol: cmp.Or(protocol, r.spoken), ElapsedMS: since(started), Cases: cases}
}

func since(start time.Time) float64 { return float64(time.Since(start).Microseconds()) / 1000 }

func (r *run) steps(ctx context.Context, steps []*step) []report.Case {
	cases := make([]report.Case, len(steps))
	for i, s := range steps {
		c := &cases[i]
		*c = report.Case{Name: s.name, Line: s.line, Status: report.Skipped, Message: s.skip}
		if s.only != nil && !slices.Contains(s.only, r.protocol) {
			c.Message = "only in " + strings.Join(s.only, ", ")
		}
		if c.Message != "" {
			continue
		}
		if c.Message = cmp.Or(r.halted, r.lacks(s)); c.Message != "" {
			r.forget(s)
			continue
		}
		started := time.Now()
		r.step(ctx, s, c)
		c.ElapsedMS = since(started)
	}
	return cases
}

func (r *run) lacks(s *step) string {
	for _, name := range s.uses {
		if _, found := r.captured[name]; !found {
			return fmt.Sprintf("it needs ${%s}, which was not captured", name)
		}
	}
	return ""
}

// forget keeps an earlier value from standing in for one that s was to capture.
func (r *run) forget(s *step) {
	for _, c := range s.captures {
		delete(r.captured, c.name)
	}
}

const interrupted = "the run was interrupted"

func (r *run) step(ctx context.Context, s *step, c *report.Case) {
	if ctx.Err() != nil {
		c.Status, c.Message, r.halted = report.Outage, interrupted, interrupted
		r.forget(s)
		return
	}
	v, err := r.ask(ctx, s)
	if err != nil {
		c.Status, c.Message = report.Failed, err.Error()
		r.forget(s)
		return
	}
	if s.protocol == "" {
		r.spoken = cmp.Or(r.spoken, v.Protocol)
	}
	r.judge(s, v, c)
	if v.Class == verdict.TransportError && v.Code == exchange.Interrupted {
		c.Status, r.halted = report.Outage, interrupted
	}
	r.watch(c, v)
}

// ask sends nothing if a captured value has made nonsense of the request or of a check.
func (r *run) ask(ctx context.Context, s *step) (verdict.Verdict, error) {
	request, err := s.request(r.captured, r.secrets)
	if err == nil {
		_, err = r.checks(s)
	}
	if err != nil {
		return verdict.Verdict{}, err
	}
	return r.send(ctx, request)
}

// watch halts the run once the server cannot be reached, so that not every step waits out a timeout.
func (r *run) watch(c *report.Case, v verdict.Verdict) {
	if r.timeouts++; c.Status != report.Outage || v.Code != exchange.Timeout {
		r.timeouts = 0
	}
	neverLeft := v.Ran == verdict.No && (v.HTTPStatus == 0 || v.Code == exchange.LoginFailed)
	if c.Status == report.Outage && (neverLeft || r.timeouts >= 2) {
		r.halted = cmp.Or(r.halted, fmt.Sprintf("the server cannot be reached (%s, at line %d)", v.Code, c.Line))
	}
}
