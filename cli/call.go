package cli

import (
	"github.com/spf13/cobra"

	"mcpdig/internal/items"
)

const itemHelp = `Items:
  k=v         typed by the tool's schema; a string where it allows one
  k:=json     exactly this JSON, whatever the schema says
  k=@file     a file's text; @- is stdin, and k=\@x is a literal @x
  k:=@file    a file's JSON
  a[b]=v      nests, and a[]=v appends`

func (a *app) callCommand(f flagSets) *cobra.Command {
	return with(&cobra.Command{
		Use:   "call SERVER TOOL [ITEM...]",
		Short: "Call a tool",
		Long:  "Call a tool. The payload goes to stdout, and the verdict to stderr.\n\n" + itemHelp,
		Example: `  mcpdig call demo get_domain domain=example.org
  mcpdig call demo get_email id=em_404 --json
  mcpdig call demo delete_email id=em_1 --yes`,
		Args: operands,
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			arguments, err := items.Parse(args[2:], a.base, a.input(ctx))
			if err != nil {
				return err
			}
			return a.withSession(args[0], func(s session) error {
				outcome, err := s.Tool(ctx, args[1], arguments)
				if err != nil {
					return err
				}
				return a.report(outcome, a.print.Payload)
			})
		},
	}, f.items, f.verdict, f.work, f.server)
}
