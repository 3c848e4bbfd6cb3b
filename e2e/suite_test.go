package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpdig/fixtures"
	"mcpdig/internal/mcp"
)

// suite writes s.yaml and runs it.
func (u *user) suite(source string, flags ...string) result {
	u.t.Helper()
	u.write("s.yaml", source)
	return u.run(append([]string{"test", "s.yaml"}, flags...)...)
}

func (u *user) shapes() string {
	u.t.Helper()
	content, err := os.ReadFile(filepath.Join(u.dir, "s.snap.json"))
	must(u.t, err)
	return string(content)
}

const caseStatuses = "suites.0.cases.#.status"

func TestSuiteOfEveryDemoShape(t *testing.T) {
	t.Parallel()
	examples, err := filepath.Abs("../examples")
	must(t, err)
	u := newUser(t, "SECRET="+fixtures.ClientSecret)
	url := u.serve("demo", "--listen", "127.0.0.1:0", "--auth")
	u.run("login", url, "--grant", "client-credentials", "--client-id", fixtures.ClientID, "--client-secret-env", "SECRET", "--scope", "mail:read").exits(0)
	u.env = append(u.env, "DEMO_URL="+url, "MAIL_TOKEN="+u.run("auth", "token", url).exits(0).stdout)
	r := u.run("test", filepath.Join(examples, "demo.suite.yaml"), filepath.Join(examples, "demo-auth.suite.yaml"), "--jobs", "2", "--json")
	r.exits(0).has("suites.#.protocol", `["2026-07-28","2025-11-25","2026-07-28","2025-11-25"]`, "summary.skipped", "9",
		`suites.#.cases.#(status=="failed")#|@flatten`, "[]")
}

func TestSuiteValuesKeepTheirTypesAndDigits(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Legacy).on(mcp.CallTool, replyText(`{"id":9007199254740993,"o":{"p":1.10},"s":"${id}"}`))
	source := `x-base: &base {a: 1, b: 2}
vars: {count: 1, who: nobody, greeting: "hi ${who}"}
tests:
  - call: t
    args: {<<: *base, b: 3, n: [123456789012345678901234567890, 1.10, 1e3], s: [01234, 0x1F, no, on, 2026-07-28, !!str 5], z: [~, True]}
    capture: {id: data.id, o: data.o, s: data.s}
  # a comment
  - call: t
    args: {id: "${id}", o: "${o}", s: "${s}", text: "#${id} $${id}", count: "${count}", g: "${greeting}", e: "${env:ZIP}", j: "${j}", d: "${UNSET:-x}"}
    expect: ["data.id = ${id}", {data.o.p: "${PRICE}"}, {data.id: 9007199254740992}]
`
	for _, saved := range []string{source, "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n")} {
		newUser(t, "ZIP=01234", "PRICE=1.1", "who=env").suite(saved, "--server", s.http(), "--var", "count=3", "--var", "who=you", "--var", "j:=[1.0]", "--json").
			exits(1).has(caseStatuses, `["passed","failed"]`, "suites.0.cases.1.misses.#.line", "[10]", "suites.0.cases.1.line", "8")
	}
	s.gotTimes(mcp.Initialize, 2)
	for i, call := range s.gotTimes(mcp.CallTool, 4) {
		want := []string{
			`{"b":3,"n":[123456789012345678901234567890,1.10,1e3],"s":["01234","0x1F","no","on","2026-07-28","5"],"z":[null,true],"a":1}`,
			`{"id":9007199254740993,"o":{"p":1.10},"s":"${id}","text":"#9007199254740993 ${id}","count":3,"g":"hi you","e":"01234","j":[1.0],"d":"x"}`,
		}[i%2]
		if got := call.get("params.arguments").Raw; got != want {
			t.Errorf("sent %s\nwant %s", got, want)
		}
	}
}

