package suite

import (
	"fmt"
	"slices"
	"strings"

	"mcpdig/internal/exchange"
	"mcpdig/internal/expect"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/report"
	"mcpdig/internal/secret"
	"mcpdig/internal/verdict"
)

// maxShapeMisses is how many differences from a snapshot a case lists.
const maxShapeMisses = 20

func (r *run) checks(s *step) ([]expect.Check, error) {
	checks := make([]expect.Check, len(s.checks))
	for i, c := range s.checks {
		var err error
		if checks[i], err = c.fill(r.captured, r.secrets); err != nil {
			return nil, fmt.Errorf("the check at line %d: %w", c.line, err)
		}
	}
	return checks, nil
}

// judge captures even where a check is missed, so that a clean-up finds what was made.
func (r *run) judge(s *step, v verdict.Verdict, c *report.Case) {
	c.Reply, c.Status = report.ReplyOf(v), report.Failed
	if v.Class == verdict.InputRequired && !s.policy.Yes && !s.policy.Decline && s.answers == nil {
		c.Reply.Hint = "To answer, give the step `answer: yes`, `answer: decline`, or a map of the form's fields."
	}
	checks, err := r.checks(s) // anew: the request may have named a credential
	if err != nil {
		c.Message = err.Error()
		r.forget(s)
		return
	}
	results, outcome := expect.Judge(checks, v)
	c.Misses = missesOf(s, results)
	uncaptured := r.capture(s, v)
	if outcome == expect.Outage {
		c.Status = report.Outage
	}
	if outcome != expect.Met {
		return
	}
	if c.Misses = uncaptured; s.snapshot != nil {
		r.compareShape(s, v, c)
	}
	if len(c.Misses) == 0 && c.Message == "" {
		c.Status = report.Passed
	}
}

func missesOf(s *step, results []verdict.Expectation) (misses []verdict.Expectation) {
	implied := len(results) - len(s.checks)
	for i, result := range results {
		if result.Met {
			continue
		}
		result.Actual = rawjson.Value(strings.Clone(secret.JSON(string(result.Actual))))
		if _, key := cutLastKey(result.Path); secret.Named(key) && result.Actual != "" {
			result.Actual = rawjson.Quote(secret.Hidden)
		}
		if i >= implied && s.checks[i-implied].holdsSecret() {
			c := s.checks[i-implied]
			if result.Path = c.path.source; c.value.variables != nil || c.json.holes != nil {
				result.Expected = string(c.op) + " " + secret.Hidden
			}
		}
		misses = append(misses, result)
	}
	return misses
}

func (r *run) capture(s *step, v verdict.Verdict) (misses []verdict.Expectation) {
	values := make([]rawjson.Value, len(s.captures))
	for i, c := range s.captures { // all before any is kept: a path may use a variable that is captured anew
		values[i] = rawjson.Value(strings.Clone(v.Get(c.text.fillAs(r.captured, inPath)).Raw)).Compact()
	}
	r.forget(s)
	echoed := slices.ContainsFunc(v.Warnings, func(w exchange.Warning) bool { return w.Code == "secret_echoed" })
	for i, c := range s.captures {
		miss := verdict.Expectation{Path: c.text.source, Expected: string(expect.Exists), Line: c.line}
		switch value := values[i]; {
		case value == "":
			miss.Reason = fmt.Sprintf("so ${%s} is not captured", c.name)
		case echoed && strings.Contains(string(value), secret.Hidden):
			miss.Reason = fmt.Sprintf("it repeats a credential, which is hidden, so ${%s} is not captured", c.name)
		default:
			_, key := cutLastKey(c.text.source)
			remember(r.secrets, c.name, value)
			remember(r.secrets, key, value)
			r.captured[c.name] = Value{json: value}
			continue
		}
		misses = append(misses, miss)
	}
	return misses
}

func (r *run) compareShape(s *step, v verdict.Verdict, c *report.Case) {
	now, stored := shapeOf(v, s.snapshot), r.snapshots.find(s.name, r.protocol)
	switch {
	case len(now) == 0 && (stored == nil || r.snapshots.update):
		c.Message = "there is nothing at " + strings.Join(s.snapshot, " or ") + " to take a snapshot of"
	case r.snapshots.update:
		r.snapshots.keep(s.name, r.protocol, r.leads(s), now)
	case stored == nil:
		c.Message = "the step has no snapshot in " + r.snapshots.path + "; --update records one"
	default:
		misses := stored.misses(now, s.snapshot)
		if c.Misses = append(c.Misses, misses[:min(len(misses), maxShapeMisses)]...); misses != nil {
			c.Message = fmt.Sprintf("the shape differs from %s at %d of its paths; if that is meant, --update records it", r.snapshots.path, len(misses))
		}
	}
}

// leads reports whether this is the first revision of the matrix that s runs in.
func (r *run) leads(s *step) bool {
	for _, revision := range r.matrix {
		if s.only == nil || slices.Contains(s.only, revision) {
			return revision == r.protocol
		}
	}
	return r.protocol == ""
}
