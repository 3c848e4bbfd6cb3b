package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"mcpdig/internal/rawjson"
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
				signIn := s.signInState()
				if v := &outcome.Verdict; v.Class == verdict.OK && signIn != "" {
					v.Data = v.Data.With("sign_in", rawjson.Quote(signIn))
				}
				return a.report(outcome, func(verdict.Verdict) { a.print.Info(s.name, server, signIn) })
			})
		},
	}, f.verdict, f.server)
}

func (s session) signInState() string {
	switch {
	case s.header.Get("Authorization") != "":
		return "with the credential that was given"
	case s.authorizer == nil:
		return ""
	}
	status, signedIn, _ := s.authorizer.Status()
	if !signedIn {
		return "not signed in"
	}
	return strings.TrimSuffix("by "+status.Issuer+", for "+strings.Join(status.Scopes, " "), ", for ")
}
