package oauth

import (
	"errors"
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
	stepIdPMetadata      = "identity provider metadata"
	stepIdPExchange      = "identity provider token exchange"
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
