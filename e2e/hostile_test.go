package e2e

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"mcpdig/internal/mcp"
)

// survives checks that the command ended by itself, and not in a crash.
func (r result) survives() result {
	r.t.Helper()
	if r.exit < 0 || r.exit > 7 {
		r.failf("it was ended from outside")
	}
	return r.hides("panic:", "fatal error:", "goroutine ")
}

// capped runs mcpdig so that taking more than a gigabyte of memory is a crash.
func (u *user) capped(args ...string) result {
	u.t.Helper()
	p := &process{Cmd: u.command(args...), t: u.t}
	if build, _ := debug.ReadBuildInfo(); !slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) { // which reserves far more
		p.Path, p.Args = "/bin/sh", append([]string{"sh", "-c", `ulimit -d 1000000; exec "$@"`, "-"}, p.Args...)
	}
	p.Stdin, p.Stdout, p.Stderr = strings.NewReader(u.stdin), &p.stdout, &p.stderr
	must(u.t, p.Start())
	return p.wait().survives()
}

func (x *turn) left() bool {
	select {
	case <-x.gone:
		return true
	default:
		return false
	}
}

// endlessly sends text over and over, in large pieces.
func endlessly(text string) act {
	piece := strings.Repeat(text, 1+(32<<10)/len(text))
	return func(x *turn) {
		for !x.left() {
			x.write(piece)
		}
	}
}

// endlessGzip sends a small stream that unpacks without end.
func endlessGzip(w http.ResponseWriter) {
	w.Header().Set("Content-Encoding", "gzip")
	zeros := make([]byte, 1<<20)
	for packed, err := gzip.NewWriter(w), error(nil); err == nil; err = packed.Flush() {
		_, _ = packed.Write(zeros)
	}
}

func nested(open, inner, closing string, depth int) string {
	return strings.Repeat(open, depth) + inner + strings.Repeat(closing, depth)
}

func repeated(element string, n int) string { return strings.Repeat(element+",", n-1) + element }

// talkers lists a way to run each command that talks to a server.
func talkers(u *user, server string) [][]string {
	u.write("suite.yaml", "tests:\n  - {call: t, expect: {data: never}}\n")
	u.stdin = "call t\n"
	return [][]string{
		{"info", server}, {"tools", server}, {"tools", server, "t"}, {"call", server, "t"}, {"resources", server},
		{"read", server, "a://b"}, {"prompts", server}, {"prompt", server, "p"}, {"rpc", server, "tools/call"},
		{"raw", server, `{"jsonrpc":"2.0","id":1,"method":"tools/call"}`}, {"task", "wait", server, "t-1"},
		{"listen", server, "--count", "1"}, {"shell", server}, {"snapshot", server}, {"diff", server, server},
		{"check", server}, {"test", "suite.yaml", "--server", server},
	}
}

func TestHostileReplyEndsEveryCommand(t *testing.T) {
	eachCase(t, map[string]act{
		"one endless line": endlessly("x"),
		"a gzip bomb":      func(x *turn) { endlessGzip(x.w) },
		"deep nesting":     replyResult(nested("[", "", "]", 20_000)),
	}, func(t *testing.T, attack act) {
		s, u := newScripted(t, mcp.Modern), newUser(t)
		server := s.listen(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			x := httpTurn(w, r)
			x.server = s
			attack(x)
		}))
		for _, args := range talkers(u, server) {
			if r := u.capped(append(args, "--max-size", "64KiB", "--protocol", mcp.Modern)...); r.exit == 0 || r.exit == 2 {
				r.failf("the failure is not the server's")
			}
		}
		u.capped("__complete", "call", server, "").exits(0)
	})
}

