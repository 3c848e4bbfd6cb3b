package oauth

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"mcpdig/internal/secret"
	"mcpdig/oauth/vault"
)

// earlyRenewal is the most by which a token is renewed before it expires.
const earlyRenewal = 30 * time.Second

// A credential is what the vault stores. Every later release must be able to
// read it: add fields, and change none.
type credential struct {
	vault.Key
	Grant              string `json:"grant"`
	Client             client `json:"client"`
	TokenEndpoint      string `json:"token_endpoint"`
	RevocationEndpoint string `json:"revocation_endpoint,omitempty"`
	// Subject tells the identities behind assertions apart.
	Subject string `json:"subject,omitempty"`
	DPoPKey string `json:"dpop_key,omitempty"`

	// Asked holds the scopes that were requested, and Scopes those granted.
	Asked        []string  `json:"requested_scopes,omitempty"`
	Scopes       []string  `json:"scopes,omitempty"`
	TokenType    string    `json:"token_type"`
	AccessToken  string    `json:"access_token"`
	RefreshToken string    `json:"refresh_token,omitempty"`
	Obtained     time.Time `json:"obtained,omitzero"`
	Expires      time.Time `json:"expires,omitzero"`
}

// The values of credential.TokenType.
const (
	typeBearer = "Bearer"
	typeDPoP   = "DPoP"
)

func (c *credential) authorization() string { return c.TokenType + " " + c.AccessToken }

func (c *credential) expired() bool { return !c.Expires.IsZero() && time.Now().After(c.Expires) }

// due is true a little early, so that a token does not expire on its way.
func (c *credential) due() bool {
	return !c.Expires.IsZero() && time.Until(c.Expires) < min(earlyRenewal, c.Expires.Sub(c.Obtained)/10)
}

// repeatable reports whether the grant can be made again with nobody's help.
func (c *credential) repeatable(s Settings) bool {
	return c.Grant == GrantClientCredentials || c.Grant == s.Grant && !s.Assertion.IsZero()
}

func (c *credential) renewable(s Settings) bool { return c.RefreshToken != "" || c.repeatable(s) }

// fits reports whether the flags allow the use of c.
func (c *credential) fits(s Settings) bool {
	return c.sameIdentity(s) && (!s.DPoP || c.DPoPKey != "") && len(missing(s.Scopes, union(c.Scopes, c.Asked))) == 0
}

func (c *credential) sameIdentity(s Settings) bool {
	return (s.ClientID == "" || s.ClientID == c.Client.ID) &&
		(s.ClientID != "" || s.ClientMetadataURL == "" || s.ClientMetadataURL == c.Client.MetadataURL) &&
		(s.Grant == "" || s.Grant == c.Grant || needsPerson(s.Grant) && needsPerson(c.Grant)) &&
		(s.Assertion.IsZero() || subject(s.Assertion) == c.Subject)
}

// subject stays the same from one assertion about an identity to the next.
func subject(assertion secret.Value) string {
	if assertion.IsZero() {
		return ""
	}
	identity := assertion.Reveal()
	if claims := Claims(identity); claims.Get("sub").Exists() {
		identity = claims.Get("[iss,sub]").Raw
	}
	digest := sha256.Sum256([]byte(identity))
	return hex.EncodeToString(digest[:])
}

// keys lists the credentials for this server: the closest resource first, then the latest.
func (a *Authorizer) keys() ([]vault.Key, error) {
	keys, err := a.config.Vault.Keys()
	issuer := a.config.Settings.Issuer
	keys = slices.DeleteFunc(keys, func(key vault.Key) bool {
		return !covers(key.Resource, a.server) || issuer != "" && !sameIssuer(issuer, key.Issuer)
	})
	slices.SortStableFunc(keys, func(x, y vault.Key) int { return cmp.Compare(len(y.Resource), len(x.Resource)) })
	return keys, err
}

// find returns the stored credential to use, or nil.
func (a *Authorizer) find() (*credential, error) {
	keys, err := a.keys()
	for _, key := range keys {
		if c, err := a.load(key); err != nil || c != nil && c.fits(a.config.Settings) {
			return c, err
		}
	}
	return nil, err
}

// load returns nil if nothing is stored under key.
func (a *Authorizer) load(key vault.Key) (*credential, error) {
	stored, err := a.config.Vault.Load(key)
	if err != nil || stored.IsZero() {
		return nil, err
	}
	var c credential
	if json.Unmarshal([]byte(stored.Reveal()), &c) != nil || c.AccessToken == "" {
		return nil, fmt.Errorf("the credential for %s in %s is damaged\nreplace it with `mcpdig login`, or remove it with `mcpdig logout`", key.Resource, a.config.Vault.Where(key))
	}
	c.Key = key
	remember(a.config.Secrets, c.AccessToken, c.RefreshToken, c.Client.Secret, c.Client.PrivateKey, c.DPoPKey)
	return &c, nil
}

func (a *Authorizer) save(c *credential) error {
	encoded, err := json.Marshal(c)
	if err != nil {
		return err
	}
	return a.config.Vault.Save(c.Key, secret.New(string(encoded)))
}

func remember(secrets *secret.Set, credentials ...string) {
	for _, c := range credentials {
		secrets.Add(c)
	}
}
