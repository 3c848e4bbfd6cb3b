package oauth

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpdig/internal/seeded"
)

// resolving gives every name the same address.
func resolving(address string) lookupFunc {
	return func(context.Context, string, string) ([]netip.Addr, error) {
		return []netip.Addr{netip.MustParseAddr(address)}, nil
	}
}

// publicSite serves example.com through a stand-in for a proxy, which leads nowhere else.
func publicSite(t *testing.T, handler http.Handler) *http.Transport {
	site := httptest.NewTLSServer(handler)
	t.Cleanup(site.Close)
	tunnel := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != "example.com:443" {
			t.Errorf("the proxy was asked for %s", r.Host)
			return
		}
		near, _, _ := http.NewResponseController(w).Hijack()
		_, _ = near.Write([]byte("HTTP/1.1 200 OK\r\n\r\n"))
		far, _ := net.Dial("tcp", site.Listener.Addr().String())
		go func() { _, _ = far.(*net.TCPConn).ReadFrom(near); _ = far.Close() }()
		_, _ = far.(*net.TCPConn).WriteTo(near)
		_ = near.Close()
	}))
	t.Cleanup(tunnel.Close)
	proxy, _ := url.Parse(tunnel.URL)
	transport := site.Client().Transport.(*http.Transport)
	transport.Proxy = http.ProxyURL(proxy)
	return transport
}

func TestPublicServerCannotLeadInside(t *testing.T) {
	const server = "https://example.com/mcp"
	inside := newFake(t)
	for name, c := range map[string]struct {
		step     string
		side     Side
		resource http.Handler
	}{
		"by a redirect":  {stepResourceMetadata, SideServer, http.RedirectHandler(inside.URL, http.StatusFound)},
		"as its issuer":  {stepIssuerMetadata, SideServer, serve(200, object{"resource": server, "authorization_servers": []string{inside.URL}})},
		"in the browser": {stepAuthorization, SideAuthorizationServer, http.NotFoundHandler()},
	} {
		t.Run(name, func(t *testing.T) {
			routes := http.NewServeMux()
			routes.Handle(resourcePath, c.resource)
			routes.Handle(issuerPath, serve(200, object{"issuer": "https://example.com", "token_endpoint": "https://example.com/token",
				"authorization_endpoint": inside.URL, "code_challenge_methods_supported": []string{"S256"}}))
			w := newWorld(t)
			w.server = server
			a := w.command()
			a.config.Transport, a.lookup = publicSite(t, routes), resolving("203.0.113.7")
			equal(t, "got", failure(t, a.Login(t.Context(), nil), c.step, c.side).Got, errPrivateAddress.Error())
			equal(t, "requests inside", len(inside.got("")), 0)
		})
	}
}

func TestGuardChecksWhatIsDialled(t *testing.T) {
	inside := newFake(t)
	intranet := httptest.NewTLSServer(http.NotFoundHandler())
	defer intranet.Close()
	trusting := intranet.Client().Transport.(*http.Transport)
	port := strings.TrimPrefix(intranet.URL, "https://127.0.0.1")
	for name, c := range map[string]struct {
		address string
		base    *http.Transport
		refused bool
	}{
		"a public server":                {"203.0.113.7", trusting, true},
		"a private server":               {"127.0.0.1", trusting, false},
		"a server that only claims that": {"127.0.0.1", &http.Transport{TLSClientConfig: &tls.Config{}}, true},
	} {
		g := newGuard(&url.URL{Scheme: "https", Host: "example.com" + port}, c.base, resolving(c.address))
		_, err := (&web{guard: g, timeout: defaultTimeout}).roundTrip(t.Context(), request{method: http.MethodGet, url: inside.URL})
		equal(t, name, errors.Is(err, errPrivateAddress), c.refused)
	}
	equal(t, "requests inside", len(inside.got("")), 1)
}

// Nothing is dialled here: allows only looks at the host.
func TestPrivateHosts(t *testing.T) {
	g := newGuard(&url.URL{Scheme: "https", Host: "203.0.113.7"}, &http.Transport{}, resolving("203.0.113.8"))
	for host := range strings.FieldsSeq("localhost a.localhost 127.1 0x7f000001 0.0.0.0 10.1.1.1 172.16.0.1 192.168.0.1 169.254.0.1 100.64.0.1 " +
		"[::1] [::] [fd00::1] [fe80::1] [::ffff:10.0.0.1] [64:ff9b::a00:1]") {
		equal(t, host, g.allows(t.Context(), &url.URL{Host: host}), false)
	}
	for host := range strings.FieldsSeq("id.example 198.51.100.1 [2001:db8::1]") {
		equal(t, host, g.allows(t.Context(), &url.URL{Host: host}), true)
	}
	g.lookup = resolving("10.0.0.1")
	equal(t, "a name for a private address", g.allows(t.Context(), &url.URL{Host: "id.example"}), false)
}

func TestNoSignInOverPlainHTTP(t *testing.T) {
	w := newWorld(t)
	w.server = "http://mcp.example/mcp"
	a := w.command()
	_, err := a.Answer(t.Context(), w.reply(a, 401, "Bearer"))
	contains(t, failure(t, err, stepResourceMetadata, SideSettings).Hint, "plain HTTP")
}

func TestResourceCoversWholeSegments(t *testing.T) {
	segments := rapid.SliceOfN(rapid.StringMatching(`[ab]{1,2}`), 0, 3)
	seeded.Check(t, func(t *rapid.T) {
		resource, server := segments.Draw(t, "resource"), segments.Draw(t, "server")
		want := len(resource) <= len(server)
		for i := 0; want && i < len(resource); i++ {
			want = resource[i] == server[i]
		}
		target := &url.URL{Scheme: "https", Host: "mcp.example", Path: "/" + strings.Join(server, "/")}
		path := "/" + strings.Join(resource, "/")
		if covers("https://mcp.example"+path, target) != want || covers("https://mcp.example:8443"+path, target) || covers("http://mcp.example"+path, target) {
			t.Fatalf("want %v, and only on the same origin", want)
		}
	})
}
