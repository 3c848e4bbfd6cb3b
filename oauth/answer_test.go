package oauth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"testing"

	"mcpdig/internal/secret"
)

func TestNothingIsSentWithoutConsent(t *testing.T) {
	w := newWorld(t)
	w.person.declines = true
	a := w.command()
	for range 2 {
		equal(t, "again", w.refuse(a, 401, "Bearer"), false)
	}
	equal(t, "questions", len(w.person.reasons), 1)
	equal(t, "requests", len(w.mcp.got(""))+len(w.issuer.got("")), 0)
}

func TestRefusalsThatNoSignInMends(t *testing.T) {
	w := newWorld(t)
	a := w.command()
	equal(t, "a plain 403", w.refuse(a, 403, ""), false)
	equal(t, "another scheme", w.refuse(a, 401, `Basic realm="x"`), false)
	own := w.reply(a, 401, "Bearer")
	own.Request.Header.Set("Authorization", "Bearer the user's own")
	again, err := a.Answer(t.Context(), own)
	must(t, err)
	equal(t, "the user's own token", again, false)
	equal(t, "questions", len(w.person.reasons), 0)
}

func TestManyCallsCauseOneSignIn(t *testing.T) {
	w := newWorld(t)
	w.mcp.routes["/elsewhere"], w.mcp.routes[resourcePath] = w.mcp.routes[resourcePath], nil
	a := w.command()
	refused := w.reply(a, 401, `Bearer scope="files", resource_metadata="`+w.mcp.URL+`/elsewhere"`)
	var calls sync.WaitGroup
	for range 20 {
		calls.Go(func() {
			if again, err := a.Answer(t.Context(), refused); !again {
				t.Errorf("not mended: %v", err)
			}
		})
	}
	calls.Wait()
	equal(t, "authorizations", len(w.issuer.got("/authorize")), 1)
	equal(t, "scope", w.issuer.scope, "files")
}

func TestTwentyCommandsCauseOneRefresh(t *testing.T) {
	w := newWorld(t)
	w.login()
	w.expire()
	var commands []*Authorizer
	for range 20 {
		a := w.command()
		must(t, a.look())
		commands = append(commands, a)
	}
	var running sync.WaitGroup
	for _, a := range commands {
		running.Go(func() { equal(t, "token", w.header(a).Get("Authorization"), w.issuer.bearer(2)) })
	}
	running.Wait()
	equal(t, "token requests", len(w.issuer.got("/token")), 2)
	equal(t, "resource", w.issuer.last("/token").Form.Get("resource"), w.server)
}

func TestInterruptedRefreshIsSaved(t *testing.T) {
	w := newWorld(t)
	w.login()
	w.expire()
	ctx, interrupt := context.WithCancel(t.Context())
	w.issuer.routes["/token"] = func(rw http.ResponseWriter, r *http.Request) {
		interrupt()
		w.issuer.token(rw, r)
	}
	_, _ = w.command().Token(ctx)
	stored, err := w.command().find()
	must(t, err)
	equal(t, "refresh token", stored.RefreshToken, "refresh-token-2")
}

func TestEndless401(t *testing.T) {
	w := newWorld(t)
	w.login()
	a := w.command()
	for _, want := range []string{refreshGrant, "authorization_code"} {
		equal(t, "again", w.refuse(a, 401, "Bearer"), true)
		equal(t, "grant", w.issuer.last("/token").Form.Get("grant_type"), want)
	}
	equal(t, "again", w.refuse(a, 401, "Bearer"), false)
	equal(t, "readings of the metadata", len(w.mcp.got(resourcePath)), 4)
}

func TestTokenThatWorkedIsRefreshedAgain(t *testing.T) {
	w := newWorld(t)
	w.login()
	a := w.command()
	for range 4 {
		equal(t, "again", w.refuse(a, 401, "Bearer"), true)
		a.Observe(w.reply(a, 200, ""))
	}
	equal(t, "questions", len(w.person.reasons), 0)
}

