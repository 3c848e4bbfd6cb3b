package oauth

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"mcpdig/internal/secret"
)

func TestLoginByCode(t *testing.T) {
	w := newWorld(t)
	w.issuer.metadata["scopes_supported"] = []string{"read", offlineAccess}
	var page string
	w.person.visit = func(address string) { _, page = browse(address) }
	a := w.command()
	var steps []string
	a.config.Trace = func(s Step) { steps = append(steps, s.Name) }
	must(t, a.Login(t.Context(), nil))

	contains(t, page, "Sign-in approved")
	equal(t, "steps", strings.Join(steps, ", "), "resource metadata, authorization server metadata, client registration, authorization, token request")
	asked, redeemed := w.issuer.last("/authorize").Form, w.issuer.last("/token").Form
	equal(t, "scope", asked.Get("scope"), "read offline_access")
	equal(t, "resource asked for", asked.Get("resource"), w.server)
	equal(t, "resource redeemed", redeemed.Get("resource"), w.server)
	equal(t, "registration", fmt.Sprint(w.issuer.registration["application_type"], w.issuer.registration["grant_types"]), "native[authorization_code refresh_token]")
	equal(t, "a later command's token", w.header(w.command()).Get("Authorization"), w.issuer.bearer(1))
	for _, held := range []string{redeemed.Get("code"), redeemed.Get("code_verifier"), w.issuer.refresh, w.issuer.bearer(1)} {
		_, known := w.secrets.Hide(held)
		equal(t, held+" is known as a secret", known, true)
	}
}

func TestLoginFindsMetadata(t *testing.T) {
	for name, arrange := range map[string]func(*world){
		"resource at the root, behind a catch-all page": func(w *world) {
			w.resource["resource"] = w.mcp.URL
			w.mcp.routes["/.well-known/oauth-protected-resource"], w.mcp.routes[resourcePath] = serve(200, w.resource), serve(200, "<html>")
		},
		"issuer listed with a trailing slash": func(w *world) { w.resource["authorization_servers"] = []string{w.issuer.URL + "/"} },
		"OpenID, appended to a tenant": func(w *world) {
			tenant := w.issuer.URL + "/tenant"
			w.resource["authorization_servers"], w.issuer.metadata["issuer"] = []string{tenant}, tenant
			w.issuer.routes["/tenant/.well-known/openid-configuration"] = serve(200, w.issuer.metadata)
			w.issuer.redirect = func(q url.Values) { q.Set("iss", tenant) }
		},
		"second issuer, by flag": func(w *world) {
			w.resource["authorization_servers"], w.settings.Issuer = []string{w.mcp.URL, w.issuer.URL}, w.issuer.URL
		},
		"2025-03-26 metadata": func(w *world) { w.server = w.issuer.URL + "/mcp" },
		"2025-03-26 default endpoints": func(w *world) {
			w.server = w.issuer.URL + "/mcp"
			delete(w.issuer.routes, issuerPath)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			arrange(w)
			w.login()
			equal(t, "token", w.header(w.command()).Get("Authorization"), w.issuer.bearer(1))
		})
	}
}