func TestHostileLimits(t *testing.T) {
	type limit struct {
		transport, method string
		attack            act
		flags, code, says string
	}
	const log = `{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info","data":"%s"}}`
	pages := func(before act) act {
		return func(x *turn) {
			before(x)
			x.result(fmt.Sprintf(`{"tools":[],"nextCursor":"%d"}`, x.get("params.cursor").Int()+1))
		}
	}
	stderr := func(x *turn) {
		for !x.left() {
			x.process.do(order{Stderr: []byte(strings.Repeat("x", 32<<10))})
		}
	}
	const small, brief = "--max-size 1MiB", "--max-time 2s"
	eachCase(t, map[string]limit{
		"logs":              {"http", mcp.CallTool, endlessly("data: " + fmt.Sprintf(log, "x") + "\n\n"), small, "too_large", ""},
		"one event":         {"http", mcp.CallTool, endlessly("data\n"), small, "too_large", ""},
		"a line on stdout":  {"stdio", mcp.CallTool, endlessly("x"), small, "too_large", ""},
		"a line on 2024":    {"sse", mcp.CallTool, endlessly("x"), small, "too_large", ""},
		"stderr":            {"stdio", mcp.CallTool, stderr, brief, "timeout", ""},
		"pings with one id": {"stdio", mcp.CallTool, endlessly(`{"jsonrpc":"2.0","id":1,"method":"ping"}` + "\n"), brief, "timeout", ""},
		"headers":           {"http", mcp.CallTool, replyHTTP(200, "{}", "X-Big", strings.Repeat("x", 2<<20)), "", "connection_lost", "headers"},
		"tiny blocks":       {"http", mcp.CallTool, replyResult(`{"content":[` + repeated("{}", 100_001) + `]}`), "", "invalid_reply", "100000"},
		"pages":             {"http", mcp.ListTools, pages(func(*turn) {}), "", "too_large", "1000 pages"},
		"headers of pages":  {"http", mcp.ListTools, pages(func(x *turn) { x.setHeader("X-Big", strings.Repeat("x", 500_000)) }), small, "too_large", "larger"},
		"logs of pages":     {"http", mcp.ListTools, pages(func(x *turn) { x.send(fmt.Sprintf(log, strings.Repeat("x", 16_000))) }), small, "too_large", "larger"},
		"a drip": {"http", mcp.CallTool, func(x *turn) {
			for x.pause(shortTimeout / 50) {
				x.write("x")
			}
		}, brief, "timeout", "no whole answer"},
	}, func(t *testing.T, l limit) {
		revision := map[string]string{"http": mcp.Modern, "stdio": mcp.Legacy, "sse": "2024-11-05"}[l.transport]
		server := newScripted(t, revision).on(l.method, l.attack).over(l.transport)
		args := []string{"call", server, "t", "--json"}
		if l.method == mcp.ListTools {
			args = []string{"tools", server, "--json"}
		}
		newUser(t).capped(append(args, strings.Fields(l.flags)...)...).has("code", l.code).shows(l.says)
	})
}

func TestHostilePiecesHoldNoMoreThanTheirSize(t *testing.T) {
	t.Parallel()
	piece := strings.Repeat("x", 66_000)
	s := newScripted(t, mcp.Modern).on(mcp.ListTools, func(x *turn) {
		page, next := x.get("params.cursor").Int(), ""
		if page < 400 {
			next = fmt.Sprintf(`,"nextCursor":"%d"`, page+1)
		}
		x.result(fmt.Sprintf(`{"tools":[{"name":"t%d","description":%q,"inputSchema":{}}]%s}`, page, piece, next))
	})
	u := newUser(t)
	u.capped("tools", s.http(), "--get", "data.#").exits(0).prints("401\n")
	large := newScripted(t, mcp.Modern).on(mcp.CallTool, replyText(strings.Repeat(piece, 38)))
	u.capped("bench", large.http(), "t", "--force", "-n", "64", "-c", "32").exits(0)
}

