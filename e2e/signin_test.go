package e2e

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mcpdig/fixtures"
)

func init() {
	for _, button := range []string{"approve", "deny"} {
		programs[button+"-browser"] = func() {
			if _, err := press(http.DefaultClient, os.Args[1], button); err != nil {
				log.Fatal(err)
			}
		}
	}
}

// press opens the demo's consent page and follows one of its links.
func press(browser *http.Client, url, button string) (location string, err error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	page, _ := io.ReadAll(response.Body)
	link := regexp.MustCompile(`id="` + button + `" href="([^"]+)"`).FindSubmatch(page)
	if link == nil {
		return "", fmt.Errorf("no button %s on %s", button, page)
	}
	landing, err := browser.Get(string(link[1]))
	if err != nil {
		return "", err
	}
	return landing.Header.Get("Location"), landing.Body.Close()
}

// signInDemo returns a user whose browser approves, and a demo that wants a token.
func signInDemo(t *testing.T) (*user, string) {
	t.Helper()
	t.Parallel()
	u := newUser(t, "BROWSER=approve-browser", "PERSONAL="+fixtures.PersonalToken, "SECRET="+fixtures.ClientSecret)
	return u, u.serve("demo", "--listen", "127.0.0.1:0", "--auth")
}

func (u *user) demoStats(url string) result {
	return u.run("call", url, "stats", "--json", "--token-env", "PERSONAL")
}

func TestLoginIsKeptUntilLogout(t *testing.T) {
	u, url := signInDemo(t)
	u.run("call", url, "list_emails", "--json").exits(6).has("code", "authentication_required", "ran", "no").shows("mcpdig login " + url)
	u.run("login", url, "--dry-run")
	u.run("auth", "status", url).exits(1)

	login := u.run("login", url, "-v").exits(0).shows("/.well-known/oauth-protected-resource", "/token", "signed in")
	token := strings.TrimSpace(u.run("auth", "token", url).exits(0).stdout)
	login.hides(token)
	u.run("call", url, "list_emails", "-v").exits(0).shows("Bearer [hidden]").hides(token)
	u.run("call", url, "list_emails", "--curl").exits(0).shows("Bearer [hidden]").hides(token)
	if status := u.run("auth", "status", url, "--json").exits(0).has("scopes.0", "mail:read", "claims.aud.0", url).hides(token); status.get("claims.jti").Str == "" {
		t.Error("the status shows no jti")
	}
	if info, err := os.Stat(filepath.Join(u.home, "credentials.json")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the store: %v, %v; want mode 0600", info, err)
	}
	u.run("call", url, "reprocess_email", "id=em_3", "--json").exits(3).has("code", "insufficient_scope").shows("--token-env")

	u.run("logout", url, "--json").exits(0).has("revoked", "true")
	u.env = append(u.env, "OLD="+token)
	u.run("tools", url, "--json", "--token-env", "OLD").exits(6).has("code", "invalid_token")
	u.run("auth", "token", url).exits(1).prints("")
}

func TestACallSignsInAndStepsUp(t *testing.T) {
	u, url := signInDemo(t)
	u.run("call", url, "get_domain", "domain=example.org", "--login", "--json").exits(0)
	u.run("auth", "status", url, "--json").has("scopes.#", "2")
	u.demoStats(url).has("data.ran.get_domain", "1", "data.grants.authorization_code", "2")
}

func TestATerminalIsAskedBeforeSigningIn(t *testing.T) {
	u, url := signInDemo(t)
	refused := u.onTerminal("call", url, "list_emails").answer("Sign in now? [y/N]", "").wait().exits(6)
	if asked := strings.Count(refused.stderr, "Sign in now?"); asked != 1 {
		t.Errorf("asked %d times", asked)
	}
	u.onTerminal("call", url, "list_emails").answer("Sign in now? [y/N]", "y").wait().exits(0).shows("em_1")
}

func TestTheRedirectCanBePasted(t *testing.T) {
	u, url := signInDemo(t)
	u.env = append(u.env, "BROWSER=true")
	term := u.onTerminal("login", url).expect("paste")
	elsewhere := &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	redirect, err := press(elsewhere, regexp.MustCompile(`http\S+/authorize\S+`).FindString(term.screen()), "approve")
	must(t, err)
	term.press("no address\r").answer("paste", redirect).wait().exits(0).shows("signed in")
}

