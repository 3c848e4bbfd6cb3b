package cli

import (
	"github.com/spf13/cobra"

	"mcpdig/internal/items"
	"mcpdig/internal/schema"
)

func (a *app) rpcCommand(f flagSets) *cobra.Command {
	return with(&cobra.Command{
		Use:   "rpc SERVER METHOD [ITEM...]",
		Short: "Send any method; items are its params",
		Long: `Send any method. The id, _meta, headers and handshake are supplied.
Items make up the params; with no schema to go by, k=v is a string.

` + itemHelp,
		Example: `  mcpdig rpc demo tools/describe
  mcpdig rpc demo tools/call name=echo 'arguments[message]=hi'`,
		Args: operands,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			params, err := items.Parse(args[2:], a.base, a.input(ctx))
			if err != nil {
				return err
			}
			return a.withSession(args[0], func(s session) error {
				return a.report(s.Send(ctx, args[1], params.Build(schema.Schema{})), a.print.Payload)
			})
		},
	}, f.items, f.verdict, f.work, f.server)
}
