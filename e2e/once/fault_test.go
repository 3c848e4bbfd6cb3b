package once

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// A target is a sort of request.
type target string

const (
	setup   target = "probe, handshake or listing"
	calls   target = "call"
	polls   target = "request about a task"
	answers target = "answer to a question"
	tokens  target = "token request"
)

func targetOf(message string) target {
	switch method := gjson.Get(message, "method").Str; {
	case method == "tools/call":
		return calls
	case strings.HasPrefix(method, "tasks/"):
		return polls
	case method == "":
		return answers
	}
	return setup
}

type fault struct {
	Kind kind
	// After lets the server handle the request first.
	After bool
	// N is the byte of a cut, or chooses among the variants of a kind.
	N int
}

type kind string

const (
	none         kind = "none"
	cutRequest   kind = "cut in the request"
	cutReply     kind = "cut in the reply"
	hangUp       kind = "hang-up"
	reset        kind = "TCP reset"
	stall        kind = "stall"
	closeIdle    kind = "kept connection closed"
	goAway       kind = "GOAWAY"
	resetStream  kind = "RST_STREAM"
	refuseStream kind = "REFUSED_STREAM"
	gateway      kind = "gateway failure"
	refusal      kind = "HTTP refusal"
	rateLimit    kind = "rate limit"
	redirect     kind = "307 or 308"
	expiry       kind = "token expired"
	stepUp       kind = "scope lacking"
	rpcRefusal   kind = "JSON-RPC refusal"
	rpcFailure   kind = "JSON-RPC failure"
	kill         kind = "server killed"
	interrupt    kind = "Ctrl-C"
)

// timed reports whether a kind may come after the work as well as before it.
// The others say that nothing ran, which an honest gateway says only before.
func (k kind) timed() bool {
	switch k {
	case hangUp, reset, stall, goAway, resetStream, refuseStream, gateway, rpcFailure, kill, interrupt:
		return true
	}
	return false
}

func (f fault) late() bool { return f.After && f.Kind.timed() }

func (f fault) String() string {
	switch {
	case !f.Kind.timed():
		return string(f.Kind)
	case f.After:
		return string(f.Kind) + ", after the work"
	}
	return string(f.Kind) + ", before the work"
}

func variant[T any](f fault, choices ...T) T { return choices[f.N%len(choices)] }

// mendable lists the faults after which a call may rightly go out again.
func mendable(s schedule) []kind {
	all := []kind{none}
	if s.Server.modern() || s.Earlier != nil {
		all = append(all, rpcRefusal)
	}
	if s.Server.Transport != stdio {
		all = append(all, rateLimit, redirect, redirect, closeIdle)
	}
	if s.SignIn {
		all = append(all, expiry, expiry, expiry, stepUp)
	}
	return all
}

func kinds(s schedule) []kind {
	all := []kind{none, cutRequest, cutReply, cutReply, hangUp, stall, rpcRefusal, rpcFailure, interrupt}
	if s.Binary {
		all = append(all, interrupt, interrupt, interrupt, interrupt)
	}
	if s.Server.Transport == stdio {
		return append(all, kill, kill, kill, kill)
	}
	if s.Network.HTTP2 {
		all = append(all, goAway, goAway, resetStream, resetStream, refuseStream, refuseStream)
	}
	return append(all, hangUp, reset, gateway, gateway, gateway, gateway, refusal, rateLimit)
}

// A page is an HTTP answer that is no reply.
type page struct {
	status int
	body   string
}

// page returns what a gateway answers in the server's place.
func (f fault) page() page {
	switch f.Kind {
	case rateLimit:
		return variant(f, page{429, `{"error":{"code":"rate_limited","message":"slow down"}}`},
			page{503, `{"error":{"code":"too_many_requests","message":"full"}}`})
	case redirect:
		return variant(f, page{status: 307}, page{status: 308})
	case refusal:
		return variant(f, page{400, "bad request"}, page{403, "denied"}, page{404, "no such session"}, page{413, "too large"}, page{status: 302})
	}
	return variant(f, gatewayPages...)
}

// gatewayPages may come whether or not the server had the request.
var gatewayPages = []page{
	{500, "oops"}, {502, "<html><title>Bad gateway</title></html>"}, {503, ""}, {504, ""},
	{503, `{"error":{"code":"unavailable","message":"no healthy upstream"}}`}, {429, "Too Many Requests"},
	{408, ""}, {499, ""}, {303, ""}, {200, "<html>maintenance</html>"}, {202, ""},
	{400, failure("null", -32603, "the upstream failed")}, {502, failure("null", -32600, "bad answer from upstream")},
}

// detail names the variant of a late fault that a verdict could mistake for a refusal.
func (f fault) detail() string {
	if f.Kind == gateway && f.After {
		return fmt.Sprintf("after the work: HTTP %d %.45s", f.page().status, f.page().body)
	}
	return f.String()
}

// write invites the client to come again, whether or not it may.
func (p page) write(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Retry-After", "0")
	if p.status/100 == 3 {
		w.Header().Set("Location", r.URL.Path+"?moved")
	}
	w.WriteHeader(p.status)
	_, _ = w.Write([]byte(p.body))
}

// rpcError returns the error with which the server itself answers.
func (f fault) rpcError(x *turn) string {
	switch {
	case f.Kind == rpcRefusal && x.modern():
		return variant(f, failure(x.id(), -32020, "headers differ"), unsupported(x.id()))
	case f.Kind == rpcRefusal:
		return failure(x.id(), variant(f, -32600, -32601, -32602), "not now")
	case f.After && f.N%2 == 0 && x.executions.Load() > 0 && x.reportProgress():
		x.seen.Store(hitLateRefusal, true) // only the progress shows that this is none
		return failure(x.id(), -32602, "unknown account")
	}
	return failure(x.id(), variant(f, -32603, -32000, 1), "the ledger is away")
}
