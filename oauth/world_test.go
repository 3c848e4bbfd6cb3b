package oauth

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/oauth2"

	"mcpdig/internal/exchange"
	"mcpdig/internal/secret"
	"mcpdig/oauth/vault"
)

type object = map[string]any

const (
	resourcePath = "/.well-known/oauth-protected-resource/mcp"
	issuerPath   = "/.well-known/oauth-authorization-server"
)

// A fake is a loopback server whose routes a test may replace. It serves one request at a time.
type fake struct {
	URL    string
	mu     sync.Mutex
	routes map[string]http.HandlerFunc
	seen   []*http.Request
}

func newFake(t *testing.T) *fake {
	f := &fake{routes: map[string]http.HandlerFunc{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		defer f.mu.Unlock()
		_ = r.ParseForm()
		f.seen = append(f.seen, r)
		if route := f.routes[r.URL.Path]; route != nil {
			route(w, r)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	f.URL = server.URL
	return f
}

// got returns the requests for path, or all of them for "".
func (f *fake) got(path string) (requests []*http.Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, r := range f.seen {
		if path == "" || r.URL.Path == path {
			requests = append(requests, r)
		}
	}
	return requests
}

func (f *fake) last(path string) *http.Request {
	requests := f.got(path)
	return requests[len(requests)-1]
}

func serve(status int, body any) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(body)
	}
}

// An issuer is an authorization server that approves everything and rotates refresh tokens.
type issuer struct {
	*fake
	metadata     object
	registration object
	// redirect may change the query that the browser is sent back with.
	redirect                  func(url.Values)
	challenge, scope, refresh string
	issued                    int
}

func newIssuer(t *testing.T) *issuer {
	s := &issuer{fake: newFake(t), redirect: func(url.Values) {}}
	s.metadata = object{
		"issuer": s.URL, "authorization_endpoint": s.URL + "/authorize", "token_endpoint": s.URL + "/token",
		"registration_endpoint": s.URL + "/register", "revocation_endpoint": s.URL + "/revoke",
		"code_challenge_methods_supported": []string{"S256"}, "authorization_response_iss_parameter_supported": true,
	}
	s.routes[issuerPath] = serve(200, s.metadata)
	s.routes["/revoke"] = serve(200, nil)
	s.routes["/token"] = s.token
	s.routes["/register"] = func(w http.ResponseWriter, r *http.Request) {
		_ = json.NewDecoder(r.Body).Decode(&s.registration)
		serve(201, object{"client_id": "client-of-" + s.URL})(w, r)
	}
	s.routes["/authorize"] = func(w http.ResponseWriter, r *http.Request) {
		s.challenge, s.scope = r.Form.Get("code_challenge"), r.Form.Get("scope")
		query := url.Values{"code": {"the-one-time-code"}, "state": {r.Form.Get("state")}, "iss": {s.URL}}
		s.redirect(query)
		http.Redirect(w, r, r.Form.Get("redirect_uri")+"?"+query.Encode(), http.StatusFound)
	}
	return s
}

func (s *issuer) token(w http.ResponseWriter, r *http.Request) {
	grant := r.Form.Get("grant_type")
	if grant == "authorization_code" && oauth2.S256ChallengeFromVerifier(r.Form.Get("code_verifier")) != s.challenge ||
		grant == refreshGrant && r.Form.Get("refresh_token") != s.refresh {
		serve(400, object{"error": "invalid_grant"})(w, r)
		return
	}
	s.issued++
	reply := object{"access_token": fmt.Sprint("access-token-", s.issued, s.URL), "token_type": "bearer", "expires_in": "3600", "scope": s.scope}
	if grant == "authorization_code" || grant == refreshGrant {
		s.refresh = fmt.Sprint("refresh-token-", s.issued)
		reply["refresh_token"] = s.refresh
	}
	if r.Header.Get(headerProof) != "" {
		reply["token_type"] = typeDPoP
	}
	serve(200, reply)(w, r)
}

// A person consents, and has a browser on this machine unless visit is set.
type person struct {
	declines bool
	visit    func(address string)
	pasted   chan string

	mu                          sync.Mutex
	reasons, complaints, device []string
}

func (p *person) note(list *[]string, texts ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	*list = append(*list, texts...)
}

func (p *person) Consent(_ context.Context, reason string) bool {
	p.note(&p.reasons, reason)
	return !p.declines
}

func (p *person) Visit(address string) {
	if p.visit != nil {
		p.visit(address)
	} else {
		browse(address)
	}
}

func (p *person) Paste(ctx context.Context) (string, error) {
	if p.pasted == nil {
		return "", errors.New("no terminal")
	}
	select {
	case line := <-p.pasted:
		return line, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (p *person) Device(address, code string) { p.note(&p.device, address, code) }
func (p *person) Complain(problem string)     { p.note(&p.complaints, problem) }

func browse(address string) (status int, page string) {
	response, err := http.Get(address)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(body)
}

// redirectOf returns where the authorization endpoint would send a browser.
func redirectOf(t *testing.T, address string) string {
	request, _ := http.NewRequest(http.MethodGet, address, nil)
	response, err := http.DefaultTransport.RoundTrip(request)
	must(t, err)
	defer response.Body.Close()
	return response.Header.Get("Location")
}

// A world is an MCP server's metadata, its issuer, a person and a vault.
type world struct {
	t        *testing.T
	mcp      *fake
	server   string
	resource object
	issuer   *issuer
	person   *person
	vault    *vault.Vault
	secrets  secret.Set
	settings Settings
}

func newWorld(t *testing.T) *world {
	w := &world{t: t, mcp: newFake(t), issuer: newIssuer(t), person: &person{}, vault: vault.Open(t.TempDir(), false)}
	w.server = w.mcp.URL + "/mcp"
	w.resource = object{"resource": w.server, "authorization_servers": []string{w.issuer.URL}, "scopes_supported": []string{"read"}}
	w.mcp.routes[resourcePath] = serve(200, w.resource)
	return w
}

// command starts anew, as another run of the program would.
func (w *world) command() *Authorizer {
	return New(Config{Server: w.server, Settings: w.settings, Vault: w.vault, Person: w.person, Secrets: &w.secrets, Timeout: 10 * time.Second})
}

func (w *world) login() {
	w.t.Helper()
	must(w.t, w.command().Login(w.t.Context(), nil))
}

func (w *world) header(a *Authorizer) http.Header {
	header := http.Header{}
	if err := a.Authorize(w.t.Context(), http.MethodPost, w.server, header); err != nil {
		w.t.Error(err)
	}
	return header
}

// reply returns the exchange of a request that a authorized.
func (w *world) reply(a *Authorizer, status int, challenge string) exchange.Exchange {
	return exchange.Exchange{
		Request:  exchange.Request{URL: w.server, Header: w.header(a)},
		Response: exchange.Response{Status: status, Header: http.Header{"Www-Authenticate": {challenge}}},
	}
}

func (w *world) refuse(a *Authorizer, status int, challenge string) bool {
	w.t.Helper()
	again, err := a.Answer(w.t.Context(), w.reply(a, status, challenge))
	must(w.t, err)
	return again
}

// expire lets the stored token's time run out.
func (w *world) expire() {
	a := w.command()
	c, err := a.find()
	must(w.t, err)
	c.Obtained, c.Expires = time.Now().Add(-2*time.Hour), time.Now().Add(-time.Hour)
	must(w.t, a.save(c))
}

func (s *issuer) bearer(n int) string { return fmt.Sprint("Bearer access-token-", n, s.URL) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q lacks %q", text, part)
	}
}

func failure(t *testing.T, err error, step string, side Side) *Error {
	t.Helper()
	e, ok := errors.AsType[*Error](err)
	if !ok || e.Step != step || e.Side != side {
		t.Fatalf("got %#v, want a failure of %q on the side of %s", err, step, side)
	}
	return e
}
