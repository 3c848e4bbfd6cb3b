package e2e

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpdig/internal/mcp"
)

// eachCase runs test on every case, in parallel.
func eachCase[Case any](t *testing.T, cases map[string]Case, test func(*testing.T, Case)) {
	t.Parallel()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

// A wiring is a revision on a transport.
type wiring struct{ revision, transport string }

var (
	sessionWirings = map[string]wiring{"2025 http": {mcp.Legacy, "http"}, "2025 stdio": {mcp.Legacy, "stdio"}, "2024 sse": {"2024-11-05", "sse"}}
	allWirings     = map[string]wiring{
		"2026 http": {mcp.Modern, "http"}, "2026 stdio": {mcp.Modern, "stdio"},
		"2025 http": {mcp.Legacy, "http"}, "2025 stdio": {mcp.Legacy, "stdio"}, "2024 sse": {"2024-11-05", "sse"},
	}
)

// callT calls the scripted server's tool, for its verdict.
func callT(t *testing.T, server string, more ...string) result {
	t.Helper()
	return newUser(t).run(append([]string{"call", server, "t", "--json"}, more...)...)
}

// carries checks pairs of a header's name and its value.
func (x *turn) carries(t *testing.T, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := x.header.Get(pair[0]); got != pair[1] {
			t.Errorf("%s has %s %q, want %q", x.method, pair[0], got, pair[1])
		}
	}
}

// says checks pairs of a path in the request and its value.
func (x *turn) says(t *testing.T, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got := x.get(pair[0]).String(); got != pair[1] {
			t.Errorf("%s is %q, want %q, in %s", pair[0], got, pair[1], x.body)
		}
	}
}

func refuseRevision(supported string) act {
	return replyError(400, `{"code":-32022,"message":"unsupported","data":{"supported":[`+supported+`]}}`)
}

const confirmQuestion = `{"jsonrpc":"2.0","id":"q1","method":"elicitation/create","params":{"message":"Sure?",` +
	`"requestedSchema":{"type":"object","properties":{"sure":{"type":"boolean"}},"required":["sure"]}}}`

func TestRevisionAndTransportAreDetected(t *testing.T) {
	eachCase(t, allWirings, func(t *testing.T, w wiring) {
		s := newScripted(t, w.revision)
		callT(t, s.over(w.transport)).exits(0).has("data", "done", "protocol", w.revision)
		s.gotTimes(mcp.CallTool, 1)
		s.gotTimes(mcp.Cancelled, 0)
	})
}

