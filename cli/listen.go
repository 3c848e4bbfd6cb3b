package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"mcpdig/internal/call"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/verdict"
)

type listenOptions struct {
	count  uint
	length duration
}

func (a *app) listenCommand(f flagSets) *cobra.Command {
	var o listenOptions
	command := &cobra.Command{
		Use:   "listen SERVER [URI...]",
		Short: "Follow list changes and resource updates",
		Long: `Print a line when the server's tools, resources or prompts change, and when one
of the resources named by URI is updated. A stream that breaks is opened again.
Ctrl-C ends it.

--timeout and --max-time bound only the connecting, and --max-size each event.`,
		Example: `  mcpdig listen demo mail://settings --for 1s
  mcpdig listen https://mcp.example.com/mcp --json
  mcpdig listen https://mcp.example.com/mcp file:///report.csv --count 1 --for 5m`,
		Args: operands,
		RunE: func(command *cobra.Command, args []string) error {
			uris, err := distinctURIs(args[1:])
			switch {
			case err != nil:
				return err
			case a.dryRun || a.curl:
				return errors.New("listen is no single request, so it has no preview\n-v shows what it sends")
			case o.count == 0 && command.Flags().Changed("count"):
				return errors.New("--count must be above zero")
			}
			return a.withSession(args[0], func(s session) error { return a.listen(command.Context(), s, uris, o) })
		},
	}
	command.Flags().UintVar(&o.count, "count", 0, "end after `N` events from the server")
	command.Flags().Var(&o.length, "for", "end after this long; exit 1 if --count was not reached")
	command.Flags().Lookup("for").DefValue = ""
	return with(command, f.data, f.server)
}

func distinctURIs(args []string) ([]string, error) {
	var uris []string
	for _, uri := range args {
		// A URI that only Go finds odd is for the server to judge.
		if parsed, err := url.Parse(uri); err == nil && parsed.Scheme == "" {
			return nil, fmt.Errorf("%q is no URI\n`mcpdig resources SERVER` lists them", uri)
		}
		if !slices.Contains(uris, uri) {
			uris = append(uris, uri)
		}
	}
	return uris, nil
}

func (a *app) listen(ctx context.Context, s session, uris []string, o listenOptions) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if o.length > 0 {
		var release func()
		ctx, release = context.WithTimeout(ctx, time.Duration(o.length))
		defer release()
	}
	go func() {
		if awaitHangUp(ctx, a.stdout) {
			stop()
		}
	}()
	var seen uint
	outcome := s.Subscribe(uris, func(e call.Event) {
		if ctx.Err() != nil {
			return
		}
		if a.showEvent(e) {
			seen++
		}
		if o.count > 0 && seen == o.count || a.print.Err() != nil {
			stop()
		}
	}).Listen(ctx)
	switch {
	case outcome.Verdict.Class != verdict.OK:
		a.get = "" // it is a path into events
		return a.report(outcome, nil)
	case seen < o.count && errors.Is(ctx.Err(), context.DeadlineExceeded):
		a.print.Error(fmt.Errorf("%d of %d events came within %s", seen, o.count, &o.length))
		return exitUnmet
	}
	return nil
}

// showEvent reports whether e counts as one of the events that the user waits for.
func (a *app) showEvent(e call.Event) bool {
	switch {
	case !e.FromServer() && (!a.json || a.get != ""):
		a.print.EventNotice(e)
	case a.get != "":
		event := rawjson.Marshal(e)
		return event.Get(a.get).Exists() && a.showValue(event) == nil
	case a.json:
		a.print.EventJSON(e)
	default:
		a.print.Event(e)
	}
	return e.FromServer()
}
