package check

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/call"
	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/report"
	"mcpdig/internal/secret"
	"mcpdig/internal/verdict"
)

// dropped is the failure of a message that a live server did not answer.
const dropped = "dropped"

// A reply is what came of a probe. Its secrets are hidden.
type reply struct {
	probe probe
	// Exchange is the last one.
	exchange.Exchange
	Verdict verdict.Verdict
	// message is the body if that is JSON; of a batch, its first element.
	message rawjson.Value
	// unsent means that the exchange is a new greeting, which failed.
	unsent bool
}

func newReply(p probe, outcome call.Outcome) reply {
	r := reply{probe: p, Exchange: outcome.Exchanges[len(outcome.Exchanges)-1], Verdict: outcome.Verdict}
	if body := strings.TrimSpace(r.Response.Body); rawjson.Valid(body) {
		if r.message = rawjson.Value(body); body[0] == '[' {
			r.message = rawjson.Value(r.message.Get("0").Raw)
		}
	}
	return r
}

func (r reply) status() int { return r.Response.Status }

func (r reply) result() gjson.Result { return r.message.Get("result") }

// code is that of a JSON-RPC error, or 0.
func (r reply) code() int { return int(r.message.Get("error.code").Num) }

func (r reply) failed(codes ...string) bool {
	return r.Failure != nil && slices.Contains(codes, r.Failure.Code)
}

func (r reply) turnedAway() bool {
	return r.status() == http.StatusUnauthorized || r.status() == http.StatusForbidden
}

func (r reply) signInBroke() bool { return r.Failure != nil && r.Failure.SignIn != nil }

func (r reply) boreCredential() bool { return len(credentialHeaders(r.Request.Header)) > 0 }

// credentialHeaders names the headers of h that hold a credential.
func credentialHeaders(h http.Header) (names []string) {
	for name, values := range secret.Header(h) {
		if h.Get(name) != "" && strings.Contains(values[0], secret.Hidden) {
			names = append(names, name)
		}
	}
	return names
}

// outage reports whether something in front of the server, or of the probe, got in the way.
func (r reply) outage() bool {
	passing := []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}
	unreached := r.unsent || r.Failure != nil && (!r.Sent || r.Setup && r.status() == 0)
	return unreached || slices.Contains(passing, r.status()) || r.failed(exchange.Interrupted)
}

// moot returns the finding for a reply that no rule needs to judge.
func (r reply) moot() (finding, bool) {
	switch {
	case r.outage():
		return finding{status: report.Outage}, true
	case r.turnedAway() && !r.probe.anonymous() && r.probe.header["Origin"] == nil:
		return skip(fmt.Sprintf("turned away with HTTP %d", r.status())), true
	case r.failed(exchange.ConnectionLost) && r.probe.size > 0: // the usual way to stop an upload
		return finding{}, true
	case r.Failure != nil && !r.failed(exchange.NoCommonRevision) && r.status() < http.StatusBadRequest:
		return doubt("%s", r), true
	}
	return finding{}, false
}

// String is the reply as evidence.
func (r reply) String() string {
	switch {
	case r.failed(exchange.Timeout):
		return "the server hangs: " + r.Failure.Message
	case r.failed(exchange.ServerExited):
		lastWords := r.Failure.Stderr[strings.LastIndexByte(r.Failure.Stderr, '\n')+1:]
		return strings.TrimSuffix(r.Failure.Message+": "+excerpt(lastWords), ": ")
	case r.Failure != nil && r.Response.Body == "":
		return r.Failure.Message
	}
	var said string
	switch {
	case r.code() != 0:
		said = fmt.Sprintf("error %d %q", r.code(), excerpt(r.message.Get("error.message").Str))
	case r.result().Exists():
		said = "the result " + excerpt(r.result().Raw)
	default:
		said = cmp.Or(excerpt(r.Response.Body), "no body")
	}
	// Over HTTP+SSE the status only says that the request was taken.
	if r.status() == 0 || r.status() == http.StatusAccepted && r.Request.ID != "" && r.message != "" {
		return said
	}
	return fmt.Sprintf("HTTP %d with %s", r.status(), said)
}

func excerpt(text string) string {
	const limit = 140
	cut := fmt.Sprintf("%.*s", limit, text)
	if len(cut) < len(text) {
		cut += "…"
	}
	return strings.Join(strings.Fields(cut), " ")
}

// A refusal is the answer that a probe is due. A zero field may be anything.
type refusal struct{ code, status int }

func (want refusal) String() string {
	switch {
	case want.status == 0:
		return fmt.Sprintf("error %d", want.code)
	case want.code == 0:
		return fmt.Sprintf("HTTP %d", want.status)
	}
	return fmt.Sprintf("HTTP %d with error %d", want.status, want.code)
}

// judge is a rule's judge. The status counts only where the reply travels with it.
func (want refusal) judge(s *subject, r reply) finding {
	if streamable(s) != "" {
		want.status = 0
	}
	if (want.code == 0 || r.code() == want.code) && (want.status == 0 || r.status() == want.status) {
		return finding{}
	}
	return breach("expected %s, got %s", want, r)
}

// refused reports whether the server said that the fault is the client's, in whatever way.
func (r reply) refused() bool {
	return r.status() < http.StatusInternalServerError && r.code() != mcp.InternalError && (r.code() != 0 || r.status() >= http.StatusBadRequest)
}

// judgeLeniently has only advice for a server that refuses in another way.
func (want refusal) judgeLeniently(s *subject, r reply) finding {
	f := want.judge(s, r)
	if f.status != "" && r.refused() {
		f.status = report.Advice
	}
	return f
}
