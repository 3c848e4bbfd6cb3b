package bench

import (
	"slices"

	"mcpdig/internal/expect"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/verdict"
)

// A Summary is the result of a run. Its JSON form is public: scripts depend on it.
type Summary struct {
	Calls     int64   `json:"calls"`
	OK        int64   `json:"ok"`
	Failed    int64   `json:"failed"`
	ErrorRate float64 `json:"error_rate"`
	// Unsent counts the calls that fell due, but found no free worker before the end.
	Unsent int64 `json:"unsent"`

	Seconds     float64 `json:"seconds"`
	Rate        float64 `json:"rate"`
	TargetRate  float64 `json:"target_rate,omitempty"`
	Concurrency int     `json:"concurrency"`

	// Latency counts from when a call was due, and Service from when it left.
	Latency   *Times   `json:"latency_ms,omitempty"`
	Service   *Times   `json:"service_ms,omitempty"`
	Histogram []Bucket `json:"histogram"`
	// Outcomes has the commonest first.
	Outcomes []Outcome `json:"outcomes"`

	Protocol string                `json:"protocol,omitempty"`
	Expect   []verdict.Expectation `json:"expect,omitempty"`
}

// Times are in milliseconds.
type Times struct {
	Min  float64 `json:"min"`
	Mean float64 `json:"mean"`
	P50  float64 `json:"p50"`
	P90  float64 `json:"p90"`
	P95  float64 `json:"p95"`
	P99  float64 `json:"p99"`
	P999 float64 `json:"p999"`
	Max  float64 `json:"max"`
}

// A Bucket counts the latencies above the bound of the one before it.
type Bucket struct {
	UpTo  float64 `json:"up_to_ms"`
	Count int64   `json:"count"`
}

// A Kind is what calls are counted by.
type Kind struct {
	Class          verdict.Class `json:"class"`
	Code           string        `json:"code,omitempty"`
	UpstreamStatus int           `json:"upstream_status,omitempty"`
	Ran            verdict.Ran   `json:"ran"`
}

// An Outcome counts the calls of one kind, and names the first.
type Outcome struct {
	Kind
	Count     int64  `json:"count"`
	RequestID string `json:"request_id,omitempty"`
	Message   string `json:"message,omitempty"`
}

// Fits finds a check that no summary could change the result of.
func Fits(c expect.Check) error { return c.Among(rawjson.Keys[Summary]()) }

// Class is that of the commonest failure, or OK.
func (s Summary) Class() verdict.Class {
	if i := slices.IndexFunc(s.Outcomes, func(o Outcome) bool { return o.Class != verdict.OK }); i >= 0 {
		return s.Outcomes[i].Class
	}
	return verdict.OK
}

// Judge makes the checks. Unless one is about failures, failed=0 is the first:
// a server that refuses every call is quick, too.
func (s *Summary) Judge(checks []expect.Check) expect.Outcome {
	if !slices.ContainsFunc(checks, func(c expect.Check) bool { return c.Within("ok", "failed", "error_rate", "outcomes") }) {
		checks = append([]expect.Check{{Path: "failed", Op: expect.Equal, Value: "0"}}, checks...)
	}
	outcome, document := expect.Met, rawjson.Marshal(s)
	for _, c := range checks {
		result := c.Test(document)
		if s.Expect = append(s.Expect, result); !result.Met {
			outcome = expect.Missed
		}
	}
	answered := func(o Outcome) bool { return o.Class != verdict.TransportError }
	if outcome == expect.Missed && !slices.ContainsFunc(s.Outcomes, answered) {
		return expect.Outage
	}
	return outcome
}