func TestSuiteFaultsNameTheLineAndSendNothing(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern)
	url, u := s.http(), newUser(t, "EMPTY=")
	u.write("good.yaml", "tests: [{call: t}]")
	aliases, variables := "x-0: &a0 [x, x]\n", "vars:\n  v0: xxxxxxxx\n"
	for i := range 40 {
		aliases += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		variables += fmt.Sprintf("  v%d: ${v%d}${v%[2]d}\n", i+1, i)
	}
	const step = "tests:\n  - call: t\n    "
	for source, want := range map[string]string{
		"":                                                     ":1: the suite has no tests",
		"- call: t":                                            ":1: a suite must be a map",
		"version: 2\nfuture: 1":                                ":1: the suite has version 2",
		step + "expcet: {}":                                    `:3: unknown key "expcet"`,
		step + "call: u":                                       ":3: this is not YAML",
		step + "args:\u00a0{}\n    name: n":                    ":3: a no-break space",
		step + "args: {a: 1, a: 2}":                            ":3: ",
		step + "args: {id: ${id}}":                             "a variable needs quotes",
		step + "args: *nothing":                                ":3: there is no anchor",
		step + "args: &a {a: *a}":                              ":3: there is no anchor",
		step + "args: {a: x\ty}":                               ":3: a text with a tab",
		step + "args: {a: \xe9}":                               ":3: this is not UTF-8",
		step + "args: {a: '${nowhere}'}":                       ":3: the variable nowhere is not defined",
		step + "token: ${EMPTY}":                               ":3: the variable EMPTY is not defined",
		step + "expect: data ~~ 1":                             ":3: there is no operator ~~",
		step + "expect: {klass: ok}":                           "did you mean class?",
		step + "expect: {class: fine}":                         `:3: class is never "fine"`,
		step + "expect: {data.n >=: 2}":                        "is not a path",
		step + "expect:":                                       ":3: expect takes text",
		step + "expect: data schema gone.json":                 "gone.json",
		step + "capture: {id: id}":                             ":3: there is no field id",
		step + "answer: [yes, decline]":                        ":3: an answer cannot both",
		step + "only: 2026-07-28":                              ":3: only chooses among",
		step + "envelope: nobodys":                             ":3: ",
		step + "headers: {A: \"a\\nb\"}":                       "holds a line break",
		step + "\n---\ntests: []":                              ":5: a second YAML document",
		step + "args: {a: '${id}'}\n    capture: {id: data}":   ":3: the variable id is not defined",
		step + "snapshot: true\n  - {call: t, snapshot: true}": ":4: a snapshot goes by its step's name",
		aliases:                             "with its aliases written out",
		variables:                           "with its variables filled in",
		"a: " + strings.Repeat("[", 50_000): "nests more than",
	} {
		u.write("bad.yaml", source)
		u.run("test", "good.yaml", "bad.yaml", "--server", url).exits(2).shows("bad.yaml:", want)
	}
	u.run("test", "good.yaml").exits(2).shows("good.yaml:1: the suite names no server")
	u.run("test", "good.yaml", "--server", url, "--run", "nothing").exits(2).shows("no test has a name")
	s.gotTimes("", 0)
}

const dependentSteps = `tests:
  - {name: old, call: t, capture: {id: data.id}}
  - {name: makes, call: t, expect: {data.ok: true}, capture: {id: data.id}}
  - {name: other, call: t}
  - {name: uses, call: t, args: {id: "${id}"}}
cleanup:
  - {name: removes, call: t, args: {remove: "${id}"}}
`

func TestSuiteStepsFollowTheirCaptures(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	s := newScripted(t, mcp.Modern).on(mcp.CallTool, replyText(`{"id":1}`), replyText(`{"ok":true}`))
	u.suite(dependentSteps, "--server", s.http(), "--json").exits(1).has(caseStatuses, `["passed","failed","passed","skipped","skipped"]`)
	s.gotTimes(mcp.CallTool, 3)

	s = newScripted(t, mcp.Modern).on(mcp.CallTool, replyText(`{"id":7,"ok":false}`))
	u.suite(dependentSteps, "--server", s.http(), "--run", "^uses$", "--json").exits(1).
		has("suites.0.cases.#.name", `["makes","uses","removes"]`, caseStatuses, `["failed","passed","passed"]`)
	if got := s.gotTimes(mcp.CallTool, 3)[2].get("params.arguments").Raw; got != `{"remove":7}` {
		t.Errorf("the clean-up sent %s", got)
	}
}

func TestSuiteCleansUpAfterAnInterrupt(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"http", "stdio"} {
		s := newScripted(t, mcp.Modern).on("slow", func(x *turn) { x.pause(hung) })
		u := newUser(t)
		u.write("s.yaml", "tests: [{rpc: slow, expect: {class: transport_error}}, {rpc: never}]\ncleanup: [{call: t}]")
		p := u.start("test", "s.yaml", "--server", s.over(transport), "--json")
		s.await("slow")
		must(t, p.Process.Signal(os.Interrupt))
		p.wait().exits(6).has(caseStatuses, `["outage","skipped","passed"]`)
		s.gotTimes("never", 0)
	}
}

