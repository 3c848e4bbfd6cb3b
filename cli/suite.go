package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/spf13/cobra"

	"mcpdig/internal/report"
	"mcpdig/internal/suite"
)

type testOptions struct {
	server, run string
	vars        []string
	update      bool
	jobs        int
	report      reportOptions
}

func (a *app) testCommand(f flagSets) *cobra.Command {
	var o testOptions
	command := &cobra.Command{
		Use:   "test FILE...",
		Short: "Run YAML suites of calls and what is expected of them",
		Long: `Run YAML suites, each on one connection. Every file is checked before anything
is sent. The exit is 1 if a step failed, else 6 if the server could not be reached.

  server: demo
  tests:
    - name: sends
      call: send_email
      args: {to: a@example.org, subject: Hi, body: Hello}
      expect: [data.id matches ^em_]
      capture: {id: data.id}
  cleanup:
    - call: delete_email
      args: {id: "${id}"}
      answer: yes

A step has one of call, read, prompt, rpc and raw. FILE may be -, for stdin.`,
		Example: `  mcpdig call demo get_email id=em_404
  mcpdig export last --format test > mail.yaml
  mcpdig test mail.yaml --all --junit report.xml`,
		Args: operands,
		RunE: func(command *cobra.Command, files []string) error { return a.test(command.Context(), files, o) },
	}
	flags := command.Flags()
	flags.StringVar(&o.server, "server", "", "test this `SERVER` in place of the one that a file names")
	flags.StringArrayVar(&o.vars, "var", nil, "set a variable: `NAME=TEXT`, or NAME:=JSON")
	flags.StringVar(&o.run, "run", "", "run the tests whose name matches `REGEXP`, and those that they need captures from")
	flags.BoolVar(&o.update, "update", false, "record the shape snapshots instead of comparing with them")
	flags.IntVarP(&o.jobs, "jobs", "j", 1, "run up to `N` files at once")
	return with(command, f.data, o.report.flags(), f.server)
}

func (a *app) test(ctx context.Context, files []string, o testOptions) error {
	if o.jobs < 1 {
		return errors.New("--jobs takes a number above zero")
	}
	a.policy.NoInput = a.policy.NoInput || o.jobs > 1 // two sign-ins cannot share a terminal
	suites, err := a.loadSuites(ctx, files, o)
	if err != nil {
		return err
	}
	plans := make([][]suiteRun, len(suites))
	for i, s := range suites {
		if plans[i], err = a.planRuns(s, o.server); err != nil {
			return err
		}
	}
	if err := a.openReport(o.report); err != nil {
		return err
	}
	var results []report.Suite
	for _, ended := range a.startRuns(ctx, plans, o.jobs) {
		for result := range ended {
			a.print.ClearProgress()
			a.showSuite(o.report, result)
			results = append(results, result)
		}
	}
	saved := a.saveSnapshots(suites)
	if exit := a.closeReport(o.report, results...); saved == nil {
		return exit
	}
	return saved
}

// loadSuites reports a fault of each file that has one, and leaves out those in which --run finds nothing.
func (a *app) loadSuites(ctx context.Context, files []string, o testOptions) ([]*suite.Suite, error) {
	pattern, err := regexp.Compile(o.run)
	if err != nil {
		return nil, fmt.Errorf("--run: %w", err)
	}
	vars, err := suite.ParseVars(o.vars, a.secrets)
	if err != nil {
		return nil, err
	}
	options := suite.Options{
		Vars: vars, Server: o.server, Protocol: a.protocol, Update: o.update,
		Getenv: os.Getenv, Secrets: a.secrets, CheckEnvelope: a.checkEnvelope,
	}
	var suites []*suite.Suite
	var faulty error
	for i, file := range files {
		if slices.ContainsFunc(files[:i], func(earlier string) bool { return filepath.Clean(earlier) == filepath.Clean(file) }) {
			continue
		}
		if s, err := suite.Load(file, a.input(ctx), options); err != nil {
			a.print.Error(err)
			faulty = exitUsage
		} else if s.Select(pattern) {
			suites = append(suites, s)
		}
	}
	if faulty == nil && suites == nil {
		return nil, fmt.Errorf("no test has a name that matches %q\n--run takes a regular expression", o.run)
	}
	return suites, faulty
}

// startRuns takes the files in order, jobs at a time, and the revisions of each one after
// another. It returns a channel of results for each file.
func (a *app) startRuns(ctx context.Context, plans [][]suiteRun, jobs int) []chan report.Suite {
	results, waiting := make([]chan report.Suite, len(plans)), make(chan int, len(plans))
	for i, runs := range plans {
		results[i] = make(chan report.Suite, len(runs))
		waiting <- i
	}
	close(waiting)
	lastCall := a.signals.insistence // the clean-up outlasts the Ctrl-C that ends ctx
	for range min(jobs, len(plans)) {
		go func() {
			for i := range waiting {
				for _, run := range plans[i] {
					results[i] <- run.perform(ctx, lastCall)
				}
				close(results[i])
			}
		}()
	}
	return results
}

func (a *app) saveSnapshots(suites []*suite.Suite) (lost error) {
	for _, s := range suites {
		if path, err := s.SaveSnapshots(); err != nil {
			a.print.Error(fmt.Errorf("the snapshots could not be saved: %w", err))
			lost = exitUnmet
		} else if path != "" {
			a.print.Notice("updated " + path)
		}
	}
	return lost
}
