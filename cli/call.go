package cli

import (
	"context"
	"errors"
	"fmt"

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
	var guided bool
	command := &cobra.Command{
		Use:   "call SERVER [TOOL] [ITEM...]",
		Short: "Call a tool",
		Long: `Call a tool. The payload goes to stdout, and the verdict to stderr.
On a terminal, leave TOOL out to choose from the list.

` + itemHelp,
		Example: `  mcpdig call demo get_domain domain=example.org
  mcpdig call demo get_email id=em_404 --expect code=not_found
  mcpdig call demo delete_email id=em_1 --yes
  mcpdig call demo send_email -i`,
		Args: operands,
		RunE: func(command *cobra.Command, args []string) error { return a.call(command.Context(), args, guided) },
	}
	command.Flags().BoolVarP(&guided, "interactive", "i", false, "ask for each argument, then show the command for next time")
	return with(command, f.items, f.verdict, f.work, f.server)
}

func (a *app) call(ctx context.Context, args []string, guided bool) error {
	server, name, words := args[0], "", args[min(2, len(args)):]
	if len(args) > 1 {
		name = args[1]
	}
	if guided = guided || len(args) == 1; guided && (a.policy.NoInput || a.console() == nil) {
		if len(args) == 1 {
			return fmt.Errorf("TOOL is missing\n`%s` lists them", a.commandLine("tools", server))
		}
		return errors.New("-i needs a terminal to ask on")
	}
	arguments, err := items.Parse(words, a.base, a.input(ctx))
	if err != nil {
		return err
	}
	return a.withSession(server, func(s session) error {
		if guided {
			if name, arguments, err = a.guide(ctx, s, name, arguments); err != nil {
				return err
			}
		}
		outcome, err := s.Tool(ctx, name, arguments)
		if err != nil {
			return err
		}
		return a.report(outcome, a.print.Payload)
	})
}