func TestTheDeviceGrantNeedsNoCallback(t *testing.T) {
	u, url := signInDemo(t)
	term := u.onTerminal("login", url, "--grant", "device").expect("enter the code")
	_, err := press(http.DefaultClient, regexp.MustCompile(`open (http\S+)`).FindStringSubmatch(term.screen())[1], "approve")
	must(t, err)
	term.wait().exits(0)
	u.demoStats(url).has("data.grants.device_code", "1")
}

func TestClientCredentialsNeedNoPerson(t *testing.T) {
	u, url := signInDemo(t)
	u.run("call", url, "list_emails", "-v", "--grant", "client-credentials", "--client-id", fixtures.ClientID, "--client-secret-env", "SECRET").
		exits(0).hides(fixtures.ClientSecret)
}

func TestAFailedSignInNamesItsStep(t *testing.T) {
	u, url := signInDemo(t)
	u.env = append(u.env, "BROWSER=deny-browser")
	u.run("call", url, "list_emails", "--login", "--json").exits(6).has("class", "transport_error", "code", "access_denied", "ran", "no")
	wrong := u.run("login", url, "--json", "--grant", "client-credentials", "--client-id", fixtures.ClientID, "--client-secret-env", "PERSONAL").
		exits(6).has("code", "invalid_client", "details.side", "your settings")
	for _, field := range []string{"step", "url", "expected", "got"} {
		if wrong.get("details."+field).Str == "" {
			wrong.failf("the details lack %s", field)
		}
	}
}

func TestTwentyProcessesCauseOneRefresh(t *testing.T) {
	u, url := signInDemo(t)
	u.run("login", url).exits(0)
	u.expireToken()
	var running []*process
	for range 20 {
		running = append(running, u.start("call", url, "list_emails"))
	}
	for _, p := range running {
		p.wait().exits(0)
	}
	u.demoStats(url).has("data.grants.refresh_token", "1", "data.ran.list_emails", "20")
}

// expireToken backdates the stored credential.
func (u *user) expireToken() {
	u.t.Helper()
	path := filepath.Join(u.home, "credentials.json")
	stored, err := os.ReadFile(path)
	must(u.t, err)
	backdated := regexp.MustCompile(`"(obtained|expires)":"\d{4}`).ReplaceAll(stored, []byte(`"$1":"2020`))
	must(u.t, os.WriteFile(path, backdated, 0o600))
}

func TestADamagedStoreIsKept(t *testing.T) {
	u, url := signInDemo(t)
	u.write("mcpdig-home/credentials.json", `{"version":1,"cre`)
	u.run("login", url).exits(2).shows("credentials.json", "damaged")
	if stored, _ := os.ReadFile(filepath.Join(u.home, "credentials.json")); string(stored) != `{"version":1,"cre` {
		t.Errorf("the store became %q", stored)
	}
}

func TestATokenStaysOffPlainHTTP(t *testing.T) {
	t.Parallel()
	proxy := newScripted(t, "2026-07-28")
	u := newUser(t, "TOKEN=token-0123456789", "HTTP_PROXY="+proxy.http())
	u.run("tools", "http://mail.test/mcp", "--token-env", "TOKEN").exits(2).shows("plain HTTP")
	server := newScripted(t, "2026-07-28")
	u.run("tools", strings.Replace(server.http(), "127.0.0.1", "LOCALHOST", 1), "--token-env", "TOKEN").exits(0)
	if got := proxy.methods(); len(got) > 0 {
		t.Errorf("the proxy got %v", got)
	}
}

func TestTheDemoRefusesAsItsVendorsDo(t *testing.T) {
	u, url := signInDemo(t)
	for token, want := range map[string][]string{
		fixtures.NoWorkspaceToken: {"http_status", "403", "code", "workspace_not_selected"},
		fixtures.NotAMemberToken:  {"http_status", "403", "next", "permission"},
		fixtures.AuthDownToken:    {"http_status", "503", "ran", "no"},
	} {
		u.env = append(u.env, "TOKEN="+token)
		u.run("call", url, "list_emails", "--json", "--token-env", "TOKEN").exits(6).has(want...)
	}
}
