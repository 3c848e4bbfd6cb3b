package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"mcpdig/internal/config"
	"mcpdig/internal/exchange"
	"mcpdig/internal/home"
	"mcpdig/internal/secret"
	"mcpdig/internal/wire"
	"mcpdig/oauth"
	"mcpdig/oauth/vault"
)

type signInOptions struct {
	config.SignIn
	// unasked lets a sign-in that needs a person begin with no question.
	unasked bool
}

func (o *signInOptions) addFlags(f *pflag.FlagSet) {
	f.BoolVar(&o.unasked, "login", false, "sign in when the server asks, even with no terminal")
	f.StringArrayVar(&o.Scopes, "scope", nil, "ask for these `SCOPES` instead of those that the server names")
	f.StringVar(&o.Grant, "grant", "", "use this `GRANT`: code, device, client-credentials, jwt-bearer or id-jag")
	f.StringVar(&o.ClientID, "client-id", "", "the `ID` of a registered client")
	f.StringVar(&o.ClientSecretEnv, "client-secret-env", "", "the variable `VAR` that holds the client's secret")
	f.StringVar(&o.PrivateKey, "private-key", "", "the PEM `FILE` with the key that authenticates the client")
	f.StringVar(&o.ClientMetadataURL, "client-metadata-url", "", "the `URL` of a client ID metadata document")
	f.StringVar(&o.AssertionEnv, "assertion-env", "", "the variable `VAR` that holds the JWT for jwt-bearer, or the ID token for id-jag")
	f.StringVar(&o.ProviderIssuer, "idp-issuer", "", "the `URL` of the enterprise identity provider, for id-jag")
	f.StringVar(&o.ProviderClientID, "idp-client-id", "", "the client's `ID` at that provider")
	f.BoolVar(&o.DPoP, "dpop", false, "bind the token to a key with DPoP")
	f.StringVar(&o.RedirectURI, "redirect-uri", "", "the loopback `URL` that the client is registered with")
	f.StringVar(&o.Issuer, "issuer", "", "choose this `URL` among the server's authorization servers")
}

func (a *app) signInSettings(o config.SignIn) (settings oauth.Settings, err error) {
	settings = oauth.Settings{
		ClientID: o.ClientID, ClientMetadataURL: o.ClientMetadataURL, Scopes: strings.Fields(strings.Join(o.Scopes, " ")), Grant: o.Grant,
		IdPIssuer: o.ProviderIssuer, IdPClientID: o.ProviderClientID, DPoP: o.DPoP, RedirectURI: o.RedirectURI, Issuer: o.Issuer,
	}
	if o.ClientSecretEnv != "" {
		if settings.ClientSecret, err = a.secretFromEnv("--client-secret-env", o.ClientSecretEnv); err != nil {
			return settings, err
		}
	}
	if o.AssertionEnv != "" {
		if settings.Assertion, err = a.secretFromEnv("--assertion-env", o.AssertionEnv); err != nil {
			return settings, err
		}
	}
	if o.PrivateKey != "" {
		pem, err := readPEM("--private-key", o.PrivateKey)
		if err != nil {
			return settings, err
		}
		settings.PrivateKey = secret.New(string(pem))
	}
	return settings, settings.Validate()
}

// whyNoSignIn returns nil for a target that mcpdig can sign in to.
func (t target) whyNoSignIn() error {
	switch {
	case t.url == "":
		return errors.New("a stdio server has no sign-in; it reads its credentials from the environment")
	case t.demo:
		return errors.New("the built-in demo has no sign-in\n`mcpdig demo --listen 127.0.0.1:8080 --auth` serves one that has")
	case t.header["Authorization"] != nil:
		return errors.New("there is no sign-in beside a credential that is given with --token-env or an Authorization header")
	}
	_, err := home.State()
	return err
}

// newAuthorizer returns nil where there is no sign-in. It fails now, with
// nothing sent, if the settings or the store are bad.
func (a *app) newAuthorizer(t target, transport *http.Transport) (*authorizer, error) {
	settings, err := a.signInSettings(t.settings.SignIn)
	if err != nil {
		return nil, err
	}
	if err := t.whyNoSignIn(); err != nil {
		if settings.Grant == "" && settings.ClientID == "" {
			return nil, nil
		}
		return nil, err
	}
	dir, _ := home.State()
	store := vault.Open(dir, !home.Portable())
	if _, err := store.Keys(); err != nil {
		return nil, err
	}
	c := oauth.Config{
		Server: t.url, Settings: settings, Transport: transport, Vault: store,
		Person: &person{app: a, server: t.name}, Secrets: a.secrets, Timeout: time.Duration(a.timeout),
	}
	if a.verbose {
		c.Trace = a.print.SignInStep
	}
	return &authorizer{Authorizer: oauth.New(c)}, nil
}

// An authorizer puts what goes wrong in a sign-in in the terms of an exchange.
type authorizer struct{ *oauth.Authorizer }

func (z *authorizer) Answer(ctx context.Context, refused exchange.Exchange) (bool, *exchange.Failure) {
	again, err := z.Authorizer.Answer(ctx, refused)
	return again, signInFailure(ctx, err)
}

func (z *authorizer) Sign(ctx context.Context, method string, request exchange.Request) *exchange.Failure {
	return signInFailure(ctx, z.Authorize(ctx, method, request.URL, request.Header))
}

func signInFailure(ctx context.Context, err error) *exchange.Failure {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return wire.Stopped(ctx)
	}
	step, ok := errors.AsType[*oauth.Error](err)
	if !ok {
		message, hint, _ := strings.Cut(err.Error(), "\n")
		return &exchange.Failure{Code: exchange.LoginFailed, Message: message, SignIn: &exchange.SignInFault{Hint: hint}}
	}
	return &exchange.Failure{
		Code:    cmp.Or(step.Code, exchange.LoginFailed),
		Message: fmt.Sprintf("The sign-in broke at this step: %s", step.Step),
		SignIn: &exchange.SignInFault{
			Step: step.Step, URL: step.URL, Expected: step.Expected, Got: step.Got, Side: string(step.Side), Hint: step.Hint,
		},
	}
}
