package cli

import (
	"context"
	"net/http"

	"github.com/spf13/cobra"

	"mcpdig/internal/call"
	"mcpdig/internal/exchange"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/verdict"
)

func (a *app) loginCommand(f flagSets) *cobra.Command {
	return with(&cobra.Command{
		Use:   "login SERVER",
		Short: "Sign in to a server with OAuth",
		Long: `Sign in to a server with OAuth, and keep the credential for later commands.
With -v, each step is shown with its URL and its outcome.`,
		Example: `  mcpdig login https://mcp.example.com/mcp -v
  mcpdig login https://mcp.example.com/mcp --grant device
  mcpdig login https://mcp.example.com/mcp --grant client-credentials --client-id ci --client-secret-env SECRET`,
		Args: operands,
		RunE: func(command *cobra.Command, args []string) error { return a.login(command.Context(), args[0]) },
	}, f.verdict, f.server)
}

func (a *app) login(ctx context.Context, server string) error {
	a.signIn.unasked = true
	c, err := a.connectSignedIn(server)
	if err != nil {
		return err
	}
	// The challenge is drawn by a request with no credential, and no effect.
	anonymous := c.config
	anonymous.Authorizer, anonymous.Client.Credentials, anonymous.Client.Trace = nil, nil, nil
	drawn := listTools(ctx, anonymous)
	if c.config.DryRun || drawn.Verdict.HTTPStatus == 0 {
		return a.report(drawn, nil)
	}
	var challenge http.Header
	if drawn.Verdict.HTTPStatus == http.StatusUnauthorized {
		challenge = drawn.Exchanges[len(drawn.Exchanges)-1].Response.Header
	}
	if failure := signInFailure(ctx, c.authorizer.Login(ctx, challenge)); failure != nil {
		return a.reportSignIn(c.name, failure)
	}

	a.forget(c.target)

	// A token can be issued and still be no good here, as when its audience is another.
	signedIn := c.config
	signedIn.Authorizer, signedIn.Client.Trace = nonceOnly{c.authorizer}, nil
	tried := listTools(ctx, signedIn)
	status, _, err := c.authorizer.Status()
	if err != nil {
		return err
	}
	if tried.Verdict.HTTPStatus == http.StatusUnauthorized {
		tried.Verdict.Hint = "A token was issued, but the server refuses it. `" + a.commandLine("auth", "status", c.name) + "` shows its audience and its claims."
		return a.report(tried, nil)
	}
	if tried.Verdict.HTTPStatus == http.StatusForbidden {
		a.print.Warn("the server answers the new token with 403 " + tried.Verdict.Code + "\n" + tried.Verdict.Hint)
	}
	done := verdict.Verdict{Class: verdict.OK, Ran: verdict.Yes, Next: verdict.None, Data: rawjson.Marshal(status)}
	if a.json || a.get != "" || a.checks.list != nil {
		return a.report(call.Outcome{Verdict: done}, func(verdict.Verdict) { a.print.SignInStatus(c.name, status) })
	}
	a.print.SignInStatus(c.name, status)
	return nil
}

func listTools(ctx context.Context, config call.Config) call.Outcome {
	s := call.Open(config)
	defer s.Close()
	return s.Tools(ctx)
}

// nonceOnly lets a fresh token meet a DPoP nonce, and starts no second sign-in.
type nonceOnly struct{ *authorizer }

func (n nonceOnly) Answer(ctx context.Context, refused exchange.Exchange) (bool, *exchange.Failure) {
	if verdict.Challenge(refused.Response.Header).Error != "use_dpop_nonce" {
		return false, nil
	}
	return n.authorizer.Answer(ctx, refused)
}

// reportSignIn gives a sign-in that broke the verdict that it would get in a call.
func (a *app) reportSignIn(server string, failure *exchange.Failure) error {
	return a.report(call.Judge([]exchange.Exchange{{Setup: true, Failure: failure}}, a.verdictOptions(server), a.secrets), nil)
}
