package e2e

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"mcpdig/internal/mcp"
)

// An issuer is an authorization server that approves a device at once, and rotates its tokens.
type issuer struct {
	url string

	mu sync.Mutex
	// steps holds the path of each request, or the grant of a token request.
	steps []string
	// serial numbers the latest pair of tokens, the only one that can be good.
	serial                      int
	accessRevoked, grantRevoked bool
}

// signInSteps is what an issuer sees of one login.
var signInSteps = []string{"/.well-known/oauth-authorization-server", "/register", "/device", "urn:ietf:params:oauth:grant-type:device_code"}

func (i *issuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	step := r.URL.Path
	if step == "/token" {
		step = r.FormValue("grant_type")
	}
	i.steps = append(i.steps, step)
	switch {
	case r.Method == http.MethodGet:
		fmt.Fprintf(w, `{"issuer":"%[1]s","token_endpoint":"%[1]s/token","registration_endpoint":"%[1]s/register",
			"device_authorization_endpoint":"%[1]s/device","revocation_endpoint":"%[1]s/revoke"}`, i.url)
	case step == "/register":
		fmt.Fprint(w, `{"client_id":"registered"}`)
	case step == "/device":
		fmt.Fprintf(w, `{"device_code":"device-code-0123","user_code":"ABCD","verification_uri":"%s/verify","interval":0.001}`, i.url)
	case step == "/revoke":
	case step == "refresh_token" && (i.grantRevoked || r.FormValue("refresh_token") != fmt.Sprint("refresh-secret-", i.serial)):
		http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
	default:
		i.serial, i.accessRevoked = i.serial+1, false
		fmt.Fprintf(w, `{"access_token":"access-secret-%[1]d","refresh_token":"refresh-secret-%[1]d","token_type":"Bearer","expires_in":3600}`, i.serial)
	}
}

// revoke ends the access token, and with wholeGrant the refresh token too.
func (i *issuer) revoke(wholeGrant bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.accessRevoked, i.grantRevoked = true, wholeGrant
}

func (i *issuer) accepts(header http.Header) bool {
	i.mu.Lock()
	defer i.mu.Unlock()
	return !i.accessRevoked && header.Get("Authorization") == fmt.Sprint("Bearer access-secret-", i.serial)
}

// saw checks the steps since it was last called.
func (i *issuer) saw(t *testing.T, want ...string) {
	t.Helper()
	i.mu.Lock()
	defer i.mu.Unlock()
	if !slices.Equal(i.steps, want) {
		t.Errorf("the issuer saw %q, want %q", i.steps, want)
	}
	i.steps = nil
}

// protect serves s at /mcp to those with a good token, and to anybody at other paths.
func (i *issuer) protect(s *scripted) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		resource := url.URL{Scheme: "http", Host: r.Host, Path: "/mcp"}
		if r.TLS != nil {
			resource.Scheme = "https"
		}
		switch {
		case strings.HasPrefix(r.URL.Path, "/.well-known/"):
			fmt.Fprintf(w, `{"resource":%q,"authorization_servers":[%q]}`, &resource, i.url)
		case r.URL.Path == resource.Path && !i.accepts(r.Header):
			w.Header().Set("WWW-Authenticate", `Bearer error="invalid_token"`)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			s.ServeHTTP(w, r)
		}
	})
}

// signedInTo returns a user who holds a token for s, its issuer, and the URL of s.
func signedInTo(t *testing.T, s *scripted) (*user, *issuer, string) {
	t.Helper()
	u, i := newUser(t), &issuer{}
	i.url = strings.TrimSuffix(s.listen(i), "/mcp")
	server := s.listen(i.protect(s))
	u.run("login", server, "--grant", "device").exits(0)
	i.saw(t, signInSteps...)
	return u, i, server
}

func TestATokenFollowsNoRedirectToAnotherOrigin(t *testing.T) {
	statuses := map[string]int{"301": 301, "302": 302, "303": 303, "307": 307, "308": 308}
	eachCase(t, statuses, func(t *testing.T, status int) {
		other := newScripted(t, mcp.Modern)
		s := newScripted(t, mcp.Modern).on(mcp.CallTool, replyHTTP(status, "", "Location", other.http()))
		u, _, server := signedInTo(t, s)
		u.run("call", server, "t", "--json").exits(6).has("code", "redirect")
		s.gotTimes(mcp.CallTool, 1)[0].carries(t, "Authorization", "Bearer access-secret-1")
		other.gotTimes("", 0)
	})
}

func TestATokenIsNotOfferedToAnotherURL(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern)
	u, _, server := signedInTo(t, s)
	for _, other := range []string{s.http(), server + "-admin", strings.TrimSuffix(server, "mcp"), server + "/../admin"} {
		before := len(s.got(""))
		u.run("call", other, "t").exits(0)
		for _, x := range s.got("")[before:] {
			if sent := x.header.Get("Authorization"); sent != "" {
				t.Errorf("%s got %q with %s", other, sent, x.method)
			}
		}
		u.run("auth", "token", other).exits(1).prints("")
	}
}

