package oauth

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"mcpdig/internal/secret"
	"mcpdig/oauth/vault"
)

// storedSample is in users' keyrings. It must always open.
const storedSample = `{"resource":"https://mcp.example/mcp","issuer":"https://id.example","grant":"code",` +
	`"client":{"id":"c","secret":"s","private_key":"p","auth_method":"client_secret_post","signing_algorithms":["ES256"],` +
	`"metadata_url":"https://example.org/c.json","redirect_uri":"http://127.0.0.1:7000/callback","dynamic":true,"scopes":["read"]},` +
	`"token_endpoint":"https://id.example/token","revocation_endpoint":"https://id.example/revoke","subject":"5e","dpop_key":"k",` +
	`"requested_scopes":["read"],"scopes":["read"],"token_type":"DPoP","access_token":"a","refresh_token":"r",` +
	`"obtained":"2026-01-01T00:00:00Z","expires":"2026-01-01T01:00:00Z"}`

func TestStoredFormat(t *testing.T) {
	store := vault.Open(t.TempDir(), false)
	must(t, store.Save(vault.Key{Resource: "https://mcp.example/mcp", Issuer: "https://id.example"}, secret.New(storedSample)))
	c, err := New(Config{Server: "https://MCP.example:443/mcp", Vault: store}).find()
	must(t, err)
	saved, err := json.Marshal(c)
	must(t, err)
	equal(t, "saved again", string(saved), storedSample)
}

func TestDamagedStore(t *testing.T) {
	w := newWorld(t)
	key := vault.Key{Resource: w.server, Issuer: w.issuer.URL}
	must(t, w.vault.Save(key, secret.New(`{"access_token":7}`)))
	_, _, err := w.command().Status()
	contains(t, fmt.Sprint(err), "damaged")
	w.login()

	must(t, os.WriteFile(w.vault.Where(key), []byte("{"), 0o600))
	contains(t, fmt.Sprint(w.command().Login(t.Context(), nil)), "damaged")
	equal(t, "authorizations", len(w.issuer.got("/authorize")), 1)
}

func TestStatus(t *testing.T) {
	for audience, problems := range map[string]string{`"SERVER"`: "", `["other","SERVER/"]`: "", `"api"`: `the token's audience is "api", which is not this server`} {
		w := newWorld(t)
		claims := `{"aud":` + strings.ReplaceAll(audience, "SERVER", w.server) + `,"exp":4102444800,"jti":12345678901234567890}`
		w.issuer.routes["/token"] = serve(200, object{"access_token": unsigned(claims)})
		w.login()
		status, _, err := w.command().Status()
		must(t, err)
		equal(t, "claims", string(status.Claims), claims)
		equal(t, "expiry", status.Expires.Unix(), 4102444800)
		equal(t, "problems", strings.Join(status.Problems, "; "), problems)
	}
}

func TestLogout(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(*issuer)
		want    Farewell
		revoked string
	}{
		"revoked":     {func(*issuer) {}, Farewell{true, true, ""}, "refresh_token access_token "},
		"not offered": {func(s *issuer) { delete(s.metadata, "revocation_endpoint") }, Farewell{true, false, ""}, ""},
		"failed": {func(s *issuer) { s.routes["/revoke"] = serve(503, nil) },
			Farewell{true, false, "token revocation failed: expected HTTP 200, got HTTP 503 Service Unavailable"}, "refresh_token "},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			c.arrange(w.issuer)
			w.login()
			for _, want := range []Farewell{c.want, {}} {
				got, err := w.command().Logout(t.Context())
				must(t, err)
				equal(t, "farewell", got, want)
			}
			var revoked strings.Builder
			for _, r := range w.issuer.got("/revoke") {
				revoked.WriteString(r.Form.Get("token_type_hint") + " ")
			}
			equal(t, "revoked", revoked.String(), c.revoked)
		})
	}
}