func TestProbeAnswersThatMeanAnOlderServer(t *testing.T) {
	eachCase(t, map[string]act{
		"null id":           replyHTTP(400, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"no session"}}`),
		"error at 200":      replyError(200, `{"code":-32601,"message":"what?"}`),
		"empty result":      replyResult(`{}`),
		"accepted":          replyHTTP(202, ""),
		"web page":          replyHTTP(404, "<html>", "Content-Type", "text/html"),
		"crash":             replyHTTP(500, "oops"),
		"cut":               (*turn).cut,
		"refusal with list": refuseRevision(`"2025-06-18"`),
		"list":              replyResult(`{"supportedVersions":["2099-01-01","2025-06-18"]}`),
	}, func(t *testing.T, probe act) {
		s := newScripted(t, "2025-06-18").on(mcp.Discover, probe)
		callT(t, s.http()).exits(0).has("protocol", "2025-06-18")
		s.gotTimes(mcp.CallTool, 1)[0].carries(t, mcp.HeaderRevision, "2025-06-18", mcp.HeaderSession, "s-1")
	})
}

func TestProbeAnswersThatEndTheCall(t *testing.T) {
	type ending struct {
		probe act
		code  string
	}
	eachCase(t, map[string]ending{
		"401":            {replyHTTP(401, ""), "http_401"},
		"403":            {replyHTTP(403, ""), "http_403"},
		"429":            {replyHTTP(429, ""), "http_429"},
		"foreign list":   {replyResult(`{"supportedVersions":["2099-01-01"]}`), "unsupported_protocol_version"},
		"foreign -32022": {refuseRevision(`"2099-01-01"`), "unsupported_protocol_version"},
	}, func(t *testing.T, e ending) {
		s := newScripted(t, mcp.Legacy).on(mcp.Discover, e.probe)
		callT(t, s.http()).has("code", e.code, "ran", "no")
		s.gotTimes(mcp.Initialize, 0)
		s.gotTimes(mcp.CallTool, 0)
	})
}

func TestPinnedRevisionIsNotProbed(t *testing.T) {
	eachCase(t, allWirings, func(t *testing.T, w wiring) {
		s := newScripted(t, w.revision)
		callT(t, s.over(w.transport), "--protocol", w.revision).exits(0)
		s.gotTimes(mcp.Discover, 0)
	})
}

func TestSessionInTheWrongRevisionIsClosedUnused(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Legacy)
	callT(t, s.http(), "--protocol", "2025-03-26").has("code", "unsupported_protocol_version", "ran", "no")
	s.gotTimes(mcp.CallTool, 0)
	s.gotTimes(http.MethodDelete, 1)[0].carries(t, mcp.HeaderSession, "s-1")
}

func TestSessionIsClosedAfterAFailure(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Legacy).on(mcp.CallTool, replyHTTP(500, "")).on(http.MethodDelete, (*turn).hang)
	callT(t, s.http()).exits(6)
	s.await(http.MethodDelete).carries(t, mcp.HeaderSession, "s-1", mcp.HeaderRevision, mcp.Legacy)
}

func TestExpiredSession(t *testing.T) {
	t.Parallel()
	expired := replyError(404, `{"code":-32001,"message":"Session not found"}`)
	s := newScripted(t, mcp.Legacy).on(mcp.ListTools, expired, usually).on(mcp.CallTool, expired)
	callT(t, s.http()).exits(5).has("ran", "no")
	s.gotTimes(mcp.CallTool, 1)[0].carries(t, mcp.HeaderSession, "s-2")
	s.gotTimes(mcp.Initialize, 2)[1].carries(t, mcp.HeaderSession, "")
}

func TestQuestionDuringASessionsRequest(t *testing.T) {
	eachCase(t, sessionWirings, func(t *testing.T, w wiring) {
		s := newScripted(t, w.revision).on("mail/purge", func(x *turn) {
			x.send(confirmQuestion)
			x.result(x.server.await(clientReply).get("result").Raw)
		})
		newUser(t).run("rpc", s.over(w.transport), "mail/purge", "--yes", "--json").exits(0).has("data.content.sure", "true")
	})
}

func TestQuestionThatTheServerDoesNotWaitFor(t *testing.T) {
	eachCase(t, sessionWirings, func(t *testing.T, w wiring) {
		s := newScripted(t, w.revision).on(mcp.CallTool, func(x *turn) {
			x.send(confirmQuestion)
			x.text("nobody answered")
		}).on(clientReply, (*turn).hang)
		callT(t, s.over(w.transport), "--timeout", "1h").exits(7).has("ran", "maybe")
	})
}

func TestQuestionOnTheGETStream(t *testing.T) {
	ask := func(x *turn) {
		x.write(": open\n\n")
		x.server.await(mcp.CallTool)
		x.send(confirmQuestion)
		x.hang()
	}
	eachCase(t, map[string][]act{
		"first":    {ask},
		"reopened": {func(x *turn) { x.write("id: 7\nretry: 10\ndata:\n\n") }, ask},
	}, func(t *testing.T, streams []act) {
		s := newScripted(t, mcp.Legacy).on(http.MethodGet, streams...).
			on(mcp.CallTool, func(x *turn) { x.text(x.server.await(clientReply).get("result.action").Str) })
		callT(t, s.http(), "--yes").exits(0).has("data", "accept")
		for _, again := range s.gotTimes(http.MethodGet, len(streams))[1:] {
			again.carries(t, "Last-Event-ID", "7", mcp.HeaderSession, "s-1")
		}
	})
}

func TestGETStreamWithNoHeadersDoesNotHoldTheCall(t *testing.T) {
	t.Parallel()
	callT(t, newScripted(t, mcp.Legacy).on(http.MethodGet, (*turn).hang).http()).exits(0)
}

func TestBrokenStreamIsResumedOnlyIn2025(t *testing.T) {
	type era struct{ revision, code string }
	eachCase(t, map[string]era{"2025": {mcp.Legacy, ""}, "2026": {mcp.Modern, "connection_lost"}}, func(t *testing.T, e era) {
		s := newScripted(t, e.revision)
		s.on(mcp.CallTool, func(x *turn) { x.write("id: e1\nretry: 10\ndata:\n\n"); x.cut() })
		s.on(http.MethodGet, func(x *turn) {
			switch x.header.Get("Last-Event-ID") {
			case "e1":
				x.write("id: e2\ndata:\n\n")
			case "e2":
				x.send(s.await(mcp.CallTool).reply("result", textResult("done")))
			default:
				usually(x)
			}
		})
		callT(t, s.http()).has("code", e.code)
		s.gotTimes(mcp.CallTool, 1)
	})
}

func TestEventStreamOddities(t *testing.T) {
	type oddity struct{ stream, code, warning string }
	eachCase(t, map[string]oddity{
		"byte-order mark":    {stream: "\ufeffdata: REPLY\n\n"},
		"CR alone":           {stream: "event: message\rdata:REPLY\r\r"},
		"noise first":        {stream: ": hi\n\nevent: ping\ndata: {}\n\ndata: [DONE]\n\ndata:\n\ndata: REPLY\n\n"},
		"batch":              {stream: "data: [\ndata: REPLY]\n\n"},
		"another's reply":    {stream: `data: {"jsonrpc":"2.0","id":99,"result":{}}` + "\n\ndata: REPLY\n\n"},
		"no blank line":      {stream: "data: REPLY", warning: "sse_unterminated"},
		"half a reply":       {stream: `data: {"jsonrpc":"2.0","id":3,"result":{"content":[`, code: "connection_lost"},
		"only another reply": {stream: `data: {"jsonrpc":"2.0","id":99,"result":{}}` + "\n\n", code: "invalid_reply"},
	}, func(t *testing.T, o oddity) {
		s := newScripted(t, mcp.Modern).on(mcp.CallTool, func(x *turn) {
			x.write(strings.ReplaceAll(o.stream, "REPLY", x.reply("result", textResult("done"))))
		})
		callT(t, s.http()).has("code", o.code, "warnings.0.code", o.warning)
	})
}

func TestEventStreamIsKnownWhateverItsParameters(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern).on(mcp.CallTool, func(x *turn) {
		x.setHeader("Content-Type", "Text/Event-Stream ; charset=utf8; charset=utf-8")
		x.respond(http.StatusOK, "data: "+x.reply("result", textResult("done"))+"\n\n")
	})
	callT(t, s.http()).exits(0)
}

func TestOldSSEEndpointOnAnotherOriginGetsNothing(t *testing.T) {
	t.Parallel()
	other := newScripted(t, mcp.Legacy)
	endpoint := other.http()
	s := newScripted(t, mcp.Legacy).on(http.MethodGet, func(x *turn) { x.write("event: endpoint\ndata: " + endpoint + "\n\n") })
	callT(t, s.http(), "--transport", "sse").exits(6).has("ran", "no").shows("another origin")
	other.gotTimes("", 0)
}

func TestPaging(t *testing.T) {
	type listing struct {
		cursor func(page int) string
		flags  []string
		pages  int
		want   []string
	}
	endless := func(page int) string { return fmt.Sprintf(`"c%d"`, page) }
	eachCase(t, map[string]listing{
		"empty, then null": {func(page int) string { return []string{`""`, "null"}[page-1] }, nil, 2, []string{"data.#", "2"}},
		"loop":             {func(page int) string { return endless(page % 2) }, nil, 3, []string{"data.#", "3", "warnings.0.code", "cursor_loop"}},
		"endless":          {endless, nil, 1000, []string{"code", "too_large"}},
		"too large in sum": {endless, []string{"--max-size", "2500"}, 3, []string{"code", "too_large"}},
	}, func(t *testing.T, l listing) {
		s := newScripted(t, mcp.Modern).on(mcp.ListPrompts, func(x *turn) {
			page := len(x.server.got(mcp.ListPrompts))
			x.result(fmt.Sprintf(`{"prompts":[{"name":"p%d","title":"%900s"}],"nextCursor":%s}`, page, "", l.cursor(page)))
		})
		newUser(t).run(append([]string{"prompts", s.http(), "--json"}, l.flags...)...).has(l.want...)
		if got := s.gotTimes(mcp.ListPrompts, l.pages)[1].get("params.cursor").Raw; got != l.cursor(1) {
			t.Errorf("the second page was asked for with %s, want %s", got, l.cursor(1))
		}
	})
}

func TestMirroredHeaders(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern).lists(`{"name":"t","inputSchema":{"type":"object","properties":{
		"region":{"type":"string","x-mcp-header":"Region"},"note":{"type":"string","x-mcp-header":"Note"},
		"n":{"type":"integer","x-mcp-header":"N"},"unset":{"type":"string","x-mcp-header":"Unset"}}}}`)
	callT(t, s.http(), "region=eu", "note=a\r\nb", "n=42").exits(0)
	s.gotTimes(mcp.CallTool, 1)[0].carries(t, mcp.HeaderMethod, mcp.CallTool, mcp.HeaderName, "t", mcp.HeaderRevision, mcp.Modern,
		"Mcp-Param-Region", "eu", "Mcp-Param-Note", "=?base64?YQ0KYg==?=", "Mcp-Param-N", "42", "Mcp-Param-Unset", "")
}

func TestToolWithAnInvalidHeaderAnnotation(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern).lists(`{"name":"good","inputSchema":{"type":"object"}},
		{"name":"t","inputSchema":{"type":"object","properties":{"a":{"type":"string","x-mcp-header":"no spaces"}}}}`)
	u, url := newUser(t), s.http()
	u.run("tools", url, "--json").exits(0).has("data.#.name", `["good"]`, "warnings.0.code", "invalid_tool")
	u.run("call", url, "t", "a=1").exits(2).shows("x-mcp-header")
	s.gotTimes(mcp.CallTool, 0)
	u.run("rpc", url, mcp.CallTool, "name=t").exits(0)
	s.gotTimes(mcp.CallTool, 1)
}

func TestRemoteRefIsNeverFetched(t *testing.T) {
	t.Parallel()
	other := newScripted(t, mcp.Modern)
	schema := fmt.Sprintf(`{"type":"object","properties":{"a":{"$ref":%q}}}`, other.http())
	s := newScripted(t, mcp.Modern).lists(`{"name":"t","inputSchema":`+schema+`,"outputSchema":`+schema+`}`).
		on(mcp.CallTool, replyResult(`{"content":[],"structuredContent":{"a":1}}`))
	url := s.http()
	callT(t, url, "a=1").exits(0)
	newUser(t).run("tools", url, "t").exits(0)
	other.gotTimes("", 0)
}

// shortTimeout is long enough for a handshake on a busy machine.
const shortTimeout = 2 * time.Second

// Waiting is all that these calls do, so they run at once, whatever -parallel says.
func TestTimeLimits(t *testing.T) {
	t.Parallel()
	repeat := func(step func(*turn)) act {
		return func(x *turn) {
			for x.pause(20 * time.Millisecond) {
				step(x)
			}
		}
	}
	timedOut := func(why string) []string { return []string{"code", "timeout", "ran", "maybe", "message", why} }
	silent := timedOut("the server was silent for 2s")
	var checks []func()
	start := func(w wiring, call act, flag string, want ...string) *scripted {
		s := newScripted(t, w.revision).on(mcp.CallTool, call)
		p := newUser(t).start("call", s.over(w.transport), "t", "--json", flag, shortTimeout.String())
		checks = append(checks, func() { p.wait().has(want...) })
		return s
	}
	for _, w := range allWirings {
		s := start(w, (*turn).hang, "--timeout", silent...)
		checks = append(checks, func() { s.wasCancelled(w) })
		start(w, func(x *turn) {
			for i := 0; i < 30 && x.pause(shortTimeout/20); i++ {
				x.progress(i)
			}
			x.text("done")
		}, "--timeout", "data", "done")
	}
	overHTTP, overStdio := allWirings["2026 http"], allWirings["2026 stdio"]
	start(overHTTP, repeat(func(x *turn) { x.progress(1) }), "--max-time", timedOut("no whole answer came within 2s")...)
	start(overHTTP, repeat(func(x *turn) { x.write(": keep-alive\n\n") }), "--timeout", silent...)
	start(overHTTP, repeat(func(x *turn) { x.write(" ") }), "--timeout", silent...)
	start(overHTTP, repeat(func(x *turn) {
		_, _ = x.w.Write([]byte(" "))
		_ = http.NewResponseController(x.w).Flush()
	}), "--timeout", silent...)
	start(overStdio, repeat(func(x *turn) { x.write("ing\nstill wait") }), "--timeout", silent...)
	start(overHTTP, func(x *turn) {
		x.write("data: " + x.reply("result", textResult("done")) + "\n")
		x.hang()
	}, "--timeout", "data", "done", "warnings.0.code", "sse_unterminated")
	start(overHTTP, func(x *turn) {
		x.send(`{"jsonrpc":"2.0","id":99,"result":{}}`)
		x.hang()
	}, "--timeout", "code", "invalid_reply", "ran", "maybe")
	for _, check := range checks {
		check()
	}
}

func (s *scripted) wasCancelled(w wiring) {
	s.t.Helper()
	call := s.gotTimes(mcp.CallTool, 1)[0]
	if w == allWirings["2026 http"] { // closing the stream is the cancellation
		s.gotTimes(mcp.Cancelled, 0)
		return
	}
	s.await(mcp.Cancelled).says(s.t, "params.requestId", call.get("id").Raw)
}

func TestInterruptCancelsTheCall(t *testing.T) {
	eachCase(t, allWirings, func(t *testing.T, w wiring) {
		s := newScripted(t, w.revision).on(mcp.CallTool, (*turn).hang)
		p := newUser(t).start("call", s.over(w.transport), "t", "--json")
		s.await(mcp.CallTool)
		must(t, p.Process.Signal(os.Interrupt))
		p.wait().exits(6).has("code", "interrupted", "ran", "maybe")
		s.wasCancelled(w)
	})
}

func TestMaxSize(t *testing.T) {
	eachCase(t, allWirings, func(t *testing.T, w wiring) {
		s := newScripted(t, w.revision).on(mcp.CallTool, replyText(strings.Repeat("x", 100_000)))
		callT(t, s.over(w.transport), "--max-size", "50kB").exits(6).has("code", "too_large", "ran", "maybe")
	})
}

func TestDeclaredLengthIsNotTrustedWithMemory(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern).on(mcp.CallTool, replyHTTP(200, "{", "Content-Length", "900000000000000"))
	callT(t, s.http(), "--max-size", "1PB").exits(6).has("code", "connection_lost")
}

func TestOldSSEStreamThatEndsOnAWholeReply(t *testing.T) {
	t.Parallel()
	s := newScripted(t, "2024-11-05").on(mcp.CallTool, func(x *turn) {
		x.write("data: " + x.reply("result", textResult("done")))
		x.write(endOfStream)
	})
	callT(t, s.oldSSE()).exits(0).has("data", "done", "warnings.0.code", "sse_unterminated")
}

func TestJSONLabelledAsAStreamIsStillRead(t *testing.T) {
	t.Parallel()
	refusal := replyHTTP(http.StatusUnauthorized, `{"error":"invalid_token"}`, "Content-Type", "text/event-stream")
	server := newScripted(t, "2026-07-28").on("tools/call", refusal)
	newUser(t).run("call", server.http(), "t", "--json").exits(6).has("code", "invalid_token")
}

func TestAHandshakeOfTheUsersOwnIsClosedToo(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("rpc", "demo", "initialize", "protocolVersion=2025-11-25", "capabilities:={}", "clientInfo[name]=x", "clientInfo[version]=1", "-v").
		exits(0).shows("DELETE")
}
