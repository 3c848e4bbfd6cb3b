package oauth

import (
	"errors"
	"net/http"
	"strings"
)

// ErrNotSignedIn means that no credential is stored for the server.
var ErrNotSignedIn = errors.New("not signed in")

// A Side is who must change something for a sign-in to work.
type Side string

// The sides, worded to fit in a sentence.
const (
	SideServer              Side = "the MCP server"
	SideAuthorizationServer Side = "the authorization server"
	SideSettings            Side = "your settings"
	SideNetwork             Side = "the network"
)

// The names of the steps.
const (
	stepResourceMetadata = "resource metadata"
	stepIssuerMetadata   = "authorization server metadata"
	stepRegistration     = "client registration"
	stepAuthorization    = "authorization"
	stepDevice           = "device authorization"
	stepToken            = "token request"
	stepRefresh          = "token refresh"
	stepProviderMetadata = "identity provider metadata"
	stepProviderExchange = "identity provider token exchange"
	stepRevocation       = "token revocation"
)

// An Error is a step of a sign-in that failed.
type Error struct {
	Step     string `json:"step"`
	URL      string `json:"url,omitempty"`
	Expected string `json:"expected"`
	Got      string `json:"got"`
	Side     Side   `json:"side"`
	// Code is the OAuth error code, if there was one.
	Code string `json:"code,omitempty"`
	Hint string `json:"hint,omitempty"`

	// status is that of the reply, or 0 if the fault is not in one.
	status int
}

// passing reports whether err may be gone by the next attempt.
func passing(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return !ok || e.Side == SideNetwork || e.status == http.StatusTooManyRequests || e.status >= http.StatusInternalServerError
}

// errorCode returns the OAuth error code in err, or "".
func errorCode(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return ""
}

// blame says whose side an OAuth error code points to, and what may help.
func blame(code string) (Side, string) {
	switch code {
	case "invalid_client":
		return SideSettings, "Check --client-id and its secret or key."
	case "unauthorized_client", "unsupported_grant_type":
		return SideSettings, "Choose another --grant, or have this one allowed for the client."
	case "invalid_scope":
		return SideSettings, "Name the scopes that this client may have with --scope."
	case "invalid_grant":
		return SideSettings, "The code, assertion or refresh token has expired, was revoked, or was meant for another audience. Get a new one."
	case "access_denied":
		return SideSettings, "The request was declined. Sign in again and approve it, with an account that has access."
	case "expired_token":
		return SideSettings, "Sign in again, and enter the code sooner."
	case "invalid_redirect_uri":
		return SideSettings, "Name an address that the authorization server allows with --redirect-uri."
	case "invalid_dpop_proof":
		return SideSettings, "Sign in with --dpop, and check this machine's clock."
	case "invalid_target":
		return SideAuthorizationServer, "It must accept the MCP server's URL as a resource (RFC 8707)."
	}
	return SideAuthorizationServer, ""
}

func (e *Error) Error() string {
	return e.Step + " failed: expected " + e.Expected + ", got " + e.Got
}

// maxQuoted bounds the text of a server that an Error or a Step holds.
const maxQuoted = 400

func clip(text string) string {
	if len(text) > maxQuoted {
		text = text[:maxQuoted] + "…"
	}
	return strings.Join(strings.Fields(strings.ToValidUTF8(text, "")), " ")
}