func TestDeadRefreshTokenLeadsToSignIn(t *testing.T) {
	w := newWorld(t)
	w.login()
	w.expire()
	w.issuer.refresh = "another"
	a := w.command()
	equal(t, "token", w.header(a).Get("Authorization"), "")
	status, _, _ := a.Status()
	equal(t, "refreshable", status.Refreshable, false)
	equal(t, "again", w.refuse(a, 401, "Bearer"), true)
	equal(t, "token requests", len(w.issuer.got("/token")), 3)
	contains(t, w.person.reasons[0], "no longer accepts")
}

func TestOutageKeepsTheRefreshToken(t *testing.T) {
	w := newWorld(t)
	w.login()
	w.expire()
	w.issuer.routes["/token"] = serve(503, nil)
	a := w.command()
	_, err := a.Answer(t.Context(), w.reply(a, 401, "Bearer"))
	contains(t, failure(t, err, stepRefresh, SideAuthorizationServer).Got, "503")
	w.issuer.routes["/token"] = w.issuer.token
	equal(t, "token", w.header(a).Get("Authorization"), w.issuer.bearer(2))
	equal(t, "questions", len(w.person.reasons), 0)
}

func TestStepUp(t *testing.T) {
	w := newWorld(t)
	w.login()
	a := w.command()
	demand := func(scope string) bool {
		return w.refuse(a, 403, `Bearer error="insufficient_scope", scope="`+scope+`"`)
	}
	equal(t, "a scope that is held", demand("read"), false)
	for i := range maxAuthorizations + 1 {
		equal(t, "again", demand(fmt.Sprint("s", i)), i < maxAuthorizations)
	}
	equal(t, "scope", w.issuer.scope, "read s0 s1 s2")
	equal(t, "registrations", len(w.issuer.got("/register")), 1)
}

func TestChangedIssuer(t *testing.T) {
	move := func(s Settings) (*world, *issuer) {
		w, next := newWorld(t), newIssuer(t)
		w.settings = s
		w.login()
		w.resource["authorization_servers"] = []string{next.URL}
		return w, next
	}
	w, next := move(Settings{})
	equal(t, "again", w.refuse(w.command(), 401, "Bearer"), true)
	equal(t, "client", next.last("/token").Form.Get("client_id"), "client-of-"+next.URL)
	equal(t, "token", w.header(w.command()).Get("Authorization"), next.bearer(1))

	w, next = move(Settings{ClientID: "ours", ClientSecret: secret.New("s")})
	a := w.command()
	_, err := a.Answer(t.Context(), w.reply(a, 401, "Bearer"))
	contains(t, failure(t, err, stepRegistration, SideSettings).Hint, "--issuer")
	equal(t, "requests that carry the secret", len(next.got("/token")), 0)
}

func TestTokenStaysWithItsResource(t *testing.T) {
	w := newWorld(t)
	w.login()
	a := w.command()
	a.Announce(w.mcp.URL + "/messages?id=1")
	for address, want := range map[string]bool{
		w.server + "/": true, w.mcp.URL + "/messages?id=1": true,
		w.mcp.URL + "/other": false, w.mcp.URL + "/other/..%2Fmcp": false, w.server + "/%2e%2e/other": false, w.issuer.URL + "/mcp": false,
	} {
		header := w.header(a)
		must(t, a.Authorize(t.Context(), http.MethodPost, address, header))
		equal(t, address, header.Get("Authorization") != "", want)
	}
	for _, s := range []Settings{{Issuer: "https://other.example"}, {ClientID: "other"}, {Scopes: []string{"write"}}, {DPoP: true}, {Grant: GrantClientCredentials}} {
		w.settings = s
		equal(t, fmt.Sprintf("token under %+v", s), w.header(w.command()).Get("Authorization"), "")
	}
	w.settings, w.server = Settings{}, w.server+"-two"
	_, err := w.command().Token(t.Context())
	equal(t, "a neighbour is not signed in", errors.Is(err, ErrNotSignedIn), true)
}
