package cli

import (
	"github.com/spf13/cobra"

	"mcpdig/internal/items"
	"mcpdig/internal/verdict"
)

func (a *app) promptCommand(f flagSets) *cobra.Command {
	return with(&cobra.Command{
		Use:     "prompt SERVER NAME [ITEM...]",
		Short:   "Get a prompt's messages",
		Example: `  mcpdig prompt demo draft_reply id=em_2 tone=brief`,
		Args:    operands,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			arguments, err := items.Parse(args[2:], a.base, a.input(ctx))
			if err != nil {
				return err
			}
			return a.withSession(args[0], func(s session) error {
				return a.report(s.Prompt(ctx, args[1], arguments), func(v verdict.Verdict) { a.print.Messages(v.Result) })
			})
		},
	}, f.items, f.verdict, f.work, f.server)
}
