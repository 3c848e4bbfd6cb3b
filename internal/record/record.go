// Package record describes one call as it is kept in history and passed around
// in bundles. Its JSON form is stored by users, so it may only grow.
package record

import (
	"crypto/rand"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"mcpdig/internal/exchange"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/verdict"
)

// Origin says who made a call.
type Origin string

// Only a record that mcpdig made or proxied on this machine may say where a replay goes.
const (
	Called   Origin = "call"
	Proxied  Origin = "proxy"
	Imported Origin = "import"
)

// A Record is one call with all its rounds. It holds no secret.
type Record struct {
	ID     string    `json:"id"`
	Time   time.Time `json:"time,omitzero"`
	Origin Origin    `json:"origin"`
	// Source names the file that an imported record came from.
	Source string `json:"source,omitempty"`
	// Server is SERVER as it was typed, or what an imported file calls it.
	Server string `json:"server,omitempty"`
	// Method and Name say what was asked for: the tool, the prompt or the URI.
	Method   string   `json:"method,omitempty"`
	Name     string   `json:"name,omitempty"`
	Token    Token    `json:"token,omitzero"`
	Settings Settings `json:"settings,omitzero"`

	Exchanges []exchange.Exchange `json:"exchanges"`
	// Verdict is as it was given then, less the payload, which Exchanges hold.
	Verdict verdict.Verdict `json:"verdict"`
	Because string          `json:"because,omitempty"`
}

// A Token is what an audit log knows a credential by.
type Token struct {
	// Kind is OAuthToken or GivenToken, or "" if there was none or nobody knows.
	Kind    string `json:"kind,omitempty"`
	JTI     string `json:"jti,omitempty"`
	Subject string `json:"sub,omitempty"`
}

// The kinds of token: from mcpdig's own sign-in, or passed by the user.
const (
	OAuthToken = "oauth"
	GivenToken = "given"
)

// TokenOf describes a token by its claims, which may be absent.
func TokenOf(kind string, claims rawjson.Value) Token {
	return Token{Kind: kind, JTI: claims.Get("jti").String(), Subject: claims.Get("sub").String()}
}

// Settings are what a replay needs beside the request to make the same call.
type Settings struct {
	// Address is the URL or the command that Server stood for.
	Address string `json:"address,omitempty"`
	// Dir is the working folder, for a stdio server.
	Dir string `json:"dir,omitempty"`
	// Header holds the headers of -H that are no secret.
	Header       http.Header `json:"header,omitempty"`
	TokenEnv     string      `json:"token_env,omitempty"`
	Config       string      `json:"config,omitempty"`
	Protocol     string      `json:"protocol,omitempty"`
	Transport    string      `json:"transport,omitempty"`
	Envelope     string      `json:"envelope,omitempty"`
	Capabilities []string    `json:"capabilities,omitempty"`
	// Raw is set when the body went out byte for byte.
	Raw bool `json:"raw,omitempty"`
}

// NewID returns an id for a record that has just begun.
func NewID() string { return "call-" + strings.ToLower(rand.Text()[:12]) }

// With returns r holding a call's exchanges and its verdict, made fit to store:
// secret-named values are hidden in the replies too, and long bodies are cut.
// The exchanges must have been through call's redaction.
func (r Record) With(exchanges []exchange.Exchange, v verdict.Verdict) Record {
	r.Exchanges = make([]exchange.Exchange, len(exchanges))
	for i, ex := range exchanges {
		r.Exchanges[i] = storable(ex)
	}
	if first, ok := r.First(); ok {
		r.Method, r.Name = first.Request.Method, first.Request.Name
	}
	if r.Time.IsZero() && len(exchanges) > 0 {
		r.Time = exchanges[0].Timing.Start
	}
	r.Verdict, r.Because = summary(v), v.Because
	return r
}

// First returns the first time that the call itself went out, or was about to.
func (r Record) First() (exchange.Exchange, bool) {
	i := slices.IndexFunc(r.Exchanges, func(ex exchange.Exchange) bool { return !ex.Setup })
	if i < 0 {
		return exchange.Exchange{}, false
	}
	return r.Exchanges[i], true
}

// Judged returns the stored verdict with its payload, unless that was cut or removed.
func (r Record) Judged() verdict.Verdict {
	v := r.Verdict
	v.Because = r.Because
	if v.Task != nil {
		v.Task = &verdict.Task{ID: v.IDs[verdict.TaskID], Tool: v.Task.Tool, Status: v.Task.Status}
	}
	if n := len(r.Exchanges); n > 0 && r.Exchanges[n-1].Response.CutFrom == 0 {
		read := verdict.Judge(r.Exchanges, verdict.Options{Tasks: verdict.TaskOptions{Known: v.Task}})
		v.Task = read.Task
		v.Data, v.Result, v.Error, v.Payload, v.Attachments = read.Data, read.Result, read.Error, read.Payload, read.Attachments
	}
	return v
}

// IDs returns every id by which the record can be found.
func (r Record) IDs() []string {
	ids := slices.AppendSeq([]string{r.ID, r.Verdict.RequestID, r.Verdict.UpstreamRequestID}, maps.Values(r.Verdict.IDs))
	for _, ex := range r.Exchanges {
		ids = append(ids, traceID(ex.Request.Header.Get("Traceparent")), traceID(ex.Response.Header.Get("Traceparent")),
			traceID(ex.Response.Header.Get("Traceresponse")), traceID(rawjson.Value(ex.Request.Body).Get("params._meta.traceparent").Str))
		if len(r.Exchanges) > 1 && ex.Response.CutFrom == 0 { // an earlier round may name an upstream request of its own
			ids = append(ids, verdict.Judge([]exchange.Exchange{ex}, verdict.Options{}).UpstreamRequestID)
		}
	}
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id string) bool { return id == "" })
}

// traceID takes the trace's id out of a W3C trace context.
func traceID(traceparent string) string {
	if parts := strings.SplitN(traceparent, "-", 3); len(parts) == 3 && len(parts[1]) == 32 {
		return parts[1]
	}
	return ""
}

// Arguments returns those of a tool or a prompt as they first went out, or "".
func (r Record) Arguments() rawjson.Value {
	if first, _ := r.First(); rawjson.Valid(first.Request.Body) {
		return rawjson.Value(rawjson.Value(first.Request.Body).Get("params.arguments").Raw)
	}
	return ""
}
