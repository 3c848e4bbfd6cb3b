package e2e

import (
	"fmt"
	"strings"
	"testing"

	"mcpdig/internal/mcp"
)

// A resending is how a call is answered, and how often it may then go out.
type resending struct {
	acts  []act
	flags []string
	calls int
	want  []string
}

func (r resending) check(t *testing.T) {
	s := newScripted(t, mcp.Modern).on(mcp.CallTool, r.acts...)
	callT(t, s.http(), r.flags...).has(r.want...)
	ids := map[string]bool{}
	for _, call := range s.gotTimes(mcp.CallTool, r.calls) {
		ids[call.get("id").Raw] = true
	}
	if len(ids) != r.calls {
		t.Errorf("%d calls shared %d ids", r.calls, len(ids))
	}
}

var (
	rateLimited    = replyHTTP(429, `{"error":{"code":"rate_limited","message":"slow down"}}`, "Retry-After", "0")
	headerMismatch = replyError(400, `{"code":-32020,"message":"headers differ"}`)
)

func afterProgress(then act) act {
	return func(x *turn) {
		x.progress(1)
		then(x)
	}
}

// The call follows the listing on a kept connection, which is when net/http would resend.
func TestWhatMayHaveRunIsNeverSentAgain(t *testing.T) {
	once := func(first act, code string, flags ...string) resending {
		return resending{[]act{first, usually}, append(flags, "--retry", "3"), 1, []string{"code", code, "ran", "maybe", "next", "check"}}
	}
	eachCase(t, map[string]resending{
		"cut":                   once((*turn).cut, "connection_lost"),
		"cut, idempotency key":  once((*turn).cut, "connection_lost", "-H", "Idempotency-Key: 1", "-H", "X-Idempotency-Key: 1"),
		"cut in the stream":     once(afterProgress((*turn).cut), "connection_lost"),
		"bare 429":              once(replyHTTP(429, "", "Retry-After", "0"), "http_429"),
		"503":                   once(replyHTTP(503, "", "Retry-After", "0"), "http_503"),
		"303":                   once(replyHTTP(303, "", "Location", "/mcp"), "redirect"),
		"-32020 after progress": once(afterProgress(headerMismatch), "header_mismatch"),
		"-32022 after progress": once(afterProgress(refuseRevision(`"2026-07-28"`)), "unsupported_protocol_version"),
	}, func(t *testing.T, r resending) { r.check(t) })
}

func TestWhatDidNotRunIsMendedWithinLimits(t *testing.T) {
	ok, notRun := []string{"class", "ok"}, []string{"ran", "no"}
	sameRevision, moved := refuseRevision(`"2026-07-28"`), replyHTTP(307, "", "Location", "/mcp")
	eachCase(t, map[string]resending{
		"-32020":             {[]act{headerMismatch, usually}, nil, 2, ok},
		"-32020 twice":       {[]act{headerMismatch}, nil, 2, notRun},
		"-32022":             {[]act{sameRevision, usually}, nil, 2, ok},
		"-32022 twice":       {[]act{sameRevision}, nil, 2, notRun},
		"-32022, pinned":     {[]act{refuseRevision(`"2025-11-25"`)}, []string{"--protocol", mcp.Modern}, 1, notRun},
		"no --retry":         {[]act{rateLimited, usually}, nil, 1, []string{"next", "wait"}},
		"--retry":            {[]act{rateLimited, rateLimited, usually}, []string{"--retry", "2"}, 3, ok},
		"--retry, used up":   {[]act{rateLimited}, []string{"--retry", "2"}, 3, notRun},
		"302":                {[]act{replyHTTP(302, "", "Location", "/mcp")}, nil, 1, []string{"code", "redirect"}},
		"307 without end":    {[]act{moved}, nil, 6, []string{"code", "redirect", "ran", "no"}},
		"307 under --agent":  {[]act{moved, usually}, []string{"--agent"}, 1, []string{"code", "redirect"}},
		"state, ten at most": {[]act{replyResult(`{"resultType":"input_required","requestState":"s"}`)}, nil, 10, []string{"class", "input_required"}},
	}, func(t *testing.T, r resending) { r.check(t) })
}

func TestHeadersAreReadAnewAfterAMismatch(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern).on(mcp.CallTool, headerMismatch, usually).on(mcp.ListTools, usually,
		replyResult(`{"tools":[{"name":"t","inputSchema":{"type":"object","properties":{"a":{"type":"string","x-mcp-header":"A"}}}}]}`))
	callT(t, s.http(), "a=b").exits(0)
	s.gotTimes(mcp.CallTool, 2)[1].carries(t, "Mcp-Param-A", "b")
}

func TestCallMovesToTheRevisionThatTheServerNames(t *testing.T) {
	eachCase(t, map[string]string{"http": "http", "stdio": "stdio"}, func(t *testing.T, transport string) {
		s := newScripted(t, mcp.Legacy).on(mcp.Discover, replyResult(`{"supportedVersions":["2026-07-28"]}`)).
			on(mcp.CallTool, refuseRevision(`"2025-11-25"`), usually)
		callT(t, s.over(transport)).exits(0).has("protocol", mcp.Legacy)
		if again := s.gotTimes(mcp.CallTool, 2)[1]; strings.Contains(again.body, mcp.Modern) {
			t.Errorf("the second call is still in the old revision: %s", again.body)
		}
	})
}

func TestRedirectsStayWithinTheOrigin(t *testing.T) {
	type redirect struct {
		status int
		method string
	}
	eachCase(t, map[string]redirect{"307 to the probe": {307, mcp.Discover}, "308 to the call": {308, mcp.CallTool}}, func(t *testing.T, r redirect) {
		s := newScripted(t, mcp.Modern).on(r.method, replyHTTP(r.status, "", "Location", "/v2/"), usually)
		callT(t, s.http(), "-H", "X-Team: mail").exits(0).has("warnings.0.code", "redirected")
		again := s.gotTimes(r.method, 2)[1]
		if again.carries(t, "X-Team", "mail"); again.url != "/v2/" {
			t.Errorf("it went to %s, want /v2/", again.url)
		}

		other := newScripted(t, mcp.Modern)
		s = newScripted(t, mcp.Modern).on(r.method, replyHTTP(r.status, "", "Location", other.http()))
		callT(t, s.http()).exits(6).has("code", "redirect", "ran", "no", "http_status", fmt.Sprint(r.status))
		other.gotTimes("", 0)
	})
}
