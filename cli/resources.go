package cli

import (
	"github.com/spf13/cobra"

	"mcpdig/internal/mcp"
	"mcpdig/internal/verdict"
)

func (a *app) resourcesCommand(f flagSets) *cobra.Command {
	return with(&cobra.Command{
		Use:     "resources SERVER",
		Short:   "List the resources and resource templates",
		Example: `  mcpdig resources demo`,
		Args:    operands,
		RunE: func(command *cobra.Command, args []string) error {
			return a.withSession(args[0], func(s session) error {
				return a.report(s.Resources(command.Context()), func(v verdict.Verdict) {
					a.print.Resources(mcp.Decode[mcp.Resource](v.Data))
				})
			})
		},
	}, f.verdict, f.server)
}
