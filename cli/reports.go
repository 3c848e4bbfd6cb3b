package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/report"
)

// reportOptions say how the results of test and check are told.
type reportOptions struct {
	junit       string
	github, all bool
}

func (o *reportOptions) flags() *pflag.FlagSet {
	f := newFlagSet()
	f.BoolVar(&o.all, "all", false, "list every case, also those that passed")
	f.StringVar(&o.junit, "junit", "", "write a JUnit XML report to `FILE`")
	f.BoolVar(&o.github, "github", os.Getenv("GITHUB_ACTIONS") == "true", "print annotations for GitHub Actions; on by itself there")
	under(outputFlags, f)
	return f
}

// openReport finds, before anything is sent, what would lose the results.
func (a *app) openReport(o reportOptions) error {
	if a.dryRun || a.curl {
		return errors.New("--dry-run and --curl show one request, and this command sends many\n-v shows each as it goes")
	}
	if o.junit == "" {
		return nil
	}
	_ = os.MkdirAll(filepath.Dir(o.junit), 0o777) // opening the file tells
	file, err := os.OpenFile(o.junit, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return fmt.Errorf("--junit: %w", err)
	}
	return file.Close()
}

func (a *app) showSuite(o reportOptions, s report.Suite) {
	if !a.json && a.get == "" {
		a.print.Suite(s, o.all)
	}
}

// closeReport sums suites up, and returns their exit.
func (a *app) closeReport(o reportOptions, suites ...report.Suite) error {
	r := report.Of(suites...)
	a.print.ClearProgress()
	found := a.reportData(rawjson.Marshal(r), func() { a.print.Summary(r.Summary) })
	return cmp.Or(exitForTally(r.Summary), a.reportToCI(o, r), found)
}

func (a *app) reportToCI(o reportOptions, r report.Report) error {
	if o.github {
		a.print.Annotations(r)
	}
	if o.junit == "" {
		return nil
	}
	if err := os.WriteFile(o.junit, a.print.JUnit(r), 0o666); err != nil {
		a.print.Error(fmt.Errorf("--junit: %w", err))
		return exitUnmet
	}
	return nil
}
