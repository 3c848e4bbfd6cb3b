package e2e

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"mcpdig/internal/mcp"
)

const readOnlyTool = `{"name":"t","inputSchema":{"properties":{"n":{"type":"integer"}}},"annotations":{"readOnlyHint":true}}`

func TestBenchCountsOutcomesByVerdict(t *testing.T) {
	t.Parallel()
	var calls atomic.Int64
	s := newScripted(t, mcp.Modern).lists(readOnlyTool).on(mcp.CallTool, func(x *turn) {
		n := calls.Add(1)
		x.setHeader("X-Request-Id", fmt.Sprint("req-", n))
		switch {
		case n%4 == 0:
			x.text(`{"status":"api_error","operationId":"pay","httpStatus":402}`)
		case n%10 == 1:
			x.respond(502, "")
		default:
			x.text("done")
		}
	})
	u := newUser(t)
	r := u.run("bench", s.http(), "t", "n=3", "-n", "200", "-c", "8", "--retry", "2", "--json").exits(4).
		has("calls", "200", "ok", "130", "failed", "70", "error_rate", "0.35", "outcomes.#.count", "[130,50,20]",
			"outcomes.1.upstream_status", "402", "outcomes.2.ran", "maybe")
	if got := s.gotTimes(mcp.CallTool, 200)[0].get("params.arguments").Raw; got != `{"n":3}` {
		t.Errorf("the arguments are %s", got)
	}
	s.gotTimes(mcp.ListTools, 2) // for the mark and for the types, and never for a call
	var counted int64
	for _, count := range r.get("histogram.#.count").Array() {
		counted += count.Int()
	}
	if counted != 200 {
		t.Errorf("the histogram holds %d calls", counted)
	}
	u.run("show", r.get("outcomes.1.request_id").Str, "--json").has("code", "api_error", "call.name", "t")
	u.run("history", "--json").has("#", "3")
}

func TestBenchThresholds(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	missing := []string{"bench", "demo", "get_email", "id=em_404", "-n", "5"}
	u.run("bench", "demo", "echo", "message=hi", "--expect", "calls=100", "--expect", "latency_ms.p99 exists").exits(0).shows("p99", "100.0%")
	u.run(missing...).exits(3).shows("not_found")
	u.run(append(missing, "--expect", "calls=5")...).exits(1).shows("failed = 0")
	u.run(append(missing, "--expect", "error_rate <= 1")...).exits(0)
	u.run(append(missing, "--expect", "latency.p99 < 5")...).exits(2).shows("latency_ms")
	down := newScripted(t, mcp.Modern).lists(readOnlyTool).on(mcp.CallTool, replyHTTP(503, ""))
	u.run("bench", down.http(), "t", "-n", "5", "--expect", "failed=0").exits(6)
	for _, flags := range []string{"-n 0", "-c 0", "-c 5000", "--rate NaN", "--rate -1", "-d 0", "--dry-run"} {
		u.run(append([]string{"bench", "demo", "echo"}, strings.Fields(flags)...)...).exits(2)
	}
}

func TestBenchNeedsConsentToWrite(t *testing.T) {
	t.Parallel()
	s, u := newScripted(t, mcp.Legacy), newUser(t)
	args := []string{"bench", s.http(), "t", "-n", "3"}
	u.run(append(args, "--yes")...).exits(2).shows("--force")
	u.onTerminal(args...).answer("[y/N]", "").wait().exits(2)
	s.gotTimes(mcp.CallTool, 0)
	u.onTerminal(args...).answer("[y/N]", "y").wait().exits(0)
	u.run(append(args, "--force")...).exits(0)
	s.gotTimes(mcp.CallTool, 6)
	u.onTerminal("bench", "demo", "delete_email", "id=em_1", "--force", "-n", "3").wait().exits(7).hides("[y/N]")
}

func TestBenchSumsUpWhenInterrupted(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern).lists(readOnlyTool).on(mcp.CallTool, replyText("done"), (*turn).hang)
	newUser(t).onTerminal("bench", s.http(), "t", "-d", "1h").expect("1 call").press("\x03").wait().exits(6).shows("✓ ok", "Latency", "interrupted")
}