func TestSuiteStopsWaitingForADeadServer(t *testing.T) {
	t.Parallel()
	const source = "tests: [{rpc: a}, {rpc: a}, {rpc: a}, {rpc: a}]\ncleanup: [{rpc: a}, {rpc: a}]"
	s := newScripted(t, mcp.Modern).on("a", (*turn).hang)
	u := newUser(t)
	u.suite(source, "--server", "stdio:./nothing-here", "--json").exits(6).has(caseStatuses, `["outage","skipped","skipped","skipped","outage","skipped"]`)
	u.suite(source, "--server", s.http(), "--timeout", "1s", "--json").exits(6).has(caseStatuses, `["outage","outage","skipped","skipped","outage","skipped"]`)
}

func TestSuiteStepSettingsStayWithTheirStep(t *testing.T) {
	t.Parallel()
	const own, other, password = "suite-token-0123456789", "step-token-0123456789", "hunter2"
	s := newScripted(t, mcp.Legacy).on(mcp.CallTool, func(x *turn) { x.text("got " + x.header.Get("Authorization")) })
	s.on(mcp.Initialize, func(x *turn) {
		x.result(`{"capabilities":{},"serverInfo":{"name":"s"},"protocolVersion":` + x.get("params.protocolVersion").Raw + `}`)
	})
	u := newUser(t, "A="+own, "B="+other, "PASSWORD="+password)
	r := u.suite(`token: ${A}
headers: {X-Team: red, X-Flag: file}
tests:
  - {call: t, token: "${B}", headers: {x-team: blue}, expect: {data: "not ${B}"}}
  - {call: t, token: none, headers: {X-Team: ""}}
  - {call: t, args: {password: "${PASSWORD}"}, expect: {data: "${PASSWORD}"}}
  - {call: t, capture: {echoed: data}}
  - {call: t, protocol: 2025-06-18}
  - {call: t, protocol: 2025-06-18}
`, "--server", s.http(), "-H", "X-Flag: flag", "--protocol", mcp.Legacy, "--json", "-v", "--junit", "out.xml")
	r.exits(1).hides(own, other, password).shows("it repeats a credential")
	u.run("export", r.get("suites.0.cases.0.reply.request_id").Str, r.get("suites.0.cases.2.reply.request_id").Str).exits(0).hides(own, other, password)

	sent := func(x *turn) string {
		return strings.Join([]string{x.header.Get("Authorization"), x.header.Get("X-Team"), x.header.Get("X-Flag")}, ",")
	}
	calls, handshakes := s.got(mcp.CallTool), s.got(mcp.Initialize)
	for x, want := range map[*turn]string{
		handshakes[0]: "Bearer " + own + ",red,flag", calls[0]: "Bearer " + other + ",blue,flag", calls[1]: ",,flag", calls[2]: "Bearer " + own + ",red,flag",
	} {
		if sent(x) != want {
			t.Errorf("%s went with %q, want %q", x.body, sent(x), want)
		}
	}
	if len(handshakes) != 2 || handshakes[1].get("params.protocolVersion").Str != "2025-06-18" {
		t.Errorf("the server got %q", s.methods())
	}
}

func TestSuiteSnapshots(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern).on(mcp.CallTool, replyText(`{"id":1,"tags":["a"]}`))
	const one, two = "  - {name: one, call: t, snapshot: true}\n", "  - {name: two, call: t, snapshot: data.id}\n"
	head, u := "server: "+s.http()+"\ntests:\n", newUser(t)
	u.suite(head + one + two).exits(1).shows("--update")
	u.suite(head+one+two, "--update").exits(0)
	first, err := os.ReadFile("testdata/suite/shapes-v1.json")
	if must(t, err); u.shapes() != string(first) {
		t.Errorf("the snapshots are %s", u.shapes())
	}
	s.on(mcp.CallTool, replyText(`{"tags":[],"id":2}`))
	u.suite(head + one + two).exits(0)

	s.on(mcp.CallTool, replyText(`{"id":"2","new":1}`))
	u.suite(head+one+two, "--json").exits(1).has("suites.0.cases.0.misses.#.path", `["data.id","data.new","data.tags"]`)
	u.suite(head+one+two, "--update", "--run", "one").exits(0)
	u.suite(head+one+two, "--json").exits(1).has(caseStatuses, `["passed","failed"]`)
	if u.suite(head+one, "--update").exits(0); strings.Contains(u.shapes(), "two") {
		t.Errorf("a step that is gone has its snapshot: %s", u.shapes())
	}

	const newer = `{"format":"mcpdig-shapes","version":2,"steps":[]}`
	u.write("s.snap.json", newer)
	if u.suite(head+one, "--update").exits(2).shows("version 2"); u.shapes() != newer {
		t.Error("a newer file was changed")
	}
}

