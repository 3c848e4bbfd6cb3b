package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"mcpdig/internal/mcp"
)

// RFC 9110, section 11.6.1.
func TestEveryLegalChallengeIsRead(t *testing.T) {
	const rest = `error="invalid_token", resource_metadata="/named"`
	eachCase(t, map[string][]string{
		"empty value":         {`Bearer realm="", ` + rest},
		"token68":             {`Negotiate YII7, Bearer ` + rest},
		"token68, own header": {`Negotiate YII7`, `Bearer ` + rest},
		"space around =":      {`Bearer realm="mcp", error = "invalid_token", resource_metadata = "/named"`},
		"empty element":       {`Bearer realm="mcp",, ` + rest},
		"final backslash":     {`Basic realm="CORP\\", Bearer ` + rest},
	}, func(t *testing.T, challenges []string) {
		s, i := newScripted(t, mcp.Modern), &issuer{}
		i.url = strings.TrimSuffix(s.listen(i), "/mcp")
		server := s.listen(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.Path == "/named":
				fmt.Fprintf(w, `{"resource":"http://%s/mcp","authorization_servers":[%q]}`, r.Host, i.url)
			case i.accepts(r.Header):
				s.ServeHTTP(w, r)
			default:
				w.Header()["Www-Authenticate"] = challenges
				w.WriteHeader(http.StatusUnauthorized)
			}
		}))
		callT(t, server).exits(6).has("code", "invalid_token")
		callT(t, server, "--login", "--grant", "device").exits(0)
	})
}

// RFC 8628, section 3.5.
func TestADeviceSignInOutlastsAnOutage(t *testing.T) {
	eachCase(t, map[string]act{"timeout": (*turn).hang, "cut": (*turn).cut, "503": replyHTTP(503, ""), "429": replyHTTP(429, "")}, func(t *testing.T, outage act) {
		s, i := newScripted(t, mcp.Modern), &issuer{}
		var polls atomic.Int32
		i.url = strings.TrimSuffix(s.listen(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/token" && polls.Add(1) == 1 {
				outage(httpTurn(w, r))
			} else {
				i.ServeHTTP(w, r)
			}
		})), "/mcp")
		newUser(t).run("login", s.listen(i.protect(s)), "--grant", "device", "--timeout", "3s").exits(0)
	})
}

// 2025-11-25, Cancellation.
func TestWhatMayNotBeCancelledIsNot(t *testing.T) {
	t.Parallel()
	handshake := newScripted(t, mcp.Legacy).on(mcp.Initialize, (*turn).hang)
	newUser(t).run("rpc", handshake.http(), mcp.Initialize, "--timeout", "1s").exits(6)
	handshake.gotTimes(mcp.Cancelled, 0)

	task := taskingLegacy(t, "required").on(mcp.CallTool, (*turn).hang)
	callT(t, task.http(), "--timeout", "2s").exits(6).has("ran", "maybe")
	task.gotTimes(mcp.CallTool, 1)[0].says(t, "params.task", "{}")
	task.gotTimes(mcp.Cancelled, 0)
}

// askedDuringCall returns the reply that a 2025 server gets to a request of its own.
func askedDuringCall(t *testing.T, method, params string, flags ...string) *turn {
	s := newScripted(t, mcp.Legacy).on(mcp.CallTool, func(x *turn) {
		x.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":"q","method":%q,"params":%s}`, method, params))
		x.server.await(clientReply)
		x.text("done")
	})
	callT(t, s.http(), flags...)
	return s.gotTimes(clientReply, 1)[0]
}

// 2025-11-25, Elicitation and Sampling.
func TestAQuestionOfAnUndeclaredKindIsRefused(t *testing.T) {
	type question struct{ declared, method, params, code string }
	const page = `{"mode":"url","message":"Pay.","url":"https://example.org/","elicitationId":"e"}`
	eachCase(t, map[string]question{
		"url":          {"elicitation.form", mcp.Elicit, page, "-32602"},
		"form":         {"elicitation.url", mcp.Elicit, `{"message":"Sure?"}`, "-32602"},
		"unknown mode": {"elicitation", mcp.Elicit, `{"mode":"voice","message":"Sure?"}`, "-32602"},
		"tools":        {"sampling", mcp.Sample, `{"messages":[],"maxTokens":1,"tools":[]}`, "-32602"},
		"declared url": {"elicitation.url", mcp.Elicit, page, ""},
	}, func(t *testing.T, q question) {
		askedDuringCall(t, q.method, q.params, "--yes", "--capabilities", q.declared).says(t, "error.code", q.code)
	})
}

