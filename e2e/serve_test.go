package e2e

import (
	"strings"
	"testing"

	"mcpdig/internal/mcp"
)

// playBack serves all of the user's history.
func (u *user) playBack() (string, func() result) {
	u.t.Helper()
	u.write("calls.json", u.run(append([]string{"export"}, recordedIDs(u)...)...).exits(0).stdout)
	return u.listening("serve", "calls.json")
}

func TestServeGivesTheRecordedVerdict(t *testing.T) {
	t.Parallel()
	for name, reply := range map[string]act{
		"ok":           replyText("done"),
		"envelope":     replyText(`{"error":{"code":"not_found","message":"no such mail"}}`),
		"protocol":     replyError(400, `{"code":-32602,"message":"bad n"}`),
		"wrong id":     replyHTTP(200, `{"jsonrpc":"2.0","id":999,"result":{"content":[]}}`),
		"rate limit":   replyHTTP(429, `{"error":{"code":"rate_limited","message":"slow down"}}`, "Retry-After", "30", "Cf-Ray", "ray-1"),
		"gateway":      replyHTTP(502, "<html>Bad gateway</html>", "Content-Type", "text/html"),
		"forbidden":    replyHTTP(403, "", "WWW-Authenticate", `Bearer error="insufficient_scope", scope="mail:send"`),
		"cut":          (*turn).cut,
		"silent":       (*turn).hang,
		"after a sign": func(x *turn) { x.progress(1); x.fail(200, `{"code":-32602,"message":"late"}`) },
	} {
		for _, revision := range []string{mcp.Modern, mcp.Legacy} {
			t.Run(name+" "+revision, func(t *testing.T) {
				t.Parallel()
				s := newScripted(t, revision).on(mcp.CallTool, func(x *turn) { x.setHeader("X-Request-Id", "req-1"); reply(x) })
				u := newUser(t)
				flags := []string{"--json"}
				if name == "silent" {
					flags = append(flags, "--timeout", "2s")
				}
				recorded := u.run(append([]string{"call", s.http(), "t", "n:=3", "password=open-sesame-1234"}, flags...)...)
				url, stop := u.playBack()
				played := newUser(t).run(append([]string{"call", url, "t", "n=3", "password=other"}, flags...)...).exits(recorded.exit)
				for _, field := range []string{"class", "code", "ran", "next", "http_status", "retry_after_s", "ids.x-request-id", "ids.cf-ray", "protocol", "data"} {
					played.has(field, recorded.get(field).String())
				}
				stop().shows("tools/call t").hides("other arguments")
			})
		}
	}
}

func TestServePlaysRepeatsInOrder(t *testing.T) {
	t.Parallel()
	server := newScripted(t, mcp.Modern).on(mcp.CallTool, replyText("first"), replyText("other"), replyText("second")).http()
	u := newUser(t)
	for _, item := range []string{"k=a", "k=b", "k=a"} {
		u.run("call", server, "t", item).exits(0)
	}
	url, stop := u.playBack()
	for _, step := range [][2]string{{"k=b", "other"}, {"k=a", "first"}, {"k=a", "second"}, {"k=a", "second"}, {"k=c", "second"}} {
		u.run("call", url, "t", step[0]).prints(step[1] + "\n")
	}
	u.run("call", url, "t", "k=b", "--protocol", "2025-06-18").prints("other\n")
	u.run("call", url, "missing", "--json").exits(5).has("ran", "no").shows("the recording holds no tools/call")
	u.run("raw", url, "{", "--json").has("code", "parse_error")
	stop().shows("recorded with other arguments", "not recorded")
}

func TestServePlaysQuestions(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{mcp.Modern, mcp.Legacy} {
		u := newUser(t)
		recorded := u.run("call", "stdio:sdk-server", "ask_name", "--answer", "team=billing", "--protocol", revision).exits(0)
		url, _ := u.playBack()
		u.run("replay", "last", "--server", url, "--answer", "team=billing", "--json").has("replay.same", "true")
		u.run("call", url, "ask_name").exits(7)
		u.run("call", url, "ask_name", "--answer", "team=billing").prints(recorded.stdout)
		u.run("call", "stdio:mcpdig serve calls.json --stdio", "ask_name", "--answer", "team=billing").prints(recorded.stdout)
	}
}

func TestServeNeverLeadsToTheRealHost(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern)
	server := s.http()
	s.on(mcp.CallTool, replyHTTP(401, "", "Location", server, "Set-Cookie", "a=b",
		"WWW-Authenticate", `Bearer resource_metadata="`+server+`", error="invalid_token"`))
	u := newUser(t)
	u.run("call", server, "t", "-H", "Authorization: Bearer expired").exits(6)
	url, _ := u.playBack()
	reply := postOddCall(t, url)
	wantSame(t, "the challenge", reply.header.Get("WWW-Authenticate"), `Bearer error="invalid_token"`)
	wantSame(t, "the location", reply.header.Get("Location"), "https://recorded.invalid/")
	wantSame(t, "the cookie", reply.header.Get("Set-Cookie"), "")
	wantSame(t, "a foreign Origin", postOddCall(t, url, "Origin", "https://example.org").status, 403)
	wantSame(t, "a foreign Host", postOddCall(t, url, "Host", "example.org").status, 403)
}

func TestServePlaysARefusedHandshake(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := newScripted(t, mcp.Modern).on(mcp.Discover, replyHTTP(429, "", "Retry-After", "9")).http()
	u.run("call", server, "t").exits(6)
	url, _ := u.playBack()
	u.run("call", url, "t", "--json").has("code", "http_429", "ran", "no", "retry_after_s", "9")
}

func TestServeRefusesWhatItCannotPlay(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("call", newScripted(t, mcp.Modern).on(mcp.CallTool, replyText(strings.Repeat("x", 2<<20))).http(), "t").exits(0)
	url, _ := u.playBack()
	u.run("call", url, "t").exits(5).shows("recorded only in part")
	u.write("notes.txt", "no calls here")
	u.run("serve", "notes.txt").exits(2).shows("notes.txt")
	u.run("serve", "--listen", "8080").exits(2).shows("127.0.0.1:8080")
}

func TestServeWithNoRecordingIsTheDemo(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for _, server := range []string{u.serve("serve"), "stdio:mcpdig serve --stdio"} {
		u.run("call", server, "echo", "message=hello").exits(0).shows("hello")
	}
}
