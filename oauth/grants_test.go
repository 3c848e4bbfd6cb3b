package oauth

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"mcpdig/internal/secret"
)

func unsigned(claims string) string {
	return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".x"
}

func TestClientCredentialsWithAKey(t *testing.T) {
	ec, _ := ecdsa.GenerateKey(elliptic.P521(), rand.Reader)
	rs, _ := rsa.GenerateKey(rand.Reader, 2048)
	_, ed, _ := ed25519.GenerateKey(rand.Reader)
	for algorithm, key := range map[string]crypto.Signer{"ES512": ec, "PS256": rs, "EdDSA": ed} {
		w := newWorld(t)
		w.issuer.metadata["token_endpoint_auth_signing_alg_values_supported"] = []string{algorithm}
		der, err := x509.MarshalPKCS8PrivateKey(key)
		must(t, err)
		w.settings = Settings{Grant: GrantClientCredentials, ClientID: "ci", PrivateKey: secret.New(string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})))}
		must(t, w.settings.Validate())
		equal(t, "again", w.refuse(w.command(), 401, "Bearer"), true)
		w.expire()
		w.settings = Settings{}
		equal(t, "token with no flags", w.header(w.command()).Get("Authorization"), w.issuer.bearer(2))
		equal(t, "questions", len(w.person.reasons), 0)
		_, err = jwt.Parse(w.issuer.last("/token").Form.Get("client_assertion"), func(*jwt.Token) (any, error) { return key.Public(), nil },
			jwt.WithValidMethods([]string{algorithm}), jwt.WithAudience(w.issuer.URL), jwt.WithIssuer("ci"), jwt.WithSubject("ci"), jwt.WithExpirationRequired())
		must(t, err)
	}
}

func TestJWTBearer(t *testing.T) {
	w := newWorld(t)
	as := func(claims string) *Authorizer {
		w.settings = Settings{Grant: GrantJWTBearer, Assertion: secret.New(unsigned(claims))}
		return w.command()
	}
	equal(t, "again", w.refuse(as(`{"sub":"build"}`), 401, "Bearer"), true)
	equal(t, "assertion", w.issuer.last("/token").Form.Get("assertion"), unsigned(`{"sub":"build"}`))
	equal(t, "token of the same subject", w.header(as(`{"sub":"build","jti":2}`)).Get("Authorization"), w.issuer.bearer(1))

	w.issuer.routes["/token"] = serve(400, object{"error": "invalid_grant"})
	a := as(`{"sub":"deploy"}`)
	equal(t, "token of another", w.header(a).Get("Authorization"), "")
	for range 2 {
		_, err := a.Answer(t.Context(), w.reply(a, 401, "Bearer"))
		equal(t, "code", failure(t, err, stepToken, SideSettings).Code, "invalid_grant")
	}
	equal(t, "token requests", len(w.issuer.got("/token")), 2)
}

func TestIDJAG(t *testing.T) {
	w, provider := newWorld(t), newIssuer(t)
	w.settings = Settings{Grant: GrantIDJAG, ClientID: "ours", Assertion: secret.New("the-id-token"), IdPIssuer: provider.URL, IdPClientID: "at-the-provider"}
	w.login()
	form := provider.last("/token").Form
	equal(t, "exchange", fmt.Sprint(form["subject_token"], form["audience"], form["resource"], form["client_id"]),
		fmt.Sprintf("[the-id-token] [%s] [%s] [at-the-provider]", w.issuer.URL, w.server))
	equal(t, "assertion", "Bearer "+w.issuer.last("/token").Form.Get("assertion"), provider.bearer(1))
}

func TestDeviceGrant(t *testing.T) {
	w := newWorld(t)
	w.settings.Grant = GrantDevice
	device := object{"device_code": "the-device-code", "user_code": "ABCD", "verification_uri": w.issuer.URL + "/enter", "interval": 0.001}
	w.issuer.metadata["device_authorization_endpoint"] = w.issuer.URL + "/device"
	w.issuer.routes["/device"] = serve(200, device)
	w.issuer.routes["/token"] = func(rw http.ResponseWriter, r *http.Request) {
		w.issuer.routes["/token"] = w.issuer.token
		serve(400, object{"error": "authorization_pending"})(rw, r)
	}
	w.login()
	equal(t, "shown", strings.Join(w.person.device, " "), w.issuer.URL+"/enter ABCD")
	equal(t, "polls", len(w.issuer.got("/token")), 2)
	equal(t, "resource", w.issuer.last("/token").Form.Get("resource"), w.server)

	device["interval"], device["expires_in"] = 60, 0.001
	equal(t, "code", failure(t, w.command().Login(t.Context(), nil), stepDevice, SideSettings).Code, "expired_token")
	device["verification_uri"] = "file:///enter"
	contains(t, failure(t, w.command().Login(t.Context(), nil), stepDevice, SideAuthorizationServer).Got, "file:")
}

// verifyProof checks a proof against the key in its own header.
func verifyProof(t *testing.T, proof string) (claims proofClaims, key string) {
	_, err := jwt.ParseWithClaims(proof, &claims, func(token *jwt.Token) (any, error) {
		jwk := token.Header["jwk"].(map[string]any)
		key = fmt.Sprint(jwk)
		x, _ := base64.RawURLEncoding.DecodeString(jwk["x"].(string))
		y, _ := base64.RawURLEncoding.DecodeString(jwk["y"].(string))
		return ecdsa.ParseUncompressedPublicKey(elliptic.P256(), slices.Concat([]byte{4}, x, y))
	})
	must(t, err)
	return claims, key
}

func TestDPoP(t *testing.T) {
	w := newWorld(t)
	w.issuer.routes["/token"] = func(rw http.ResponseWriter, r *http.Request) {
		if Claims(r.Header.Get(headerProof)).Get("nonce").Str == "of-the-issuer" {
			w.issuer.token(rw, r)
			return
		}
		rw.Header().Set(headerNonce, "of-the-issuer")
		serve(400, object{"error": wantsNonce})(rw, r)
	}
	equal(t, "again", w.refuse(w.command(), 401, "DPoP"), true)
	_, boundKey := verifyProof(t, w.issuer.last("/token").Header.Get(headerProof))
	w.expire()

	w.server += "?tenant=1"
	a := w.command()
	for i := range maxNonceDemands + 1 {
		refused := w.reply(a, 401, `DPoP error="use_dpop_nonce"`)
		refused.Response.Header.Set(headerNonce, fmt.Sprint("n", i))
		again, err := a.Answer(t.Context(), refused)
		must(t, err)
		equal(t, "again", again, i < maxNonceDemands)
	}
	served := w.reply(a, 200, "")
	served.Response.Header.Set(headerNonce, "next")
	a.Observe(served)

	header := w.header(a)
	token, bound := strings.CutPrefix(header.Get("Authorization"), "DPoP ")
	equal(t, "scheme is DPoP", bound, true)
	hash := sha256.Sum256([]byte(token))
	claims, key := verifyProof(t, header.Get(headerProof))
	equal(t, "key after a refresh", key, boundKey)
	equal(t, "proof", strings.Join([]string{claims.Method, claims.URL, claims.Nonce, claims.TokenHash}, " "),
		"POST "+w.mcp.URL+"/mcp next "+base64.RawURLEncoding.EncodeToString(hash[:]))
}
