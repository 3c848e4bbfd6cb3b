// Package verdict answers four questions about a reply: which layer spoke, what
// it said, whether anything ran, and what to do next. It is pure: exchanges in,
// a verdict out.
package verdict

import (
	"cmp"

	"mcpdig/internal/exchange"
	"mcpdig/internal/rawjson"
)

// Class names the layer that spoke.
type Class string

// The classes.
const (
	OK             Class = "ok"
	ToolError      Class = "tool_error"
	EnvelopeError  Class = "envelope_error"
	ProtocolError  Class = "protocol_error"
	TransportError Class = "transport_error"
	InputRequired  Class = "input_required"
)

// Classes lists the classes by name.
var Classes = []string{string(OK), string(ToolError), string(EnvelopeError), string(ProtocolError), string(TransportError), string(InputRequired)}

// Ran says whether the call reached the code that does the work.
type Ran string

// A wrong No makes someone pay twice, so doubt is Maybe.
const (
	Yes   Ran = "yes"
	No    Ran = "no"
	Maybe Ran = "maybe"
)

// Rans lists the answers by name.
var Rans = []string{string(Yes), string(No), string(Maybe)}

// Next is what to do about a reply.
type Next string

// The next steps.
const (
	None       Next = "none"
	Fix        Next = "fix"
	Login      Next = "login"
	Permission Next = "permission"
	Answer     Next = "answer"
	Wait       Next = "wait"
	Narrow     Next = "narrow"
	Check      Next = "check"
)

// Nexts lists the steps by name.
var Nexts = []string{string(None), string(Fix), string(Login), string(Permission), string(Answer), string(Wait), string(Narrow), string(Check)}

// A Verdict is the judgement of one call. Its JSON form is public: scripts
// depend on it.
type Verdict struct {
	Class   Class         `json:"class"`
	Code    string        `json:"code,omitempty"`
	Message string        `json:"message,omitempty"`
	Details rawjson.Value `json:"details,omitempty"`
	Ran     Ran           `json:"ran"`
	Next    Next          `json:"next"`
	Hint    string        `json:"hint,omitempty"`

	RequestID         string `json:"request_id,omitempty"`
	UpstreamRequestID string `json:"upstream_request_id,omitempty"`
	// IDs holds every id that was seen, by source.
	IDs map[string]string `json:"ids,omitempty"`

	HTTPStatus     int      `json:"http_status,omitempty"`
	RPCCode        *int64   `json:"rpc_code,omitempty"`
	RetryAfter     *float64 `json:"retry_after_s,omitempty"`
	Envelope       string   `json:"envelope,omitempty"`
	Status         string   `json:"status,omitempty"`
	UpstreamStatus int      `json:"upstream_status,omitempty"`
	Truncated      bool     `json:"truncated,omitempty"`

	// Task is set once the call has become one.
	Task *Task `json:"task,omitempty"`
	// Questions holds what the server waits for, when Class is InputRequired.
	Questions []Question         `json:"questions,omitempty"`
	Warnings  []exchange.Warning `json:"warnings,omitempty"`
	Agent     *Agent             `json:"agent,omitempty"`
	Replay    *Replay            `json:"replay,omitempty"`
	Expect    []Expectation      `json:"expect,omitempty"`
	Protocol  string             `json:"protocol,omitempty"`
	ElapsedMS float64            `json:"elapsed_ms,omitempty"`

	Data   rawjson.Value `json:"data,omitempty"`
	Result rawjson.Value `json:"result,omitempty"`
	Error  rawjson.Value `json:"error,omitempty"`

	// Because says in a few words why Ran is what it is.
	Because string `json:"-"`
	// Payload is what a pipe gets from an ok reply: text or JSON, as received.
	Payload string `json:"-"`
	// Attachments holds the blocks of the result that are not text.
	Attachments []Attachment `json:"-"`

	resumable bool
	typed     bool
	pending   bool
	needsTask bool
	state     rawjson.Value
}

// Typed reports whether the reply was a result with a resultType, which only a 2026 server sends.
func (v Verdict) Typed() bool { return v.typed }

// AnyID returns an id that finds the call: the request's, else that of its record.
func (v Verdict) AnyID() string { return cmp.Or(v.RequestID, v.IDs[HistoryID]) }

// An Attachment is an image, a sound, a blob, an embedded resource or a link.
type Attachment struct {
	// Kind is "image", "audio", "blob", "resource" or "link".
	Kind     string
	MIMEType string
	URI      string
	// Base64 holds binary content, and Text the content of an embedded text resource.
	Base64 string
	Text   string
	// Saved is the file that the attachment was written to, if any.
	Saved string
}

// Agent is what a model would get from the reply.
type Agent struct {
	Text       string        `json:"text"`
	Data       rawjson.Value `json:"data,omitempty"`
	IsError    bool          `json:"is_error"`
	MayHaveRun bool          `json:"may_have_run"`
}

// Kind is the form of a question.
type Kind string

// The kinds of question.
const (
	Form         Kind = "form"
	URL          Kind = "url"
	Confirmation Kind = "confirmation" // a token to send back as an argument
	Sampling     Kind = "sampling"
	Roots        Kind = "roots"
	Unknown      Kind = "unknown" // a method that mcpdig cannot answer
)

// A Question is something the server wants from the person, in any era.
type Question struct {
	// Key names the question within its call. One asked during a 2025 call has none.
	Key     string `json:"key,omitempty"`
	Kind    Kind   `json:"kind"`
	Message string `json:"message,omitempty"`
	// Schema describes the fields of a Form.
	Schema rawjson.Value `json:"schema,omitempty"`
	URL    string        `json:"url,omitempty"`
	// Params is the whole request of a Sampling question.
	Params rawjson.Value `json:"params,omitempty"`

	// The rest describes a Confirmation.
	Operation string        `json:"operation,omitempty"`
	Safety    rawjson.Value `json:"safety,omitempty"`
	Arguments rawjson.Value `json:"arguments,omitempty"`
	ExpiresAt string        `json:"expires_at,omitempty"`
	// Token goes back as the argument TokenArgument.
	Token         rawjson.Value `json:"-"`
	TokenArgument string        `json:"-"`
}