func TestLoginNamesTheBrokenStep(t *testing.T) {
	const as = SideAuthorizationServer
	resource := func(key string, value any) func(*world) { return func(w *world) { w.resource[key] = value } }
	metadata := func(key string, value any) func(*world) { return func(w *world) { w.issuer.metadata[key] = value } }
	route := func(path string, h http.HandlerFunc) func(*world) {
		return func(w *world) { w.issuer.routes[path] = h }
	}
	redirect := func(change func(url.Values)) func(*world) { return func(w *world) { w.issuer.redirect = change } }
	for _, c := range []struct {
		step    string
		side    Side
		got     string
		arrange func(*world)
	}{
		{stepResourceMetadata, SideServer, "other.example", resource("resource", "https://other.example/mcp")},
		{stepResourceMetadata, SideServer, `/mc"`, func(w *world) { w.resource["resource"] = w.mcp.URL + "/mc" }},
		{stepResourceMetadata, SideServer, "none", resource("authorization_servers", nil)},
		{stepResourceMetadata, SideServer, "wrong type", resource("authorization_servers", "one")},
		{stepResourceMetadata, SideServer, "HTTP 503", func(w *world) { w.mcp.routes[resourcePath] = serve(503, nil) }},
		{stepResourceMetadata, SideServer, "larger", resource("padding", strings.Repeat("x", maxReply))},
		{stepResourceMetadata, SideSettings, "only", func(w *world) { w.settings.Issuer = "https://other.example" }},
		{stepIssuerMetadata, SideServer, "file:", resource("authorization_servers", []string{"file:///issuer"})},
		{stepIssuerMetadata, as, "HTTP 404", route(issuerPath, nil)},
		{stepIssuerMetadata, as, "other.example", metadata("issuer", "https://other.example")},
		{stepIssuerMetadata, as, "plain", metadata("code_challenge_methods_supported", []string{"plain"})},
		{stepIssuerMetadata, as, "http://other.example", metadata("token_endpoint", "http://other.example/token")},
		{stepRegistration, SideSettings, "no way", metadata("registration_endpoint", "")},
		{stepRegistration, as, "HTTP 403", route("/register", serve(403, nil))},
		{stepRegistration, SideServer, "HTTP 404", func(w *world) { delete(w.mcp.routes, resourcePath) }},
		{stepAuthorization, as, "javascript:", metadata("authorization_endpoint", "javascript:void(0)")},
		{stepAuthorization, as, "without iss", redirect(func(q url.Values) { q.Del("iss") })},
		{stepAuthorization, as, `/"`, redirect(func(q url.Values) { q.Set("iss", q.Get("iss")+"/"); q.Set("error", "unshown") })},
		{stepAuthorization, SideSettings, "access_denied", redirect(func(q url.Values) { q.Set("error", "access_denied") })},
		{stepToken, SideSettings, "invalid_client: [hidden] is odd", route("/token", serve(401, object{"error": "invalid_client", "error_description": "the-one-time-code is odd"}))},
		{stepToken, as, "xxx…", route("/token", serve(200, object{"error": strings.Repeat("x", 9999)}))},
		{stepToken, as, "without one", route("/token", serve(200, object{}))},
		{stepToken, as, "control characters", route("/token", serve(200, object{"access_token": "a\r\nb"}))},
		{stepToken, as, "not followed", route("/token", http.RedirectHandler("/revoke", http.StatusTemporaryRedirect).ServeHTTP)},
		{stepToken, SideNetwork, "EOF", route("/token", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })},
	} {
		t.Run(c.step+" "+c.got, func(t *testing.T) {
			w := newWorld(t)
			c.arrange(w)
			e := failure(t, w.command().Login(t.Context(), nil), c.step, c.side)
			contains(t, e.Got, c.got)
			equal(t, "shows a foreign error", strings.Contains(fmt.Sprintf("%#v", e), "unshown"), false)
			equal(t, "redeemed the code", len(w.issuer.got("/token")) > 0, c.step == stepToken)
			equal(t, "token", w.header(w.command()).Get("Authorization"), "")
		})
	}
}

