package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"mcpdig/internal/textfile"
)

func (a *app) rawCommand(f flagSets) *cobra.Command {
	return with(&cobra.Command{
		Use:   "raw SERVER BODY|@FILE|@-",
		Short: "Send a body byte for byte, malformed or not",
		Long: `Send a body byte for byte, malformed or not. The handshake and the headers are
supplied, but nothing is added to the body, and no question is answered.`,
		Example: `  mcpdig raw demo '{"jsonrpc": oops'
  mcpdig raw demo '{"jsonrpc":"2.0","id":1,"method":"ping"}' --protocol 2025-11-25`,
		Args: operands,
		RunE: func(command *cobra.Command, args []string) error {
			ctx, body := command.Context(), args[1]
			if name, isFile := strings.CutPrefix(body, "@"); isFile {
				content, err := textfile.Bytes(name, a.input(ctx))
				if err != nil {
					return err
				}
				body = string(content)
			}
			return a.withSession(args[0], func(s session) error { return a.report(s.Raw(ctx, body), a.print.Payload) })
		},
	}, f.verdict, f.work, f.server)
}
