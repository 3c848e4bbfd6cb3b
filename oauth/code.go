package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
)

// patience is how long a person has to approve a sign-in.
const patience = 10 * time.Minute

// byCode makes the authorization code grant, with PKCE.
func (f *flow) byCode(ctx context.Context) error {
	if methods := f.issuer.CodeChallengeMethodsSupported; !slices.Contains(methods, "S256") {
		return f.lacks("S256 in code_challenge_methods_supported", strings.Join(methods, ", "), "MCP requires PKCE, and that the metadata announces it.")
	}
	if f.issuer.AuthorizationEndpoint == "" {
		return f.lacks("an authorization_endpoint", "", "Choose a --grant that it supports.")
	}
	step := request{step: stepAuthorization, url: f.issuer.AuthorizationEndpoint, side: SideAuthorizationServer}
	if err := f.web.vet(ctx, step); err != nil {
		return err
	}
	back, err := f.prepareRedirect(ctx)
	if err != nil {
		return err
	}
	defer back.close()
	verifier := oauth2.GenerateVerifier()
	f.web.secrets.Add(verifier)
	back.serve(func(query url.Values) bool { return f.judge(query) == nil })
	f.person.Visit(f.authorizationURL(back, verifier))
	query, err := f.await(ctx, step, back)
	if err != nil {
		return err
	}
	f.web.secrets.Add(query.Get("code"))
	if fault := f.judge(query); fault != nil {
		return f.web.fail(step, *fault)
	}
	f.web.pass(step, "approved")
	return f.obtain(ctx, f.web, stepToken, url.Values{
		"grant_type": {grantType(GrantCode)}, "code": {query.Get("code")}, "code_verifier": {verifier}, "redirect_uri": {back.uri},
	})
}

// lacks reports something that a grant needs and the metadata does not offer.
func (f *flow) lacks(expected, got, hint string) error {
	step := request{step: stepIssuerMetadata, url: cmp.Or(f.issuer.source, f.Issuer), side: SideAuthorizationServer}
	return f.web.fail(step, Error{Expected: expected, Got: cmp.Or(got, "none"), Hint: hint})
}

// prepareRedirect opens the callback, and settles on a client that may use it.
func (f *flow) prepareRedirect(ctx context.Context) (*callback, error) {
	c, known := f.knownClient()
	back, err := listen(cmp.Or(f.settings.RedirectURI, c.RedirectURI))
	if err != nil && c.Dynamic {
		known = false // its port is taken
		back, err = listen(f.settings.RedirectURI)
	}
	if err != nil {
		return nil, f.web.fail(request{step: stepAuthorization, url: cmp.Or(f.settings.RedirectURI, c.RedirectURI), side: SideSettings}, Error{
			Expected: "a free port for the redirect", Got: err.Error(), Hint: "Stop the program that holds the port, or name another with --redirect-uri."})
	}
	if known {
		c.RedirectURI = cmp.Or(f.settings.RedirectURI, c.RedirectURI)
		f.use(c)
	} else if err := f.register(ctx, back.uri); err != nil {
		back.close()
		return nil, err
	}
	return back, nil
}

func (f *flow) authorizationURL(back *callback, verifier string) string {
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier), oauth2.SetAuthURLParam("resource", f.Resource)}
	if slices.Contains(f.Asked, offlineAccess) {
		// Without this, OpenID Connect ignores the scope.
		options = append(options, oauth2.SetAuthURLParam("prompt", "consent"))
	}
	config := oauth2.Config{ClientID: f.Client.ID, RedirectURL: back.uri, Scopes: f.Asked, Endpoint: oauth2.Endpoint{AuthURL: f.issuer.AuthorizationEndpoint}}
	return config.AuthCodeURL(back.state, options...)
}

// judge checks iss first: nothing else in a redirect from elsewhere may be shown (RFC 9207).
func (f *flow) judge(query url.Values) *Error {
	const hint = "The redirect may come from another authorization server, so it was not used. Its iss must equal the metadata's issuer exactly."
	switch code := query.Get("error"); {
	case query.Has("iss") && !slices.Equal(query["iss"], []string{f.Issuer}):
		return &Error{Expected: "iss " + f.Issuer, Got: fmt.Sprintf("%q", strings.Join(query["iss"], " ")), Hint: hint}
	case !query.Has("iss") && f.issuer.AuthorizationResponseIssParameterSupported:
		return &Error{Expected: "iss " + f.Issuer + ", as the metadata promises", Got: "a redirect without iss", Hint: hint}
	case code != "":
		e := Error{Expected: "a code", Got: explained(code, query.Get("error_description")), Code: code}
		e.Side, e.Hint = blame(code)
		return &e
	case query.Get("code") == "":
		return &Error{Expected: "a code", Got: "a redirect without one"}
	}
	return nil
}

// await returns the query of the redirect, whether it reaches the callback or is pasted.
func (f *flow) await(ctx context.Context, step request, back *callback) (url.Values, error) {
	var pasting sync.WaitGroup
	defer pasting.Wait()
	wait, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	noTerminal := make(chan struct{})
	pasting.Go(func() {
		if f.readPasted(wait, back) != nil && wait.Err() == nil && len(back.listeners) == 0 {
			close(noTerminal)
		}
	})
	step.side = SideSettings
	for {
		select {
		case query := <-back.arrived:
			return query, nil
		case <-back.strays:
			f.person.Complain("ignored a redirect: " + errOtherState.Error())
		case <-noTerminal:
			return nil, f.web.fail(step, Error{Expected: "the redirected URL to be pasted", Got: "no terminal", Hint: "Use a --redirect-uri on http://127.0.0.1, or --grant device."})
		case <-wait.Done():
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			return nil, f.web.fail(step, Error{Expected: "a redirect to " + back.uri, Got: "none within " + patience.String(),
				Hint: "If the browser showed an error about the redirect, name the registered one with --redirect-uri. Over SSH, paste the redirected URL or use --grant device."})
		}
	}
}

func (f *flow) readPasted(ctx context.Context, back *callback) error {
	for ctx.Err() == nil {
		line, err := f.person.Paste(ctx)
		if err != nil {
			return err
		}
		if line = strings.Trim(line, " \t\r\n\"'<>"); line == "" {
			continue
		}
		query, err := back.read(line)
		if err == nil {
			back.deliver(query)
			return nil
		}
		problem := err.Error()
		if errors.Is(err, errNoRedirect) {
			problem += "; paste the whole address that the browser ends on, which begins " + back.uri
		}
		f.person.Complain(problem)
	}
	return ctx.Err()
}
