// Package report holds the results of a suite or of a server check, in the one
// form that the terminal, JSON, JUnit and annotations are all made from.
package report

import (
	"strings"

	"mcpdig/internal/verdict"
)

// Status is how a case ended.
type Status string

// The statuses.
const (
	Passed Status = "passed"
	// Failed is a regression, or a broken MUST.
	Failed Status = "failed"
	// Outage is a transport error that no check asked for: nothing was learnt.
	Outage Status = "outage"
	// Warning is a broken SHOULD, and Advice what the specification leaves open. Neither fails a run.
	Warning Status = "warning"
	Advice  Status = "advice"
	Skipped Status = "skipped"
)

// A Case is one step of a suite, or one rule of a server check.
type Case struct {
	// ID is that of a rule.
	ID     string `json:"id,omitempty"`
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Line is where a step begins in its suite's file.
	Line int `json:"line,omitempty"`
	// Message says why a case was skipped, or what went wrong where no miss does.
	Message string                `json:"message,omitempty"`
	Misses  []verdict.Expectation `json:"misses,omitempty"`

	// Section is the address of the rule in the specification.
	Section   string `json:"section,omitempty"`
	Evidence  string `json:"evidence,omitempty"`
	Fix       string `json:"fix,omitempty"`
	Reproduce string `json:"reproduce,omitempty"`

	Reply     *Reply  `json:"reply,omitempty"`
	ElapsedMS float64 `json:"elapsed_ms,omitempty"`
}

// A Reply is as much of a verdict as a report keeps.
type Reply struct {
	Class     verdict.Class `json:"class"`
	Code      string        `json:"code,omitempty"`
	Message   string        `json:"message,omitempty"`
	Ran       verdict.Ran   `json:"ran"`
	Hint      string        `json:"hint,omitempty"`
	RequestID string        `json:"request_id,omitempty"`
}

// ReplyOf copies from v, so that a large body is not kept alive.
func ReplyOf(v verdict.Verdict) *Reply {
	return &Reply{v.Class, strings.Clone(v.Code), strings.Clone(v.Message), v.Ran, v.Hint, strings.Clone(v.AnyID())}
}

// A Suite is one file in one revision, or the check of one server.
type Suite struct {
	Name      string  `json:"name"`
	File      string  `json:"file,omitempty"`
	Protocol  string  `json:"protocol,omitempty"`
	ElapsedMS float64 `json:"elapsed_ms"`
	Cases     []Case  `json:"cases"`
}

// A Tally counts cases by status.
type Tally struct {
	Passed   int `json:"passed"`
	Failed   int `json:"failed"`
	Outages  int `json:"outages"`
	Warnings int `json:"warnings"`
	Advice   int `json:"advice"`
	Skipped  int `json:"skipped"`
}

// Count tallies the cases of suites.
func Count(suites ...Suite) Tally {
	counts := map[Status]int{}
	for _, s := range suites {
		for _, c := range s.Cases {
			counts[c.Status]++
		}
	}
	return Tally{counts[Passed], counts[Failed], counts[Outage], counts[Warning], counts[Advice], counts[Skipped]}
}

// A Report is a whole run.
type Report struct {
	Summary Tally   `json:"summary"`
	Suites  []Suite `json:"suites"`
}

// Of sums suites up.
func Of(suites ...Suite) Report { return Report{Count(suites...), suites} }
