package cli

import (
	"github.com/spf13/cobra"

	"mcpdig/internal/verdict"
)

func (a *app) infoCommand(f flagSets) *cobra.Command {
	return with(&cobra.Command{
		Use:   "info SERVER",
		Short: "Show a server's identity, revision and capabilities",
		Example: `  mcpdig info demo
  mcpdig info demo --protocol 2025-11-25 --get data.capabilities`,
		Args: operands,
		RunE: func(command *cobra.Command, args []string) error {
			return a.withSession(args[0], func(s session) error {
				server, outcome := s.Info(command.Context())
				return a.report(outcome, func(verdict.Verdict) { a.print.Info(s.name, server, s.signInState()) })
			})
		},
	}, f.verdict, f.server)
}

func (s session) signInState() string {
	switch {
	case s.url == "":
		return ""
	case s.header.Get("Authorization") != "":
		return "with the credential that was given"
	}
	return "not signed in"
}
