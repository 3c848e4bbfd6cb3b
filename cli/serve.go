package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/spf13/cobra"

	"mcpdig/fixtures"
	"mcpdig/fixtures/playback"
	"mcpdig/internal/importer"
	"mcpdig/internal/record"
	"mcpdig/internal/textfile"
	"mcpdig/internal/verdict"
)

// A servable is a server that speaks both transports.
type servable interface {
	http.Handler
	ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error
}

func (a *app) serveCommand(flagSets) *cobra.Command {
	var address string
	var stdio bool
	command := &cobra.Command{
		Use:   "serve [RECORDING]",
		Short: "Play a recording back as a server",
		Long: `Play recorded calls back as a server, to reproduce a failure with no access to
the account that it happened in. Each request gets a line on stderr.

RECORDING is a bundle, or any other file that import reads. With none, the demo
is served.`,
		Example: `  mcpdig serve ticket.json --listen 127.0.0.1:8080
  mcpdig call 'stdio:mcpdig serve ticket.har --stdio' renew_domain domain=example.net`,
		Args: operands,
		RunE: func(command *cobra.Command, args []string) error {
			if err := checkListen(address, false); err != nil {
				return err
			}
			if stdio && len(args) > 0 && args[0] == "-" {
				return errors.New("with --stdio, stdin is the client's\nname the recording's file")
			}
			ctx := command.Context()
			server, what, err := a.served(ctx, args)
			switch {
			case err != nil:
				return err
			case stdio:
				return a.serverExit(0, server.ServeStdio(ctx, a.input(ctx), a.stdout))
			}
			return a.listenAndServe(ctx, cmp.Or(address, "127.0.0.1:0"), what, fixtures.LocalOnly(server))
		},
	}
	command.Flags().StringVar(&address, "listen", "", "serve over HTTP at `ADDR` (default 127.0.0.1:0, any free port)")
	command.Flags().BoolVar(&stdio, "stdio", false, "serve over stdin and stdout")
	command.Flags().BoolVar(&a.json, "json", false, "print each line as JSON")
	command.MarkFlagsMutuallyExclusive("listen", "stdio")
	return command
}

// served returns the server for the operands of serve, and what to call it.
func (a *app) served(ctx context.Context, args []string) (servable, string, error) {
	if len(args) == 0 {
		return fixtures.NewDemo(fixtures.Options{}), "the demo server", nil
	}
	name := args[0]
	text, err := textfile.Read(name, a.input(ctx))
	if err != nil {
		return nil, "", err
	}
	read, err := importer.Read(name, text, a.secrets, verdict.Options{})
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", name, err)
	}
	server, err := playback.New(read.Records, func(r record.Record, note string) { a.print.Traffic(r, note, a.json) })
	if err != nil {
		return nil, "", fmt.Errorf("%s: %w", name, err)
	}
	return server, "the playback of " + name, nil
}
