package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"mcpdig/internal/rawjson"
	"mcpdig/oauth"
)

func (a *app) authCommand(f flagSets) *cobra.Command {
	return parent(&cobra.Command{
		Use:     "auth",
		Short:   "Inspect a stored credential, or print its token",
		Example: `  mcpdig auth status https://mcp.example.com/mcp`,
	}, a.authStatusCommand(f), a.authTokenCommand(f))
}

func (a *app) authStatusCommand(f flagSets) *cobra.Command {
	return with(&cobra.Command{
		Use:   "status SERVER",
		Short: "Show the issuer, client, scopes, expiry and claims; exit 1 if there are none",
		Example: `  mcpdig auth status https://mcp.example.com/mcp
  mcpdig auth status https://mcp.example.com/mcp --get claims.jti`,
		Args: operands,
		RunE: func(_ *cobra.Command, args []string) error {
			c, err := a.connectSignedIn(args[0])
			if err != nil {
				return err
			}
			status, signedIn, err := c.authorizer.Status()
			if err != nil {
				return err
			}
			if !signedIn {
				if a.json {
					a.print.JSON(rawjson.Object().With("signed_in", "false"))
				}
				return a.notSignedIn(c.name)
			}
			return a.reportData(rawjson.Marshal(status).With("signed_in", "true"), func() { a.print.SignInStatus(c.name, status) })
		},
	}, f.data, f.link)
}

func (a *app) authTokenCommand(f flagSets) *cobra.Command {
	return with(&cobra.Command{
		Use:     "token SERVER",
		Short:   "Print the access token, renewed if it has expired",
		Example: `  curl -H "Authorization: Bearer $(mcpdig auth token https://mcp.example.com/mcp)" https://mcp.example.com/mcp`,
		Args:    operands,
		RunE: func(command *cobra.Command, args []string) error {
			c, err := a.connectSignedIn(args[0])
			if err != nil {
				return err
			}
			token, err := c.authorizer.Token(command.Context())
			switch {
			case errors.Is(err, oauth.ErrNotSignedIn):
				return a.notSignedIn(c.name)
			case err != nil:
				return a.reportSignIn(c.name, signInFailure(command.Context(), err))
			}
			a.print.Token(token)
			return nil
		},
	}, f.link)
}

func (a *app) notSignedIn(server string) error {
	a.print.Error(fmt.Errorf("not signed in to %s\nsign in with `%s`", server, a.commandLine("login", server)))
	return exitUnmet
}
