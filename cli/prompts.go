package cli

import (
	"github.com/spf13/cobra"

	"mcpdig/internal/mcp"
	"mcpdig/internal/verdict"
)

func (a *app) promptsCommand(f flagSets) *cobra.Command {
	return with(&cobra.Command{
		Use:     "prompts SERVER",
		Short:   "List the prompts",
		Example: `  mcpdig prompts demo`,
		Args:    operands,
		RunE: func(command *cobra.Command, args []string) error {
			return a.withSession(args[0], func(s session) error {
				return a.report(s.List(command.Context(), mcp.ListPrompts), func(v verdict.Verdict) {
					a.print.Prompts(mcp.Decode[mcp.Prompt](v.Data))
				})
			})
		},
	}, f.verdict, f.server)
}
