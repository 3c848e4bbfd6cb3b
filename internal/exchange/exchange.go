// Package exchange describes what was sent and what came back. Live calls,
// pasted replies and recordings all take this form, so they all get the same
// verdict.
//
// Bodies are strings: gjson slices a string without copying it, so a large
// reply is held once.
package exchange

import (
	"net/http"
	"time"
)

// An Exchange is one message and everything that came back for it.
type Exchange struct {
	// Setup marks a probe or a handshake: if it fails, the call never left.
	Setup bool `json:"setup,omitempty"`
	// Protocol is the revision in use, or "" when it is not known.
	Protocol string   `json:"protocol,omitempty"`
	Request  Request  `json:"request"`
	Response Response `json:"response,omitzero"`

	// Sent is false only when it is certain that the server got none of the request.
	Sent bool `json:"sent"`
	// AtWork is set once the server showed that it had begun: it reported
	// progress, or made a request of its own.
	AtWork bool `json:"at_work,omitempty"`
	// Unanswered holds the requests that the server made during the exchange
	// and that were cancelled because nobody could answer them.
	Unanswered []string `json:"unanswered,omitempty"`
	// Events holds the first messages that the server sent before its reply.
	Events []string `json:"events,omitempty"`

	// Failure says why no whole answer came. Response holds what did.
	Failure  *Failure  `json:"failure,omitempty"`
	Warnings []Warning `json:"warnings,omitempty"`
	Timing   Timing    `json:"timing,omitzero"`
}

// A Request is the message as it went out. A pasted reply has none.
type Request struct {
	// Method is the JSON-RPC method, or "" when the body names none.
	Method string `json:"method,omitempty"`
	// Name is the tool, prompt, resource URI or task that the request is about.
	Name string `json:"name,omitempty"`
	// ID is the JSON-RPC id as JSON, or "" for a notification or a malformed body.
	ID string `json:"id,omitempty"`
	// URL and Header are empty over stdio.
	URL    string      `json:"url,omitempty"`
	Header http.Header `json:"header,omitempty"`
	Body   string      `json:"body,omitempty"`
	// CutFrom is the size of a body that was stored only in part.
	CutFrom int `json:"cut_from,omitempty"`
}

// A Response is the answer as it came in.
type Response struct {
	// Status and Header are empty where there is no HTTP.
	Status int         `json:"status,omitempty"`
	Header http.Header `json:"header,omitempty"`
	// Body is the whole HTTP body or, from a stream, the one message that
	// answers the request. It is unchecked, and empty for an accepted notification.
	Body string `json:"body,omitempty"`
	// CutFrom is the size of a body that was stored only in part.
	CutFrom int `json:"cut_from,omitempty"`
}

// A Failure ends an exchange short of a whole answer.
type Failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// Stderr is the tail of what a stdio server wrote before it ended.
	Stderr string `json:"stderr,omitempty"`
	// SignIn is set when a sign-in broke.
	SignIn *SignInFault `json:"sign_in,omitempty"`
}

// A SignInFault says where a sign-in broke, and whose side must change.
type SignInFault struct {
	Step     string `json:"step,omitempty"`
	URL      string `json:"url,omitempty"`
	Expected string `json:"expected,omitempty"`
	Got      string `json:"got,omitempty"`
	Side     string `json:"side,omitempty"`
	Hint     string `json:"hint,omitempty"`
}

func (f *Failure) Error() string { return f.Message }

// The codes of a Failure.
const (
	DNS               = "dns"
	ConnectionRefused = "connection_refused"
	ConnectionFailed  = "connection_failed" // no route, or a proxy said no
	TLS               = "tls"
	SpawnFailed       = "spawn_failed"
	Timeout           = "timeout"
	ConnectionLost    = "connection_lost"
	ServerExited      = "server_exited"
	TooLarge          = "too_large"
	Interrupted       = "interrupted"
	NotMCP            = "not_mcp"
	LoginFailed       = "login_failed"
	// NoAnswer is what a recording knows of a call that it did not see end.
	NoAnswer = "no_answer"
	// NoCommonRevision ends a handshake with a server that names no revision we speak.
	NoCommonRevision = "unsupported_protocol_version"
)

// A Warning is something odd that does not change the outcome.
type Warning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Timing holds how long each phase took. A phase that was not needed is zero.
type Timing struct {
	Start     time.Time     `json:"start,omitzero"`
	DNS       time.Duration `json:"dns_ns,omitempty"`
	Connect   time.Duration `json:"connect_ns,omitempty"`
	TLS       time.Duration `json:"tls_ns,omitempty"`
	FirstByte time.Duration `json:"first_byte_ns,omitempty"`
	Total     time.Duration `json:"total_ns,omitempty"`
}

// Warn adds a warning, unless the exchange has one of that code already.
func (e *Exchange) Warn(code, message string) {
	for _, w := range e.Warnings {
		if w.Code == code {
			return
		}
	}
	e.Warnings = append(e.Warnings, Warning{code, message})
}
