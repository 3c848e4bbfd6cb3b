package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"mcpdig/internal/attachment"
	"mcpdig/internal/call"
	"mcpdig/internal/exchange"
	"mcpdig/internal/expect"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/verdict"
)

// checkOutput finds, before anything is sent, what would keep a reply from being shown.
func (a *app) checkOutput() error {
	if a.dryRun && a.curl {
		return errors.New("--dry-run and --curl are two views of one request; choose one")
	}
	if (a.dryRun || a.curl) && a.checks.list != nil {
		return errors.New("--expect needs a reply, and --dry-run and --curl send nothing")
	}
	if a.saveDir != "" {
		if err := os.MkdirAll(a.saveDir, 0o777); err != nil {
			return fmt.Errorf("--save: %w", err)
		}
	}
	return a.checkEnvelope(a.envelope)
}

// report prints an outcome as the flags ask, and returns its exit. show puts
// an ok reply on stdout for a person.
func (a *app) report(outcome call.Outcome, show func(verdict.Verdict)) error {
	a.print.ClearProgress()
	v := outcome.Verdict
	switch {
	case a.intercept != nil:
		a.intercept(outcome)
		return nil
	case outcome.Preview != nil && a.curl:
		a.print.Curl(*outcome.Preview)
		return nil
	case outcome.Preview != nil:
		return a.reportPreview(*outcome.Preview)
	}
	saved, exit := a.save(v), exitFor(v.Class)
	if a.checks.list != nil {
		exit = a.judgeChecks(&v)
	}
	var found error
	switch {
	case a.get != "":
		found = a.showValue(v)
	case a.json:
		a.print.JSON(v.JSON())
	case a.agent:
		a.print.Agent(v)
	case v.Class == verdict.OK:
		show(v)
	}
	if !a.json {
		a.print.Verdict(v)
	}
	a.showChecks(v, exit)
	return cmp.Or(exit, found, saved)
}

func (a *app) reportPreview(r exchange.Request) error {
	data := rawjson.Marshal(r).With("id", rawjson.Value(r.ID))
	if rawjson.Valid(r.Body) {
		data = data.With("body", rawjson.Value(r.Body))
	}
	return a.reportData(data, func() { a.print.Preview(r) })
}

// halt reports a failure that ends the command, even if --expect makes that a success.
func (a *app) halt(failed call.Outcome) error { return cmp.Or(a.report(failed, nil), error(exitOK)) }

func (a *app) showValue(v expect.Document) error {
	switch value := v.Get(a.get); {
	case !value.Exists():
		a.print.Error(fmt.Errorf("there is nothing at %s\n--json shows all of it", a.get))
		return exitUnmet
	case a.json:
		a.print.JSON(rawjson.Value(value.Raw))
	default:
		a.print.Value(value)
	}
	return nil
}

func (a *app) save(v verdict.Verdict) error {
	if a.saveDir == "" {
		return nil
	}
	paths, err := attachment.Save(a.saveDir, v.Attachments, a.secrets)
	for _, path := range paths {
		a.print.Notice("saved " + path)
	}
	if err != nil {
		a.print.Error(fmt.Errorf("--save: %w", err))
		return exitUnmet
	}
	return nil
}

// reportData is report for a command whose result is no verdict.
func (a *app) reportData(data rawjson.Value, show func()) error {
	switch {
	case a.get != "":
		return a.showValue(data)
	case a.json:
		a.print.JSON(data)
	default:
		show()
	}
	return nil
}
