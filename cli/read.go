package cli

import (
	"github.com/spf13/cobra"

	"mcpdig/internal/items"
)

func (a *app) readCommand(f flagSets) *cobra.Command {
	return with(&cobra.Command{
		Use:   "read SERVER URI [ITEM...]",
		Short: "Read a resource; items fill a template",
		Example: `  mcpdig read demo mail://settings
  mcpdig read demo 'mail://emails/{id}' id=em_1`,
		Args: operands,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			variables, err := items.Parse(args[2:], a.base, a.input(ctx))
			if err != nil {
				return err
			}
			uri, err := variables.Expand(args[1])
			if err != nil {
				return err
			}
			return a.withSession(args[0], func(s session) error { return a.report(s.Read(ctx, uri), a.print.Payload) })
		},
	}, f.items, f.verdict, f.work, f.server)
}
