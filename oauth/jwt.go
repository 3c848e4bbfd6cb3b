package oauth

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"mcpdig/internal/rawjson"
)

const assertionLife = 5 * time.Minute

// Claims returns a JWT's payload, unverified, or "" if token is no JWT.
func Claims(token string) rawjson.Value {
	parts := strings.SplitN(token, ".", 4)
	if len(parts) != 3 {
		return ""
	}
	payload, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(parts[1], "="))
	claims := strings.TrimSpace(string(payload))
	if err != nil || !strings.HasPrefix(claims, "{") || !rawjson.Valid(claims) {
		return ""
	}
	return rawjson.Value(claims)
}

// A signingKey is a private key with the algorithms that fit it, best first.
type signingKey struct {
	key        crypto.PrivateKey
	algorithms []string
}

func parseKey(text string) (signingKey, error) {
	// openssl writes the curve's parameters before an EC key.
	block, rest := pem.Decode([]byte(text))
	for block != nil && !strings.HasSuffix(block.Type, "PRIVATE KEY") {
		block, rest = pem.Decode(rest)
	}
	if block == nil {
		return signingKey{}, errors.New("no PEM private key found")
	}
	encoded := pem.EncodeToMemory(block)
	if key, err := jwt.ParseECPrivateKeyFromPEM(encoded); err == nil && key.Params().BitSize >= 256 {
		return signingKey{key, []string{"ES" + strconv.Itoa(min(key.Params().BitSize, 512))}}, nil
	}
	if key, err := jwt.ParseRSAPrivateKeyFromPEM(encoded); err == nil {
		return signingKey{key, []string{"RS256", "PS256", "RS384", "PS384", "RS512", "PS512"}}, nil
	}
	if key, err := jwt.ParseEdPrivateKeyFromPEM(encoded); err == nil {
		return signingKey{key, []string{"EdDSA"}}, nil
	}
	return signingKey{}, errors.New("the key is no unencrypted RSA, EC or Ed25519 key")
}

// clientAssertion proves the client's identity to an issuer (RFC 7523).
func clientAssertion(c client, issuer string) (string, error) {
	key, err := parseKey(c.PrivateKey)
	if err != nil {
		return "", err
	}
	accepted := slices.IndexFunc(key.algorithms, func(alg string) bool { return slices.Contains(c.Algorithms, alg) })
	now := time.Now()
	return jwt.NewWithClaims(jwt.GetSigningMethod(key.algorithms[max(accepted, 0)]), jwt.MapClaims{
		"iss": c.ID, "sub": c.ID, "aud": issuer, "jti": rand.Text(), "iat": now.Unix(), "exp": now.Add(assertionLife).Unix(),
	}).SignedString(key.key)
}

func newDPoPKey() (string, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return "", err
	}
	der, err := x509.MarshalPKCS8PrivateKey(key)
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})), err
}

type proofClaims struct {
	jwt.RegisteredClaims
	Method    string `json:"htm"`
	URL       string `json:"htu"`
	Nonce     string `json:"nonce,omitempty"`
	TokenHash string `json:"ath,omitempty"`
}

// dpopProof proves possession of a key for one request (RFC 9449).
func dpopProof(keyPEM, method string, target *url.URL, nonce, accessToken string) (string, error) {
	key, err := jwt.ParseECPrivateKeyFromPEM([]byte(keyPEM))
	if err != nil {
		return "", err
	}
	point, err := key.PublicKey.Bytes()
	if err != nil {
		return "", err
	}
	encode := base64.RawURLEncoding.EncodeToString
	claims := proofClaims{Method: method, URL: bare(target), Nonce: nonce}
	claims.ID, claims.IssuedAt = rand.Text(), jwt.NewNumericDate(time.Now())
	if accessToken != "" {
		hash := sha256.Sum256([]byte(accessToken))
		claims.TokenHash = encode(hash[:])
	}
	proof := jwt.NewWithClaims(jwt.SigningMethodES256, claims)
	proof.Header["typ"] = "dpop+jwt"
	proof.Header["jwk"] = map[string]string{"kty": "EC", "crv": "P-256", "x": encode(point[1:33]), "y": encode(point[33:])}
	return proof.SignedString(key)
}