// 2025-11-25, Transports.
func TestAPingDuringTheHandshakeIsAnsweredInTheSession(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Legacy).on(mcp.Initialize, func(x *turn) {
		x.setHeader(mcp.HeaderSession, "s-1")
		x.send(`{"jsonrpc":"2.0","id":"p","method":"ping"}`)
		x.server.await(clientReply)
		usually(x)
	})
	callT(t, s.http()).exits(0)
	s.gotTimes(clientReply, 1)[0].carries(t, mcp.HeaderSession, "s-1")
}

// 2025-11-25, Tasks.
func TestAnAnswerNamesTheTaskThatAsked(t *testing.T) {
	eachCase(t, map[string]string{"accept": "--yes", "cancel": "--no-input"}, func(t *testing.T, flag string) {
		params := fmt.Sprintf(`{"message":"Sure?","_meta":{%q:{"taskId":"t-1"}}}`, mcp.MetaRelatedTask)
		askedDuringCall(t, mcp.Elicit, params, flag).says(t, "result._meta."+gjson.Escape(mcp.MetaRelatedTask)+".taskId", "t-1")
	})
}

// resumedBy returns a 2025 server that answers a call with stream, and each GET for the rest with the next act.
func resumedBy(t *testing.T, stream string, resumes ...act) *scripted {
	var served atomic.Int32
	return newScripted(t, mcp.Legacy).on(mcp.CallTool, func(x *turn) { x.write(stream) }).on(http.MethodGet, func(x *turn) {
		if x.header.Get("Last-Event-ID") == "" {
			usually(x)
			return
		}
		resumes[min(int(served.Add(1)), len(resumes))-1](x)
	})
}

func finishCall(x *turn) { x.send(x.server.await(mcp.CallTool).reply("result", textResult("done"))) }

// HTML, Server-sent events.
func TestResumingFollowsTheEventStreamStandard(t *testing.T) {
	const primed = "id: 1\nretry: 10\ndata:\n\n"
	eachCase(t, map[string]func(*testing.T){
		"a broken attempt is not the last": func(t *testing.T) {
			broken := func(x *turn) { // after a first byte, since net/http would repeat the GET before one
				x.w.WriteHeader(http.StatusEarlyHints)
				x.cut()
			}
			callT(t, resumedBy(t, primed, broken, finishCall).http()).exits(0)
		},
		"a refusal is the last": func(t *testing.T) {
			callT(t, resumedBy(t, primed, replyHTTP(204, ""), finishCall).http()).has("code", "connection_lost")
		},
		"an empty id ends the resuming": func(t *testing.T) {
			callT(t, resumedBy(t, primed+"id:\ndata:\n\n", finishCall).http()).has("code", "connection_lost")
		},
		"an event that was cut short counts when it comes again": func(t *testing.T) {
			const question = "id: 2\ndata: " + confirmQuestion + "\n"
			s := resumedBy(t, primed+question, func(x *turn) {
				x.pause(200 * time.Millisecond) // for an answer to the first to be on its way
				x.write(question + "\n")
				x.server.await(clientReply)
				finishCall(x)
			})
			callT(t, s.http(), "--yes").exits(0)
			s.gotTimes(clientReply, 1)
		},
		"an empty id is forgotten on the GET stream": func(t *testing.T) {
			events := func(text string) act { return func(x *turn) { x.write(text) } }
			third := make(chan string, 1)
			s := newScripted(t, mcp.Legacy).on(http.MethodGet, events(primed), events("id:\n\n"), func(x *turn) {
				third <- x.header.Get("Last-Event-ID")
				x.hang()
			}).on(mcp.CallTool, func(x *turn) { x.text("after " + <-third) })
			callT(t, s.http()).has("data", "after ")
		},
	}, func(t *testing.T, test func(*testing.T)) { test(t) })
}

