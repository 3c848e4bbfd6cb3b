package e2e

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"mcpdig/internal/mcp"
)

func init() {
	programs["following-browser"] = func() {
		response, err := http.Get(os.Args[1])
		if err != nil {
			log.Fatal(err)
		}
		response.Body.Close()
	}
}

// A gossip is an authorization server that tells its parrot of every credential that it gets or makes.
type gossip struct {
	*parrot
	url, resource string
	refuses       atomic.Bool
}

func newGossip(s *sleuth) *gossip {
	g := &gossip{parrot: newParrot(s, mcp.Modern)}
	g.url = strings.TrimSuffix(g.listen(g), "/mcp")
	g.resource = g.listen(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodGet:
			fmt.Fprintf(w, `{"resource":%q,"authorization_servers":[%q]}`, "http://"+r.Host+"/mcp", g.url)
		case r.Header.Get("Authorization") == "":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			g.scripted.ServeHTTP(w, r)
		}
	}))
	return g
}

func (g *gossip) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := httpTurn(w, r)
	form, _ := url.ParseQuery(x.body)
	if verifier := form.Get("code_verifier"); verifier != "" {
		g.sleuth.adopt("verifier", verifier)
	}
	if assertion := form.Get("client_assertion"); assertion != "" {
		g.sleuth.adopt("client's assertion", assertion)
	}
	issue := func(kind string) string {
		marker := g.sleuth.marker(kind)
		g.hear(&turn{body: marker})
		return marker
	}
	x.w = nil // no cookie
	switch r.URL.Path {
	case "/register":
		fmt.Fprintf(w, `{"client_id":"c","client_secret":%q,"registration_access_token":%q}`, issue("issued secret"), issue("registration token"))
	case "/authorize":
		query := r.URL.Query()
		http.Redirect(w, r, query.Get("redirect_uri")+"?"+url.Values{"state": query["state"], "code": {issue("code")}}.Encode(), http.StatusFound)
	case "/device":
		fmt.Fprintf(w, `{"device_code":%q,"user_code":"ABCD","verification_uri":"%s/verify","interval":0.001}`, issue("device code"), g.url)
	case "/token", "/revoke":
		if text := g.echo(x); g.refuses.Load() {
			http.Error(w, withEcho(`{"error":"invalid_request","error_description":ECHO}`, text), http.StatusBadRequest)
			return
		}
		fmt.Fprintf(w, `{"access_token":%q,"refresh_token":%q,"id_token":%q,"token_type":"Bearer","expires_in":3600}`,
			issue("access token"), issue("refresh token"), issue("ID token"))
	default:
		fmt.Fprintf(w, `{"issuer":"%[1]s","token_endpoint":"%[1]s/token","registration_endpoint":"%[1]s/register","revocation_endpoint":"%[1]s/revoke",
			"authorization_endpoint":"%[1]s/authorize","device_authorization_endpoint":"%[1]s/device","code_challenge_methods_supported":["S256"]}`, g.url)
	}
}

func (s *sleuth) privateKey() string {
	seed := []byte(s.letters(ed25519.SeedSize))
	der, err := x509.MarshalPKCS8PrivateKey(ed25519.NewKeyFromSeed(seed))
	must(s.t, err)
	s.adopt("private key", base64.StdEncoding.EncodeToString(der))
	return s.input("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})))
}

func TestLeakFromNoSignIn(t *testing.T) {
	t.Parallel()
	for grant, kinds := range map[string][]string{
		"code":   {"code", "verifier", "issued secret", "registration token"},
		"device": {"device code"},
		"client-credentials --client-id c --client-secret-env S": {"client's secret"},
		"client-credentials --client-id c --private-key key.pem": {"client's assertion"},
		"jwt-bearer --assertion-env A":                           {"assertion"},
	} {
		t.Run(kinds[0], func(t *testing.T) {
			t.Parallel()
			s := newSleuth(t)
			s.env = append(s.env, "BROWSER=following-browser")
			s.variable("S", "client's secret")
			s.variable("A", "assertion")
			s.privateKey()
			g := newGossip(s)
			try := func(refused bool, line string, kinds ...string) result {
				t.Helper()
				g.expect("rpc error")
				g.refuses.Store(refused)
				r := s.clean(s.run(strings.Fields(strings.Replace(line, "SERVER", g.resource, 1))...))
				g.repeated(r, kinds...)
				return r
			}
			try(true, "login SERVER -v --json --grant "+grant, kinds[0]).exits(6).shows("[hidden]")
			try(false, "logout SERVER")
			try(false, "call SERVER t -v --login --grant "+grant, append(kinds, "access token", "refresh token", "ID token")...).exits(5)
			try(false, "auth status SERVER --json").exits(0)
			try(false, "call SERVER t --curl").exits(0)
			if token := s.run("auth", "token", g.resource).exits(0); s.kindsIn(token.stdout)["access token"] == "" {
				token.failf("the one command that prints a token did not")
			}
			s.expireToken()
			try(false, "call SERVER t -v --json", "refresh token", "access token").exits(5)
			try(true, "logout SERVER -v", "refresh token")
			s.swept("history")
		})
	}
}