func TestSuiteSnapshotsDifferByRevisionOnlyWhereNeeded(t *testing.T) {
	t.Parallel()
	const source = `server: demo
protocol: [2026-07-28, 2025-11-25]
tests:
  - {call: echo, args: {message: hi}, snapshot: result}
  - {call: get_email, args: {id: em_1}, snapshot: true}
`
	u := newUser(t)
	if u.suite(source, "--update").exits(0); strings.Count(u.shapes(), mcp.Legacy) != 1 {
		t.Errorf("the snapshots are %s", u.shapes())
	}
	u.suite(source, "--update", "--protocol", mcp.Legacy).exits(0).hides("updated")
	u.suite(source).exits(0)
}

func TestSuiteFilesRunAtOnceAndReportInOrder(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern).on("second", replyResult(`{}`))
	s.on("first", func(x *turn) { s.await("second"); x.result(`{}`) })
	u := newUser(t)
	u.write("a.yaml", "tests: [{rpc: first}]")
	u.write("b.yaml", "tests: [{rpc: second}]")
	u.run("test", "a.yaml", "b.yaml", "./a.yaml", "-j", "2", "--server", s.http(), "--json").exits(0).has("suites.#.file", `["a.yaml","b.yaml"]`)
}

func TestSuiteExportedFromACallPasses(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{mcp.Modern, mcp.Legacy} {
		u := newUser(t)
		for _, command := range []string{
			"call demo get_domain domain=example.org", "call demo get_email id=em_404", "call demo get_emial", "call demo echo message=${HOME}\t\u202e\"#",
			"call demo get_domain domain=busy.example", "call demo delete_email id=em_1 --yes", "call demo renew_domain domain=example.org --yes",
			"call demo renew_domain domain=example.org --decline", "call demo renew_domain domain=example.org --capabilities none",
			"call demo register_domain domain=new.example --answer email=a@example.org", "call demo register_domain domain=new.example",
			"call demo get_domain domain=broken.example --envelope none", "call demo echo message=hi -H X-Team:red",
			"read demo mail://settings", "prompt demo review_renewals", "tools demo", "resources demo", "info demo", "rpc demo nothing a:=1", `raw demo {"oops`,
		} {
			u.run(append(strings.Split(command, " "), "--protocol", revision)...)
			exported := u.run("export", "last", "--format", "test").exits(0).shows("class: ").hides("\n    answer:").stdout
			if r := u.suite(exported); r.exit != 0 {
				r.failf("%s became\n%s", command, exported)
			}
		}
	}
}

func TestSuiteExportedFromACallFindsARegressionAndHoldsNoSecret(t *testing.T) {
	t.Parallel()
	const password, key = "correct-horse-battery", "key-0123456789abcdef"
	s := newScripted(t, mcp.Modern).on(mcp.CallTool, replyText(`{"id":1}`), replyText(`{"id":2}`), replyText(`{"id":"3"}`))
	u := newUser(t)
	u.run("call", s.http(), "t", "password="+password, "n:=9007199254740993", "-H", "X-Api-Key: "+key).exits(0)
	u.write("bundle.json", u.run("export", "last").stdout)
	exported := u.run("export", "last", "--format", "test").exits(0).hides(password, key).stdout
	u.suite(exported).exits(2).shows("HIDDEN_PASSWORD is not defined")
	u.env = append(u.env, "HIDDEN_PASSWORD="+password, "HIDDEN_X_API_KEY="+key)
	u.suite(exported).exits(0)
	u.suite(exported).exits(1).shows("data.id type number")
	if calls := s.gotTimes(mcp.CallTool, 3); calls[1].get("params.arguments").Raw != calls[0].get("params.arguments").Raw || calls[1].header.Get("X-Api-Key") != key {
		t.Errorf("the suite sent %s", calls[1].body)
	}

	elsewhere := newUser(t)
	elsewhere.run("import", filepath.Join(u.dir, "bundle.json")).exits(0)
	elsewhere.run("export", "last", "--format", "test").exits(0).shows("--server").hides("127.0.0.1")
}