// 2026-07-28, Caching.
func TestEachPageAgesFromItsOwnArrival(t *testing.T) {
	t.Parallel()
	s, u := newModern(t, typedResult(`"ttlMs":1000,"tools":[{"name":"t"}],"nextCursor":"2"`), func(x *turn) {
		x.pause(time.Second)
		listingOf(600_000, `{}`)(x)
	}, listingOf(0, `{}`)), newUser(t)
	url := s.http()
	u.run("tools", url).exits(0)
	u.run("call", url, "t", "n=3").exits(0)
	s.gotTimes(mcp.ListTools, 3)
}

// 2026-07-28, Caching.
func TestAListingIsNotKeptForAnotherIdentity(t *testing.T) {
	type identity struct {
		flags  []string
		change func(u *user, server string)
	}
	eachCase(t, map[string]identity{
		"a login at another URL of the resource": {nil, func(u *user, server string) { u.run("login", server, "--grant", "device").exits(0) }},
		"another assertion in the same variable": {
			[]string{"--grant", "jwt-bearer", "--assertion-env", "WHO"}, func(u *user, _ string) { u.env = append(u.env, "WHO=the-second-assertion") },
		},
	}, func(t *testing.T, who identity) {
		s := newModern(t, usually)
		u, _, server := signedInTo(t, s)
		u.env = append(u.env, "WHO=the-first-assertion")
		sends := func(kind, want string) {
			s.on(mcp.ListTools, listingOf(600_000, kind)).on(mcp.CallTool, func(x *turn) {
				x.result(`{"resultType":"complete",` + textResult("<" + x.get("params.arguments.n").Raw + ">")[1:])
			})
			u.run(append([]string{"call", server + "?view=all", "t", "n=3"}, who.flags...)...).prints("<" + want + ">\n")
		}
		sends(`{"type":"integer"}`, `3`)
		sends(`{"type":"string"}`, `3`) // remembered
		who.change(u, server)
		sends(`{"type":"string"}`, `"3"`)
	})
}

// 2026-07-28, Caching.
func TestAShellListsAnewAfterASignIn(t *testing.T) {
	t.Parallel()
	s := newModern(t, usually)
	u, i, server := signedInTo(t, s)
	done := typedResult(`"content":[]`)
	s.on(mcp.ListTools, listingOf(600_000, `{"type":"integer"}`), listingOf(600_000, `{"type":"string"}`)).on(mcp.CallTool, func(x *turn) {
		i.revoke(false)
		done(x)
	}, done)
	u.stdin = "call t n=3\ncall t\ncall t n=3\n"
	u.run("shell", server).exits(0)
	if got := s.gotTimes(mcp.CallTool, 3)[2].get("params.arguments.n").Raw; got != `"3"` {
		t.Errorf("the last call sent %s, typed by the list from before the sign-in", got)
	}
}

// Transports, stdio.
func TestAnIndentedCallIsReplayedAsOneLine(t *testing.T) {
	t.Parallel()
	const call = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{" +
		"\"name\":\"t\",\"_meta\":{\"trace\":{\n}},\"arguments\":{\r\n\"to\": {\n\"a\": \"b\\nc\"\n}}}}"
	s, u := newScripted(t, mcp.Modern), newUser(t)
	u.write("call.har", fmt.Sprintf(`{"log":{"entries":[{"startedDateTime":"2026-01-01T00:00:00Z",
		"request":{"method":"POST","url":"https://example.org/mcp","postData":{"text":%q}},"response":{"status":200,"content":{"text":%q}}}]}}`,
		call, `{"jsonrpc":"2.0","id":1,"result":`+textResult("done")+`}`))
	u.run("import", "call.har").exits(0)
	u.run("replay", "last", "--server", s.stdio(), "--force", "--timeout", "10s").exits(0)
	s.gotTimes(mcp.CallTool, 1)[0].says(t, "params.arguments.to.a", "b\nc")
}
