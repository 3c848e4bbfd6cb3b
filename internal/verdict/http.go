package verdict

import (
	"cmp"
	"fmt"
	"html"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/wwwauth"
)

const turnedAway = "the server itself turned the call away"

// httpError judges an answer by its status, with what an envelope in body adds.
func (j *judge) httpError(body object) {
	response := j.last.Response
	challenge := Challenge(response.Header)
	m := statusMeaning(response.Status)

	e, enveloped := j.recognise(body, true)
	if enveloped = enveloped && !e.shape.OK; enveloped {
		j.noteEnvelope(e)
		j.v.UpstreamStatus = 0 // the envelope is the server's own, and wraps no API
	}
	if m.Code != redirect {
		m.Code = cmp.Or(j.v.Code, clip(challenge.Error, maxCode), m.Code)
	}
	if advice, ok := lookup(commonCodes, m.Code); ok && response.Status == http.StatusForbidden {
		m.Next, m.Hint = advice.Next, advice.Hint
	}
	if challenge.Error == insufficientScope {
		m.Next = Login
	}

	explained := enveloped || j.v.RPCCode != nil
	switch {
	case j.carriesInternalError(body):
		m.Ran, m.Meaning = Maybe, rpcMeaning(mcp.InternalError).Meaning
	case response.Status == http.StatusTooManyRequests && explained,
		response.Status == http.StatusServiceUnavailable && enveloped && (m.Code == tooManyRequests || e.pinned):
		m.Ran, m.Next, m.Meaning = No, Wait, turnedAway
	}
	j.conclude(m)
	j.v.Message = cmp.Or(j.v.Message, challenge.Description, describeResponse(response))
	j.v.Hint = cmp.Or(j.httpHint(challenge), j.v.Hint)
}

func (j *judge) carriesInternalError(body object) bool {
	if j.v.RPCCode != nil {
		return *j.v.RPCCode == mcp.InternalError
	}
	return body.get("error.code").Int() == mcp.InternalError
}

func describeResponse(r exchange.Response) string {
	line := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", r.Status, http.StatusText(r.Status)))
	if location := r.Header.Get("Location"); location != "" {
		return line + " to " + clip(location, maxCommand)
	}
	if strings.HasPrefix(r.Header.Get("Content-Type"), "text/html") && r.Body != "" {
		if _, title, found := strings.Cut(r.Body, "<title>"); found {
			title, _, _ = strings.Cut(title, "<")
			return line + ", with a web page: " + excerpt(html.UnescapeString(title))
		}
	}
	if body := excerpt(r.Body); body != "" {
		return line + ": " + body
	}
	return line
}

// An AuthChallenge is what WWW-Authenticate says about a refusal.
type AuthChallenge struct {
	Error, Description, Scope string
}

// Challenge reads the WWW-Authenticate headers.
func Challenge(h http.Header) AuthChallenge {
	var c AuthChallenge
	for _, challenge := range wwwauth.Read(h) {
		c.Error = cmp.Or(c.Error, challenge.Params["error"])
		c.Description = cmp.Or(c.Description, challenge.Params["error_description"])
		c.Scope = cmp.Or(c.Scope, challenge.Params["scope"])
	}
	return c
}

func retryAfter(e exchange.Exchange) *float64 {
	return parseWait(e.Response.Header.Get("Retry-After"), answeredAt(e))
}

// answeredAt prefers the server's clock, which is the one that its dates follow.
func answeredAt(e exchange.Exchange) time.Time {
	if date, err := http.ParseTime(e.Response.Header.Get("Date")); err == nil {
		return date
	}
	return e.Timing.Start
}

// parseWait reads a Retry-After value: seconds, or a date.
func parseWait(value string, now time.Time) *float64 {
	if value = strings.TrimSpace(value); value == "" {
		return nil
	}
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds >= 0 && seconds <= math.MaxInt32 {
		return &seconds
	}
	if date, err := http.ParseTime(value); err == nil && !now.IsZero() {
		return new(max(0, math.Ceil(date.Sub(now).Seconds())))
	}
	return nil
}
