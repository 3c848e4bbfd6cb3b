package cli

import (
	"github.com/spf13/cobra"

	"mcpdig/internal/rawjson"
)

func (a *app) logoutCommand(f flagSets) *cobra.Command {
	return with(&cobra.Command{
		Use:     "logout SERVER",
		Short:   "Revoke and forget a server's credential",
		Example: `  mcpdig logout https://mcp.example.com/mcp`,
		Args:    operands,
		RunE: func(command *cobra.Command, args []string) error {
			c, err := a.connectSignedIn(args[0])
			if err != nil {
				return err
			}
			farewell, err := c.authorizer.Logout(command.Context())
			if err != nil {
				return err
			}
			a.forget(c.target)
			return a.reportData(rawjson.Marshal(farewell), func() {
				switch {
				case !farewell.WasSignedIn:
					a.print.Notice("not signed in to " + c.name)
				case farewell.Revoked:
					a.print.Notice("signed out of " + c.name + "; the token is revoked")
				default:
					a.print.Notice("signed out of " + c.name + "; the token is forgotten, but not revoked")
				}
				if farewell.Problem != "" {
					a.print.Warn(farewell.Problem)
				}
			})
		},
	}, f.data, f.link)
}