func TestChoiceOfClient(t *testing.T) {
	const document = "https://example.org/client.json"
	for name, c := range map[string]struct {
		settings  Settings
		documents bool
		method    string
		want      string
	}{
		"flags first":     {Settings{ClientID: "ours", ClientMetadataURL: document}, true, authNone, "id=ours secret= basic=:"},
		"then a document": {Settings{ClientMetadataURL: document}, true, authNone, "id=" + document + " secret= basic=:"},
		"then register":   {Settings{ClientMetadataURL: document}, false, authPost, "id=new secret=given basic=:"},
		"secret in form":  {Settings{ClientID: "ours", ClientSecret: secret.New("s")}, false, authPost, "id=ours secret=s basic=:"},
		"secret as basic": {Settings{ClientID: "ours", ClientSecret: secret.New("a:b")}, false, authBasic, "id= secret= basic=ours:a%3Ab"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.settings = c.settings
			w.issuer.metadata["client_id_metadata_document_supported"] = c.documents
			w.issuer.metadata["token_endpoint_auth_methods_supported"] = []string{c.method}
			w.issuer.routes["/register"] = serve(201, object{"client_id": "new", "client_secret": "given"})
			w.login()
			w.expire()
			w.settings = Settings{}
			equal(t, "token refreshed with no flags", w.header(w.command()).Get("Authorization"), w.issuer.bearer(2))
			for _, r := range w.issuer.got("/token") {
				user, password, _ := r.BasicAuth()
				equal(t, "client", fmt.Sprintf("id=%s secret=%s basic=%s:%s", r.Form.Get("client_id"), r.Form.Get("client_secret"), user, password), c.want)
			}
		})
	}
}

func TestPastedRedirect(t *testing.T) {
	for _, uri := range []string{"", "https://app.example/done"} {
		w := newWorld(t)
		w.settings.RedirectURI = uri
		w.person.pasted = make(chan string, 4)
		w.person.visit = func(address string) {
			redirected := redirectOf(t, address)
			for _, line := range []string{"", address, strings.Replace(redirected, "state=", "state=old", 1), " '" + redirected + "'\r"} {
				w.person.pasted <- line
			}
		}
		w.login()
		equal(t, "complaints", len(w.person.complaints), 2)
	}
}

func TestCallbackIgnoresStrays(t *testing.T) {
	w := newWorld(t)
	w.settings.RedirectURI = "http://localhost/back"
	w.person.pasted = make(chan string)
	w.person.visit = func(address string) {
		redirected := redirectOf(t, address)
		for stray, want := range map[string]int{
			strings.Replace(redirected, "/back", "/favicon.ico", 1): 404,
			strings.Replace(redirected, "state=", "state=old", 1):   400,
		} {
			status, _ := browse(stray)
			equal(t, stray, status, want)
		}
		browse(redirected)
	}
	w.login()
	contains(t, w.issuer.last("/token").Form.Get("redirect_uri"), "http://localhost:")
}

func TestRedirectThatCannotArrive(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	for _, uri := range []string{"http://" + taken.Addr().String() + "/callback", "https://app.example/done"} {
		w := newWorld(t)
		w.settings.RedirectURI = uri
		w.person.visit = func(string) {}
		e := failure(t, w.command().Login(t.Context(), nil), stepAuthorization, SideSettings)
		contains(t, e.Hint, "--redirect-uri")
	}
}

func TestLoginAddsNamedScopes(t *testing.T) {
	w := newWorld(t)
	w.login()
	w.settings.Scopes = []string{"write admin", "write"}
	w.login()
	equal(t, "scope", w.issuer.scope, "read write admin")
}

func TestValidate(t *testing.T) {
	some := secret.New("some")
	for want, s := range map[string]Settings{
		`--grant "password"`:    {Grant: "password"},
		"--client-secret-env":   {Grant: GrantClientCredentials, ClientID: "ours"},
		"needs --assertion-env": {Grant: GrantJWTBearer},
		"needs --grant":         {Assertion: some},
		"needs --idp-issuer":    {Grant: GrantIDJAG, Assertion: some, ClientID: "ours"},
		"needs --client-id":     {ClientSecret: some},
		"no PEM private key":    {ClientID: "ours", PrivateKey: some},
		"--redirect-uri":        {RedirectURI: "http://0.0.0.0:8000/"},
		"--client-metadata-url": {ClientMetadataURL: "https://example.org"},
	} {
		contains(t, fmt.Sprint(s.Validate()), want)
	}
	must(t, Settings{}.Validate())
}
