package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpdig/internal/bench"
	"mcpdig/internal/items"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
)

const (
	defaultBenchCount = 100
	// pacedConcurrency is the default at a fixed rate, which too few workers could not keep.
	pacedConcurrency = 256
	maxConcurrency   = 1024
)

type benchOptions struct {
	bench.Plan
	force bool
}

func (a *app) benchCommand(f flagSets) *cobra.Command {
	var o benchOptions
	thresholds := checks{fits: bench.Fits}
	command := &cobra.Command{
		Use:   "bench SERVER TOOL [ITEM...]",
		Short: "Load-test a tool, and count the outcomes by verdict",
		Long: `Call a tool many times, and sum up the latencies and the verdicts. The first call
of each outcome is kept in the history. Ctrl-C ends the run, and still sums up.

A tool that the server does not mark read-only needs your consent, or --force.`,
		Example: `  mcpdig bench demo echo message=hi -n 1000 -c 8
  mcpdig bench demo list_emails --rate 200 --duration 2s
  mcpdig bench demo echo message=hi --expect 'latency_ms.p99 < 500' --expect 'error_rate < 0.01'`,
		Args: operands,
		RunE: func(command *cobra.Command, args []string) error {
			if err := a.settlePlan(&o.Plan, command.Flags()); err != nil {
				return err
			}
			return a.bench(command.Context(), args, o, thresholds)
		},
	}
	own := command.Flags()
	own.Int64VarP(&o.Count, "count", "n", 0, fmt.Sprintf("make `N` calls (default %d, unless there is a --duration)", defaultBenchCount))
	own.VarP((*duration)(&o.Length), "duration", "d", "make calls for this long")
	own.Lookup("duration").DefValue = ""
	own.IntVarP(&o.Concurrency, "concurrency", "c", 0, fmt.Sprintf("keep up to `N` calls in flight (default 1, or %d with --rate)", pacedConcurrency))
	own.Float64Var(&o.Rate, "rate", 0, "have `N` calls fall due each second, and time each from then")
	own.BoolVar(&o.force, "force", false, "do not ask, though the tool may change something")
	own.Var(&thresholds, "expect", "exit 0 only if this holds of the summary, as in 'latency_ms.p99 < 200'")
	for _, name := range []string{"yes", "decline", "answer"} {
		own.AddFlag(f.work.Lookup(name))
	}
	own.AddFlag(f.verdict.Lookup("envelope"))
	return with(command, f.items, f.data, f.server)
}

func (a *app) settlePlan(p *bench.Plan, given *pflag.FlagSet) error {
	switch {
	case a.dryRun || a.curl:
		return errors.New("bench has no preview of its own\n`mcpdig call` with the same words shows the request")
	case given.Changed("count") && p.Count < 1:
		return errors.New("--count must be above zero")
	case given.Changed("rate") && (math.IsNaN(p.Rate) || p.Rate < 0.001 || p.Rate > 1e6):
		return errors.New("--rate must be a number of calls a second, from 0.001 to 1000000")
	case given.Changed("concurrency") && (p.Concurrency < 1 || p.Concurrency > maxConcurrency):
		return fmt.Errorf("--concurrency must be from 1 to %d", maxConcurrency)
	}
	if p.Length == 0 {
		p.Count = cmp.Or(p.Count, defaultBenchCount)
	}
	if p.Rate > 0 {
		p.Concurrency = cmp.Or(p.Concurrency, pacedConcurrency)
	}
	p.Concurrency = max(p.Concurrency, 1)
	return nil
}

func (a *app) bench(ctx context.Context, args []string, o benchOptions, thresholds checks) error {
	arguments, err := items.Parse(args[2:], a.base, a.input(ctx))
	if err != nil {
		return err
	}
	c, err := a.connect(args[0])
	if err != nil {
		return err
	}
	// Nobody could answer, or read, what so many calls have to say.
	c.config.Prompter.Policy.NoInput, c.config.Prompter.Notice = true, func(string) {}
	c.config.Client.Notify, c.config.Notice, c.config.Tasks.Watch = nil, nil, nil
	return a.use(c, func(s session) error {
		if !o.force {
			if err := a.permitWrites(ctx, s, mcp.CallTool, args[1], "Call it again and again?"); err != nil {
				return err
			}
		}
		repeater, unreachable, err := s.Repeat(ctx, args[1], arguments)
		if unreachable != nil {
			return a.halt(*unreachable)
		} else if err != nil {
			return err
		}
		run := bench.Start(ctx, o.Plan, repeater.Call, repeater.Keep)
		a.watchBench(run)
		return a.reportBench(run.Summary(), thresholds, ctx.Err() != nil)
	})
}

func (a *app) watchBench(run *bench.Run) {
	defer a.print.ClearProgress()
	for tick := time.Tick(200 * time.Millisecond); ; {
		select {
		case <-run.Done():
			return
		case <-tick:
			a.print.BenchProgress(run)
		}
	}
}

func (a *app) reportBench(s bench.Summary, thresholds checks, interrupted bool) error {
	exit := exitFor(s.Class())
	if thresholds.list != nil {
		exit = exitForChecks(s.Judge(thresholds.list))
	}
	found := a.reportData(rawjson.Marshal(s), func() { a.print.Bench(s) })
	if s.Expect != nil {
		a.print.Expectations(s.Expect, "")
	}
	if s.Unsent > 0 {
		a.print.Warn(fmt.Sprintf("the rate was not kept: %d calls fell due and were never sent; the latencies count their wait", s.Unsent))
	}
	if interrupted {
		a.print.Warn("the run was interrupted")
		exit = exitTransportError
	}
	return cmp.Or(exit, found)
}
