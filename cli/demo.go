package cli

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcpdig/fixtures"
	"mcpdig/internal/ask"
	"mcpdig/internal/call"
)

func (a *app) demoCommand(flagSets) *cobra.Command {
	var address string
	var stdio bool
	var served fixtures.Options
	command := &cobra.Command{
		Use:   "demo",
		Short: "Take a tour of real calls, or serve the demo server",
		Long: `Take a tour of real calls to the built-in server, a small mail and domains service.

As SERVER, "demo" starts a fresh one for each command. With --listen or --stdio
it keeps its state, and serves any client.

` + fixtures.AuthHelp,
		Example: `  mcpdig demo
  mcpdig demo --listen 127.0.0.1:8080
  mcpdig tools 'stdio:mcpdig demo --stdio'
  mcpdig check 'stdio:mcpdig demo --stdio --break unknown-prompt'`,
		Args: operands,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx := command.Context()
			if err := checkRuleIDs("--break", served.Break, fixtures.Breakable()); err != nil {
				return err
			}
			switch {
			case len(served.Break) > 0 && address == "" && !stdio:
				return errors.New("--break needs --listen or --stdio")
			case served.Auth && address == "":
				return errors.New("--auth needs --listen")
			case stdio:
				return fixtures.NewDemo(served).ServeStdio(ctx, a.input(ctx), a.stdout)
			case address != "":
				return a.listenAndServe(ctx, address, "the demo server", fixtures.NewDemo(served))
			}
			a.tour(ctx)
			return nil
		},
	}
	command.Flags().StringVar(&address, "listen", "", "serve over HTTP at `ADDR`, such as 127.0.0.1:8080")
	command.Flags().BoolVar(&stdio, "stdio", false, "serve over stdin and stdout")
	command.Flags().BoolVar(&served.Auth, "auth", false, "with --listen: require a token, and serve a sign-in for one")
	command.Flags().DurationVar(&served.TokenLifetime, "token-lifetime", time.Hour, "with --auth: how long an access token lasts")
	command.Flags().StringSliceVar(&served.Break, "break", nil, "break the rules of check that have these `IDS`")
	_ = command.RegisterFlagCompletionFunc("break", completeRules) // the flag exists
	command.MarkFlagsMutuallyExclusive("listen", "stdio")
	return command
}

// listenAndServe prints the URL and serves until ctx ends. With no host, it listens on loopback only.
func (a *app) listenAndServe(ctx context.Context, address, what string, handler http.Handler) error {
	if host, port, err := net.SplitHostPort(address); err == nil && host == "" {
		address = net.JoinHostPort("127.0.0.1", port)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	a.print.Line("http://" + listener.Addr().String() + fixtures.Endpoint)
	a.print.Notice(what + " is listening; Ctrl-C ends it")
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// tour runs each command as it is shown.
func (a *app) tour(ctx context.Context) {
	for _, step := range []struct{ title, command string }{
		{"A call that works", "mcpdig call demo echo message=hello"},
		{"The tool refuses, before any work", "mcpdig call demo send_email to=billing subject=Hi body=Hello"},
		{"A failure dressed as a success", "mcpdig call demo renew_domain domain=example.net"},
		{"Nobody can tell whether it ran", "mcpdig call demo get_domain domain=slow.example"},
		{"The protocol refuses a typo", "mcpdig call demo get_emial id=em_1"},
		{"The server wants a confirmation", "mcpdig call demo delete_email id=em_1"},
	} {
		child := &app{environment: a.environment, args: strings.Fields(step.command)[1:]}
		child.console = func() ask.Console { return nil }
		child.unrecorded = true
		child.intercept = func(outcome call.Outcome) { a.print.TourStep(step.title, step.command, outcome.Verdict) }
		child.run(ctx)
	}
	a.print.Line("Go on with `mcpdig tools demo`, or put your own server's URL in place of demo.")
}
