package verdict_test

import (
	"strings"
	"testing"

	"mcpdig/internal/exchange"
	"mcpdig/internal/verdict"
)

func TestAgent(t *testing.T) {
	long := func(n int) string { return strings.Repeat("é", n) }
	doubt := verdict.Agent{Text: "It may have run. Check before you try again.", IsError: true, MayHaveRun: true}
	const image = `{"type":"image","data":"AAAA"}`
	for i, c := range []struct {
		reply   exchange.Exchange
		api     bool
		want    verdict.Agent
		warning string
	}{
		{result(`{"content":[` + block("a") + `,` + image + `],"structuredContent":{"n":1}}`), false, verdict.Agent{Text: "a\n[image left out]", Data: `{"n":1}`}, ""},
		{result(`{"content":[` + image + `],"structuredContent":[1]}`), false, verdict.Agent{Text: "[image left out]"}, "media_only"},
		{text(long(200_000)), false, verdict.Agent{Text: long(200_000)}, ""},
		{text(long(200_001)), false, verdict.Agent{Text: long(200_000)}, "text_cut"},
		{flagged(long(2001)), false, verdict.Agent{Text: long(2000), IsError: true}, "error_cut"},
		{flagged("at f (/a.js:1:2)"), false, verdict.Agent{Text: "at f (/a.js:1:2)", IsError: true}, "stack_trace"},
		{flagged("failed at 10:30:00"), false, verdict.Agent{Text: "failed at 10:30:00", IsError: true}, ""},
		{text(coded("x")), false, verdict.Agent{Text: coded("x")}, "unflagged_error"},
		{fault(200, -32603, "m"), false, verdict.Agent{Text: "m", IsError: true}, ""},
		{answer(429, coded("rate_limited")), false, doubt, ""},
		{failure(exchange.Timeout, true), false, doubt, "too_slow"},
		{failure(exchange.DNS, false), false, verdict.Agent{Text: "failed", IsError: true}, ""},
		{answer(200, "[1]", "Content-Type", "application/json; charset=utf-8"), true, verdict.Agent{Data: "[1]"}, ""},
		{answer(200, "[1]", "Content-Type", "text/plain"), true, verdict.Agent{Text: "[1]"}, "json_as_text"},
		{answer(200, long(60_001)), true, verdict.Agent{Text: long(60_000)}, "text_cut"},
		{answer(404, long(1001)), true, verdict.Agent{Text: "The API answered 404. " + long(1000), IsError: true}, "error_cut"},
		{answer(408, ""), true, doubt, ""},
		{answer(200, long(600_000)), true, doubt, ""},
	} {
		v := verdict.Judge(call{c.reply}, options{Agent: true, API: c.api})
		if *v.Agent != c.want || v.Get("warnings.0.code").Str != c.warning {
			t.Errorf("case %d: got %.200s with %v", i, v.Get("agent").Raw, v.Warnings)
		}
	}
}
