package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

const (
	refreshGrant = "refresh_token"
	headerProof  = "DPoP"
	headerNonce  = "DPoP-Nonce"
	wantsNonce   = "use_dpop_nonce"
	// maxLife keeps an absurd expiry within what a time can hold.
	maxLife = 100 * 365 * 24 * time.Hour
)

type tokenReply struct {
	AccessToken  string      `json:"access_token"`
	TokenType    string      `json:"token_type"`
	RefreshToken string      `json:"refresh_token"`
	ExpiresIn    json.Number `json:"expires_in"`
	Scope        string      `json:"scope"`
}

// A caller posts forms to an issuer in a client's name.
type caller struct {
	web     *web
	issuer  string
	client  client
	dpopKey string
	nonce   string
}

func (c *credential) caller(w *web) *caller {
	return &caller{web: w, issuer: c.Issuer, client: c.Client, dpopKey: c.DPoPKey}
}

// post sends form once, and once more if the issuer wants a DPoP nonce in the proof.
func (c *caller) post(ctx context.Context, step, endpoint string, form url.Values) (request, reply, error) {
	for first := true; ; first = false {
		r, err := c.request(step, endpoint, maps.Clone(form))
		if err != nil {
			return r, reply{}, c.web.fail(r, Error{Expected: "a key that can sign", Got: err.Error(), Side: SideSettings})
		}
		got, err := c.web.send(ctx, r)
		nonce := got.header.Get(headerNonce)
		c.nonce = cmp.Or(nonce, c.nonce)
		if err != nil || !first || nonce == "" || c.dpopKey == "" || replyCode(got) != wantsNonce {
			return r, got, err
		}
		c.web.pass(r, "asked for a DPoP nonce")
	}
}

func (c *caller) request(step, endpoint string, form url.Values) (request, error) {
	r := request{step: step, method: http.MethodPost, url: endpoint, side: SideAuthorizationServer,
		header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}}
	maps.DeleteFunc(form, func(_ string, values []string) bool { return values[0] == "" })
	if err := c.client.authenticate(c.issuer, form, r.header); err != nil {
		return r, err
	}
	c.web.secrets.Add(form.Get("client_assertion"))
	c.web.secrets.AddHeader(r.header)
	r.body = form.Encode()
	target, err := url.Parse(endpoint)
	if c.dpopKey == "" || err != nil {
		return r, nil //nolint:nilerr // send reports a malformed URL
	}
	proof, err := dpopProof(c.dpopKey, r.method, target, c.nonce, "")
	r.header.Set(headerProof, proof)
	return r, err
}

func (c *caller) token(ctx context.Context, step, endpoint string, form url.Values) (tokenReply, error) {
	r, got, err := c.post(ctx, step, endpoint, form)
	if err != nil {
		return tokenReply{}, err
	}
	return c.web.readToken(r, got)
}

func (w *web) readToken(r request, got reply) (tokenReply, error) {
	var t tokenReply
	err := w.decode(r, got, "a token", &t)
	remember(w.secrets, t.AccessToken, t.RefreshToken)
	switch {
	case err != nil:
		return t, err
	case t.AccessToken == "":
		return t, w.fail(r, Error{Expected: "an access_token", Got: "a reply without one"})
	case !httpguts.ValidHeaderFieldValue(t.AccessToken):
		return t, w.fail(r, Error{Expected: "an access_token that fits in a header", Got: "one with control characters"})
	}
	w.pass(r, t.summary())
	return t, nil
}

func (t tokenReply) summary() string {
	text := "got a token"
	if life := t.life(); life > 0 {
		text += " for " + life.Round(time.Second).String()
	}
	if t.RefreshToken != "" {
		text += ", and a refresh token"
	}
	if t.Scope != "" {
		text += "; scope " + t.Scope
	}
	return text
}

// life is 0 when neither the reply nor the token tells.
func (t tokenReply) life() time.Duration {
	if life := seconds(t.ExpiresIn); life > 0 {
		return life
	}
	if exp := Claims(t.AccessToken).Get("exp").Int(); exp > 0 {
		return min(max(time.Until(time.Unix(exp, 0)), 0), maxLife)
	}
	return 0
}

// seconds reads a count that some issuers put in quotes. It is 0 if absent.
func seconds(count json.Number) time.Duration {
	n, _ := count.Float64()
	return time.Duration(min(max(n, 0), maxLife.Seconds()) * float64(time.Second))
}

// obtain asks the token endpoint for a token for c's resource, and takes it.
func (c *credential) obtain(ctx context.Context, w *web, step string, form url.Values) error {
	form.Set("resource", c.Resource)
	t, err := c.caller(w).token(ctx, step, c.TokenEndpoint, form)
	if err == nil {
		c.take(t)
	}
	return err
}

// take keeps the refresh token and the scopes, where the reply names no others.
func (c *credential) take(t tokenReply) {
	c.AccessToken, c.TokenType = t.AccessToken, typeBearer
	if c.DPoPKey != "" && strings.EqualFold(t.TokenType, typeDPoP) {
		c.TokenType = typeDPoP
	}
	c.RefreshToken = cmp.Or(t.RefreshToken, c.RefreshToken)
	if t.Scope != "" {
		c.Scopes = strings.Fields(t.Scope)
	}
	c.Obtained, c.Expires = time.Now().UTC(), time.Time{}
	if life := t.life(); life > 0 {
		c.Expires = c.Obtained.Add(life)
	}
}
