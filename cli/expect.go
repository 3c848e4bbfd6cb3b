package cli

import (
	"errors"

	"mcpdig/internal/expect"
	"mcpdig/internal/verdict"
)

// checks is the value of --expect. Each is parsed with the flags, before anything is sent.
type checks struct {
	list []expect.Check
	// fits finds a check that the command's result could never meet.
	fits func(expect.Check) error
}

func (c *checks) Type() string   { return "CHECK" }
func (c *checks) String() string { return "" }

func (c *checks) Set(text string) error {
	check, err := expect.Parse(text, "")
	if err != nil {
		return err
	}
	c.list = append(c.list, check)
	return c.fits(check)
}

// judgeChecks adds the results of --expect to v, and returns its exit.
func (a *app) judgeChecks(v *verdict.Verdict) error {
	var outcome expect.Outcome
	v.Expect, outcome = expect.Judge(a.checks.list, *v)
	return exitForChecks(outcome)
}

// showChecks leaves an outage to its verdict, which says more than the misses would.
func (a *app) showChecks(v verdict.Verdict, exit error) {
	if v.Expect != nil && !errors.Is(exit, exitTransportError) && (exit != nil || !a.json) {
		a.print.Expectations(v.Expect, v.AnyID())
	}
}
