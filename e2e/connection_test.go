package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net/http/httptest"
	"testing"

	"mcpdig/internal/mcp"
)

func TestProxyVariableIsHonoured(t *testing.T) {
	t.Parallel()
	const url = "http://mcp.test/mcp" // only the proxy knows this name
	proxy := newScripted(t, mcp.Legacy)
	newUser(t, "HTTP_PROXY="+proxy.http()).run("call", url, "t").exits(0).prints("done\n")
	for _, x := range proxy.got("") {
		if x.url != url {
			t.Errorf("%s asked the proxy for %s, want %s", x.method, x.url, url)
		}
	}
}

// serveTLS gives the user the server's certificate and key as cert.pem and key.pem.
func serveTLS(u *user, s *scripted, clientAuth tls.ClientAuthType) string {
	server := httptest.NewUnstartedServer(s)
	server.EnableHTTP2, server.TLS = true, &tls.Config{ClientAuth: clientAuth}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	u.t.Cleanup(server.Close)
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	must(u.t, err)
	u.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	u.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	return server.URL
}

func TestServerCertificate(t *testing.T) {
	t.Parallel()
	u, s := newUser(t), newScripted(t, mcp.Modern)
	url := serveTLS(u, s, tls.NoClientCert)
	u.run("call", url, "t", "--json").exits(6).has("code", "tls", "ran", "no")
	s.gotTimes("", 0)
	u.run("call", url, "t", "--cacert", "cert.pem").exits(0)
	u.run("call", url, "t", "--insecure").exits(0)
}

func TestClientCertificate(t *testing.T) {
	t.Parallel()
	u, s := newUser(t), newScripted(t, mcp.Modern)
	url := serveTLS(u, s, tls.RequireAnyClientCert)
	u.run("call", url, "t", "--json", "--cacert", "cert.pem").exits(6).has("ran", "no")
	s.gotTimes("", 0)
	u.run("call", url, "t", "--cacert", "cert.pem", "--cert", "cert.pem", "--key", "key.pem").exits(0)
}
