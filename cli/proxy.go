package cli

import (
	"fmt"
	"net"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpdig/fixtures"
	"mcpdig/internal/loopback"
	"mcpdig/internal/proxy"
	"mcpdig/internal/record"
)

func (a *app) proxyCommand(f flagSets) *cobra.Command {
	var address string
	command := &cobra.Command{
		Use:   "proxy SERVER",
		Short: "Sit between a client and a server, and record each call",
		Long: `Sit between any client and a server. Messages pass unchanged, each call gets a
line with its verdict on stderr, and show and replay find it in the history.

The client speaks stdio to the proxy, or HTTP with --listen. One that sends no
Authorization header is lent yours: -H, --token-env or the stored sign-in.`,
		Example: `  mcpdig proxy https://mcp.example.com/mcp --listen 127.0.0.1:8080
  mcpdig proxy 'stdio:npx -y @modelcontextprotocol/server-memory'`,
		Args: operands,
		RunE: func(command *cobra.Command, args []string) error {
			if err := checkListen(address, true); err != nil {
				return err
			}
			c, err := a.connect(args[0])
			if err != nil {
				return err
			}
			config := proxy.Config{Server: c.config.Client, Verdict: c.config.Verdict, Secrets: a.secrets, Stderr: os.Stderr,
				Report: func(r record.Record) { a.print.Traffic(r, "", a.json) }}
			config.Verdict.Command = "" // no flag of ours answers another client's question
			if r := a.newRecorder(a.recordTemplate(c)); r != nil {
				defer r.close()
				own := r.as(r.template)
				own.template.Token.Kind = record.GivenToken
				config.Recorder, config.OwnTokenRecorder = r, own
			}
			p, ctx := proxy.New(config), command.Context()
			defer p.Close()
			if address != "" {
				return a.listenAndServe(ctx, address, "the proxy to "+c.name, fixtures.LocalOnly(p.Handler(fixtures.Endpoint)))
			}
			return a.serverExit(p.ServeStdio(ctx, a.input(ctx), a.stdout))
		},
	}
	command.Flags().StringVar(&address, "listen", "", "serve over HTTP at the loopback `ADDR`, such as 127.0.0.1:8080")
	command.Flags().BoolVar(&a.json, "json", false, "print each line as JSON")
	return with(command, only(f.verdict, "envelope"), f.files,
		only(f.server, "header", "token-env", "transport", "cacert", "cert", "key", "insecure", "timeout", "max-size"))
}

// serverExit ends as the stdio server did that mcpdig stood for.
func (a *app) serverExit(code int, err error) error {
	switch {
	case err != nil:
		a.print.Error(err)
		return exitTransportError
	case code < 0:
		return exitTransportError
	}
	return exit(code)
}

// only returns the named flags of set.
func only(set *pflag.FlagSet, names ...string) *pflag.FlagSet {
	some := newFlagSet()
	for _, name := range names {
		some.AddFlag(set.Lookup(name))
	}
	return some
}

func checkListen(address string, loopbackOnly bool) error {
	switch host, port, err := net.SplitHostPort(address); {
	case address == "":
	case err != nil:
		return fmt.Errorf("--listen cannot be %q\nit takes a host and a port, such as 127.0.0.1:8080", address)
	case loopbackOnly && host != "" && !loopback.Host(host):
		return fmt.Errorf("the proxy lends your credentials, so it listens only on loopback, not on %q\nuse --listen 127.0.0.1:%s", host, port)
	}
	return nil
}