func TestHostileSchemaOnlyWarns(t *testing.T) {
	fanOut := []string{`"d40":{}`}
	for i := range 40 {
		fanOut = append(fanOut, fmt.Sprintf(`"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i+1))
	}
	eachCase(t, map[string]string{
		"a loop":        `{"$ref":"#"}`,
		"a fan-out":     `{"$ref":"#/$defs/d0","$defs":{` + strings.Join(fanOut, ",") + `}}`,
		"a slow match":  `{"pattern":"` + strings.Repeat("(a?){1000}", 20) + `b"}`,
		"many patterns": `{"allOf":[` + repeated(`{"pattern":"(a?){1000}"}`, 30_000) + `]}`,
		"many misfits":  `{"anyOf":[` + repeated(`{"maxLength":1}`, 5000) + `]}`,
	}, func(t *testing.T, schema string) {
		server := newScripted(t, mcp.Modern).lists(`{"name":"t","inputSchema":{"properties":{"k":`+schema+`}},"outputSchema":`+schema+`}`).
			on(mcp.CallTool, replyResult(`{"content":[],"structuredContent":"`+strings.Repeat("a", 500_000)+`"}`)).http()
		u := newUser(t)
		u.capped("call", server, "t", "k=1", "--get", "warnings.0.message").exits(0).shows("the schema cannot be used")
		u.capped("tools", server, "t").exits(0)
		u.capped("diff", server, server).exits(0)
	})
}

func TestHostileBulkTakesNoMoreThanItsShare(t *testing.T) {
	t.Parallel()
	deep := nested("[", repeated("{}", 300_000), "]", 900)
	s := newScripted(t, mcp.Modern).lists(`{"name":"t","inputSchema":{"default":`+deep+`},"outputSchema":{"items":{"type":"object"}}}`).
		on(mcp.CallTool, replyText(deep), replyError(200, `{"code":1,"message":"m","data":`+deep+`}`), func(x *turn) {
			x.send("[" + repeated("0", 4<<20) + "]")
			x.result(`{"content":[],"structuredContent":[` + repeated(`{"a":1}`, 1<<20) + `]}`)
		})
	u, server := newUser(t), s.http()
	shown := u.onTerminal("call", server, "t").wait().exits(0).stderr
	u.capped("call", server, "t").exits(5)
	for _, output := range []string{shown, u.capped("export", "last").stdout, u.capped("export", "last", "--format", "markdown").stdout} {
		if len(output) > 10*len(deep) {
			t.Errorf("%d bytes became %d", len(deep), len(output))
		}
	}
	u.capped("call", server, "t", "--get", "data.#").prints(strconv.Itoa(1<<20) + "\n")
	u.capped("snapshot", server).shows("nest too deeply")
}

func TestHostileSignInEndpoints(t *testing.T) {
	eachCase(t, map[string]string{
		"metadata": "/.well-known/", "registration": "/register", "device": "/device", "token": "/token",
	}, func(t *testing.T, path string) {
		for name, attack := range map[string]func(http.ResponseWriter){
			"bomb":    endlessGzip,
			"nesting": func(w http.ResponseWriter) { _, _ = io.WriteString(w, nested(`{"a":`, "1", "}", 100_000)) },
			"trap": func(w http.ResponseWriter) {
				http.Error(w, `{"error":`+trapJSON+`,"error_description":`+trapJSON+`}`, http.StatusBadRequest)
			},
		} {
			s, i := newScripted(t, mcp.Modern), &issuer{}
			i.url = strings.TrimSuffix(s.listen(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if strings.HasPrefix(r.URL.Path, path) {
					attack(w)
				} else {
					i.ServeHTTP(w, r)
				}
			})), "/mcp")
			r := newUser(t).capped("login", s.listen(i.protect(s)), "--grant", "device", "-v").exits(6).inert()
			if name == "bomb" {
				r.shows("1 MiB")
			}
		}
	})
}

func TestHostileGzipBombEndsAProxiedCall(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	server := newScripted(t, mcp.Modern).on(mcp.CallTool, func(x *turn) { endlessGzip(x.w) }).http()
	u.stdin = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t"}}` + "\n"
	u.capped("proxy", server, "--max-size", "1MiB").shows(`"error"`)
}

func TestHostileBulkDoesNotOutlastOneSIGTERM(t *testing.T) {
	t.Parallel()
	cmd := newUser(t).command("call", newScripted(t, mcp.Modern).on(mcp.CallTool, replyText(strings.Repeat("x", 1<<20))).http(), "t")
	unread, stdout, err := os.Pipe()
	must(t, err)
	defer unread.Close()
	cmd.Stdout = stdout
	must(t, cmd.Start())
	must(t, stdout.Close())
	_, err = unread.Read(make([]byte, 1))
	must(t, err)
	must(t, cmd.Process.Signal(syscall.SIGTERM))
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() <= 0 {
		t.Errorf("with its output cut short, it ended with %s", cmd.ProcessState)
	}
}

func TestHostileSchemasAreComparedWithinABudget(t *testing.T) {
	t.Parallel()
	var properties, patterns []string
	for i := range 2000 {
		properties, patterns = append(properties, fmt.Sprintf(`"p%d":{"type":"§"}`, i)), append(patterns, fmt.Sprintf(`"(x?){999}%d":{}`, i))
	}
	tool := `{"name":"t","inputSchema":{"properties":{` + strings.Join(properties, ",") + `},"patternProperties":{` + strings.Join(patterns, ",") + `}}}`
	server := func(kind string) string {
		return newScripted(t, mcp.Modern).lists(strings.ReplaceAll(tool, "§", kind)).http()
	}
	newUser(t).capped("diff", server("string"), server("integer")).exits(1)
}

func TestHostileTaskThatNeverEnds(t *testing.T) {
	t.Parallel()
	s := tasking(t, replyTask("working"))
	newUser(t).capped("call", s.http(), "t", "--json", "--max-time", "2s").has("code", "timeout", "ran", "maybe")
	if polls := len(s.got(mcp.GetTask)); polls > 41 {
		t.Errorf("the server was polled %d times in 2s", polls)
	}
}

func TestHostileDaemonDoesNotHoldTheCommand(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("setsid"); err != nil {
		t.Skip("no setsid")
	}
	u, s := newUser(t), newScripted(t, mcp.Modern)
	// The daemon keeps the server's stdout and stderr open until the test closes its address.
	u.write("server.sh", fmt.Sprintf("setsid scripted-server %s child &\nexec %s", s.listenTCP().Addr(), strings.TrimPrefix(s.stdio(), "stdio:")))
	u.run("call", "stdio:sh server.sh", "t").exits(0).prints("done\n")
}
