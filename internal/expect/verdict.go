package expect

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/suggest"
	"mcpdig/internal/verdict"
)

// An Outcome is what a verdict's checks come to.
type Outcome int

// The outcomes.
const (
	Met Outcome = iota
	Missed
	// Outage is a transport error that no check asked for.
	Outage
)

// Judge makes every check. Unless one names the class or the code, class=ok is the first.
func Judge(checks []Check, v verdict.Verdict) ([]verdict.Expectation, Outcome) {
	if !slices.ContainsFunc(checks, Check.namesOutcome) {
		checks = append([]Check{{Path: "class", Op: Equal, Value: string(verdict.OK)}}, checks...)
	}
	results, outcome, asked := make([]verdict.Expectation, len(checks)), Met, false
	for i, c := range checks {
		if results[i] = c.Test(v); !results[i].Met {
			outcome = Missed
		} else if c.namesOutcome() && slices.Contains([]Op{Equal, Exactly, Contains, Matches}, c.Op) {
			asked = true // which "class != ok" has not: it must not pass while the server is down
		}
	}
	if v.Class == verdict.TransportError && !asked {
		outcome = Outage
	}
	return results, outcome
}

func (c Check) namesOutcome() bool { return c.Path == "class" || c.Path == "code" }

// FitsVerdict finds a check that no verdict could change the result of.
func (c Check) FitsVerdict() error {
	if err := c.InVerdict(); err != nil {
		return err
	}
	words := map[string][]string{"class": verdict.Classes, "ran": verdict.Rans, "next": verdict.Nexts}[c.Path]
	if words != nil && slices.Contains([]Op{Equal, NotEqual, Exactly}, c.Op) && !slices.Contains(words, c.text()) {
		return fmt.Errorf("%s is never %q\nit is one of %s", c.Path, c.text(), strings.Join(words, ", "))
	}
	return nil
}

func (c Check) field() string {
	key, _, _ := strings.Cut(strings.ReplaceAll(c.Path, "|", "."), ".")
	return key
}

// Within reports whether the path starts with one of fields.
func (c Check) Within(fields ...string) bool { return slices.Contains(fields, c.field()) }

// Among fails if the path starts with a key that is none of fields.
func (c Check) Among(fields []string) error {
	key := c.field()
	if c.Within(fields...) || strings.ContainsAny(key, "*?@[{") {
		return nil
	}
	hint := "a path starts with one of " + strings.Join(fields, ", ")
	if near := suggest.Near(key, fields); near != "" {
		hint = "did you mean " + near + "?"
	} else if slices.Contains(fields, "data") {
		hint = "the payload is under data, as in data." + c.Path
	}
	return fmt.Errorf("there is no field %s\n%s", key, hint)
}

var verdictKeys = sync.OnceValue(rawjson.Keys[verdict.Verdict])

// InVerdict refuses a check whose path starts with no key of a verdict.
func (c Check) InVerdict() error { return c.Among(verdictKeys()) }