func TestAServerCannotClaimAnothersToken(t *testing.T) {
	t.Parallel()
	u, i, server := signedInTo(t, newScripted(t, mcp.Modern))
	metadata := strings.TrimSuffix(server, "/mcp") + "/.well-known/oauth-protected-resource/mcp"
	other := newScripted(t, mcp.Modern).on(mcp.Discover,
		replyHTTP(http.StatusUnauthorized, "", "WWW-Authenticate", fmt.Sprintf("Bearer resource_metadata=%q", metadata)))
	u.run("call", other.http(), "t", "--login", "--json").exits(6).has("ran", "no", "details.step", "resource metadata")
	other.gotTimes(mcp.CallTool, 0)
	for _, x := range other.got("") {
		x.carries(t, "Authorization", "")
	}
	i.saw(t)
}

func TestARevokedTokenIsRefreshedAndTheCallRunsOnce(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern)
	u, i, server := signedInTo(t, s)
	for calls := 1; calls <= 2; calls++ { // the second needs the rotated refresh token
		i.revoke(false)
		u.run("call", server, "t", "-v").exits(0).prints("done\n").hides("access-secret", "refresh-secret")
		s.gotTimes(mcp.CallTool, calls)
		i.saw(t, signInSteps[0], "refresh_token")
	}
}

func TestATokenRevokedAfterTheHandshakeIsRefreshed(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Legacy)
	u, i, server := signedInTo(t, s)
	s.on(mcp.ListTools, func(x *turn) { i.revoke(false); usually(x) }, usually)
	u.run("call", server, "t", "a=1").exits(0).prints("done\n")
	s.gotTimes(mcp.CallTool, 1)[0].carries(t, "Authorization", "Bearer access-secret-2")
}

func TestARevokedGrantIsReportedAndNothingRuns(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern)
	u, i, server := signedInTo(t, s)
	i.revoke(true)
	u.run("call", server, "t", "--json").exits(6).has("ran", "no", "next", "login").shows("mcpdig login "+server).
		has("code", "invalid_grant", "http_status", "401", "details.step", "token refresh")
	s.gotTimes(mcp.CallTool, 0)
	i.saw(t, signInSteps[0], "refresh_token")

	u.run("call", server, "t", "--login").exits(0).prints("done\n")
	s.gotTimes(mcp.CallTool, 1)
	i.saw(t, signInSteps...)
}

// listenTLS serves handler with the one certificate that all such servers share.
func listenTLS(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server
}

// takesEveryStep signs in, refreshes and signs out, each with flags.
func (u *user) takesEveryStep(i *issuer, server string, flags ...string) {
	u.t.Helper()
	u.run(append([]string{"login", server, "--grant", "device"}, flags...)...).exits(0)
	i.saw(u.t, signInSteps...)
	i.revoke(false)
	u.run(append([]string{"call", server, "t"}, flags...)...).exits(0)
	i.saw(u.t, signInSteps[0], "refresh_token")
	u.run(append([]string{"logout", server, "--json"}, flags...)...).exits(0).has("revoked", "true")
	i.saw(u.t, "/revoke", "/revoke")
}

func TestTLSFlagsApplyToEverySignInStep(t *testing.T) {
	t.Parallel()
	u, i, s := newUser(t), &issuer{}, newScripted(t, mcp.Modern)
	secured := listenTLS(t, i)
	i.url = secured.URL
	u.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secured.Certificate().Raw})))
	server := s.listen(i.protect(s))

	u.run("login", server, "--grant", "device", "--json").exits(6).has("details.step", "authorization server metadata").shows("certificate", "--cacert")
	i.saw(t)
	u.takesEveryStep(i, server, "--cacert", "ca.pem")
}

// tunnel returns the URL that leads to server only through a proxy with these routes.
// Its host is unspecified since loopback bypasses a proxy, and a name would be looked up.
func tunnel(t *testing.T, routes map[string]string, server *httptest.Server) string {
	deadEnd := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(deadEnd.Close)
	address := strings.Replace(deadEnd.Listener.Addr().String(), "127.0.0.1", "0.0.0.0", 1)
	routes[address] = server.Listener.Addr().String()
	return "https://" + address
}

// connectProxy answers CONNECT for the addresses in routes alone.
func connectProxy(routes map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		far, err := net.Dial("tcp", routes[r.Host])
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer near.Close()
		fmt.Fprint(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}
}

func TestProxyVariablesApplyToEverySignInStep(t *testing.T) {
	t.Parallel()
	i, s, routes := &issuer{}, newScripted(t, mcp.Modern), map[string]string{}
	i.url = tunnel(t, routes, listenTLS(t, i))
	server := tunnel(t, routes, listenTLS(t, i.protect(s))) + "/mcp"
	proxy := "HTTPS_PROXY=" + s.listen(connectProxy(routes))
	newUser(t, proxy).takesEveryStep(i, server, "--insecure")

	newUser(t, proxy, "NO_PROXY="+strings.TrimPrefix(i.url, "https://")).
		run("login", server, "--grant", "device", "--insecure", "--json").exits(6).has("details.step", "authorization server metadata")
	i.saw(t)
}

func TestATokenFollowsNoRedirectToAnotherResource(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern).on(mcp.CallTool, replyHTTP(http.StatusTemporaryRedirect, "", "Location", "/other"), replyText("done"))
	u, _, server := signedInTo(t, s)
	u.run("call", server, "t").exits(0)
	if calls := s.gotTimes(mcp.CallTool, 2); calls[0].header.Get("Authorization") == "" || calls[1].header.Get("Authorization") != "" {
		t.Errorf("the resource got %q, and the other path %q", calls[0].header["Authorization"], calls[1].header["Authorization"])
	}
}
