package e2e

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"mcpdig/fixtures"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
)

// offers presses Tab after words, and checks the values that come, in order.
func (u *user) offers(want []string, words ...string) result {
	u.t.Helper()
	r := u.run(append([]string{"__complete"}, words...)...).exits(0)
	var got []string
	for line := range strings.Lines(r.stdout) {
		value, _, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		got = append(got, value)
	}
	if len(got) == 0 || !slices.Equal(got[:len(got)-1], want) || r.stderr != "" {
		r.failf("Tab offers %q, want %q and a directive", got, want)
	}
	return r
}

// ageCache backdates every time in the cache.
func (u *user) ageCache() {
	u.t.Helper()
	files, _ := filepath.Glob(filepath.Join(u.home, "cache", "*", "*", "*.tools"))
	if len(files) == 0 {
		u.t.Fatal("no list is cached")
	}
	for _, file := range files {
		aged := regexp.MustCompile(`"(fetched|expires)":"\d{4}`).ReplaceAllString(fileText(u.t, file), `"$1":"2020`)
		must(u.t, os.WriteFile(file, []byte(aged), 0o600))
	}
}

const orderTool = `{"name":"order","description":"Place an order.","inputSchema":{"type":"object","required":["sku"],"properties":{
	"dry-run":{"type":"boolean"},"tier":{"enum":["gold","green tea","@etc"]},"sku":{"type":"string"},
	"to":{"type":"object","properties":{"city":{"enum":["Oslo"]},"zip":{"type":"string"}}},
	"tags":{"type":"array","items":{"enum":["red"]}}}}}`

func TestTabCompletesAToolFromOneListing(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern).lists(orderTool)
	u, url := newUser(t), s.http()
	u.write("notes/a.txt", "")
	u.offers([]string{"order"}, "call", url, "").shows("order\tPlace an order.\n:36")
	u.offers([]string{"sku=", "dry-run=", "tier=", "to[city]=", "to[zip]=", "tags[]="}, "call", url, "order", "").shows("\n:38")
	u.offers([]string{"dry-run=", "to[zip]=", "tags[]="}, "call", url, "order", "sku=1", "tier:=2", "--json", "to[city]=x", "tags[]=red", "")
	for typed, want := range map[string][]string{
		"tier=": {"tier=gold", "tier=green tea", `tier=\@etc`}, "tier:=\"go": {`tier:="gold"`}, "dry-run=": {"dry-run=true", "dry-run=false"},
		"to[city]=": {"to[city]=Oslo"}, "tags[]=": {"tags[]=red"}, "sku=": nil, "sku=@no": {"sku=@notes/"}, "sku:=@notes/": {"sku:=@notes/a.txt"},
	} {
		u.offers(want, "call", url, "order", typed)
	}
	s.gotTimes(mcp.ListTools, 1)
	u.run("history", "--json").prints("[]\n")
}

func TestTabSharesTheCacheOfItsOwnCredentialOnly(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern)
	u, url := newUser(t), s.http()
	u.run("tools", url, "-H", "X-Api-Key: one").exits(0)
	s.lists(orderTool)
	u.offers([]string{"t"}, "call", "-H", "X-Api-Key: one", url, "")
	u.offers([]string{"order"}, "call", "-H", "X-Api-Key: two", url, "")
	if sent := s.gotTimes(mcp.ListTools, 2)[1].header["X-Api-Key"]; !slices.Equal(sent, []string{"two"}) {
		t.Errorf("the header went out as %q", sent)
	}
}

func TestTabRenewsAnOldListOrFallsBackOnIt(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Legacy)
	u, url := newUser(t), s.http()
	u.run("tools", url).exits(0)
	u.ageCache()
	s.lists(orderTool)
	u.offers([]string{"order"}, "call", url, "")
	u.ageCache()
	s.on(mcp.ListTools, (*turn).hang)
	u.offers([]string{"order"}, "call", url, "")
	u.offers([]string{"order"}, "call", url, "")
	s.gotTimes(mcp.ListTools, 3)
}

func TestTabRemembersThatAServerHasNoTemplates(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern).on(mcp.ListResources, replyResult(`{"resources":[{"uri":"x://a"}]}`))
	u, url := newUser(t), s.http()
	u.offers([]string{"x://a"}, "read", url, "")
	u.offers([]string{"x://a"}, "read", url, "")
	s.gotTimes(mcp.ListTemplates, 1)
}

func TestTabAsksTheServerForValues(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.offers([]string{"draft_reply"}, "prompt", "demo", "d")
	u.offers([]string{"tone="}, "prompt", "demo", "draft_reply", "id=em_1", "")
	u.offers([]string{"tone=friendly", "tone=formal"}, "prompt", "demo", "draft_reply", "tone=f")
	u.offers([]string{"mail://emails/", "mail://emails/{id}"}, "read", "demo", "mail://e")
	u.offers([]string{"mail://emails/em_2"}, "read", "demo", "mail://emails/em_2")
	u.offers([]string{"id=em_3"}, "read", "demo", "mail://emails/{id}", "id=em_3")

	s := newScripted(t, mcp.Modern).on("completion/complete", replyResult(`{"completion":{"values":["x"]}}`))
	u.offers([]string{"d=x"}, "read", s.http(), "x://{a}/{password}/{c}/{d}", "a=1", "password=hunter2", "c=@file", "d=")
	if context := s.gotTimes("completion/complete", 1)[0].get("params.context").Raw; context != `{"arguments":{"a":"1"}}` {
		t.Errorf("the context is %s", context)
	}
}

func TestTabCompletesOurOwnWords(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.offers(nil, "show", "")
	first := u.run("call", "demo", "get_email", "id=em_404", "--json").get("request_id").Str
	second := u.run("call", "demo", "echo", "message=hi", "--json").get("request_id").Str
	u.offers([]string{second, first, "last"}, "show", "").shows(first + "\tget_email, not_found")
	u.offers([]string{first}, "export", second, first[:len(first)-1])
	u.run("servers", "add", "mail", "https://mail.example/mcp").exits(0)
	u.offers([]string{"mail", "demo"}, "auth", "status", "").shows("mail\tmcpdig")
	for line, want := range map[string][]string{
		"servers remove ": {"mail"}, "replay --server m": {"mail"}, "history --tool g": {"get_email"}, "history --class tool": {"tool_error"},
		"rpc demo prompts/g": {"prompts/get"}, "explain -32020": {"-32020"}, "explain header_m": {"header_mismatch"},
		"call --protocol 2024": {"2024-11-05"}, "call --transport=ss": {"sse"}, "call --capabilities roots,s": {"roots,sampling"},
		"call --envelope ok": {"ok-flag"}, "login --grant d": {"device"}, "export --format m": {"markdown"}, "call --log-level w": {"warning"},
		"check --ignore batch,overs": {"batch,oversize"}, "task get demo ": nil, "bogus ": nil, "call --bogus ": nil,
	} {
		u.offers(want, strings.Split(line, " ")...)
	}
	u.offers(nil, "test", "").prints(":0\n")
}

func TestTabStartsOnlyWhatWasAllowed(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern)
	u, server := newUser(t), s.stdio()
	words := strings.Fields(strings.TrimPrefix(server, "stdio:"))
	u.write(".mcp.json", fmt.Sprintf(`{"mcpServers":{"local":{"command":%q,"args":[%q]}}}`, words[0], words[1]))
	u.offers(nil, "call", server, "")
	u.offers(nil, "call", "--config", ".mcp.json", "local", "")
	u.onTerminal("__complete", "call", "local", "").wait().exits(0).hides("Allow")
	s.gotTimes("", 0)
	u.run("info", server).exits(0)
	u.offers([]string{"t"}, "call", server, "")
}

func TestTabLeavesNoProcessBehind(t *testing.T) {
	t.Parallel()
	children := make(chan net.Conn, 1)
	s := newScripted(t, mcp.Modern).on(mcp.ListTools, func(x *turn) {
		x.process.do(order{Stubborn: true})
		if child, err := x.startChild(); err == nil {
			children <- child
		}
	})
	u := newUser(t)
	u.run("servers", "add", "stuck", s.stdio()).exits(0)
	for range 10 { // on a busy machine, a Tab may be over before the server is up
		u.offers(nil, "call", "stuck", "")
		select {
		case child := <-children:
			must(t, child.SetReadDeadline(time.Now().Add(hung)))
			_, err := io.ReadAll(child)
			must(t, err)
			return
		default:
		}
	}
	t.Fatal("the server never started its child")
}

func TestTabUsesATokenButNeverGetsOne(t *testing.T) {
	u, url := signInDemo(t)
	u.offers(nil, "call", url, "--login", "list_e")
	u.offers(nil, "call", url, "--grant", "client-credentials", "--client-id", fixtures.ClientID, "--client-secret-env", "SECRET", "list_e")
	u.run("login", url).exits(0)
	u.offers([]string{"list_emails"}, "call", url, "list_e")
	u.expireToken()
	u.ageCache()
	u.offers([]string{"list_emails"}, "call", url, "list_e")
	if stats := u.demoStats(url); stats.get("data.grants.refresh_token").Int()+stats.get("data.grants.client_credentials").Int() != 0 {
		stats.failf("a Tab got a token")
	}
	u.demoStats(url).has("data.grants.authorization_code", "1")
}

func toolsNamed(names ...string) string {
	tools := []string{orderTool}
	for _, name := range names {
		tools = append(tools, fmt.Sprintf(`{"name":%s,"description":"a\u001b[31m\t$(touch x)\n:1"}`, rawjson.Quote(name)))
	}
	return strings.Join(tools, ",")
}

func TestTabOffersOnlyWhatStaysText(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern).lists(toolsNamed("$(touch x)", "`touch x`", "a\nb", "a\tb", "\x1b[2J", "a\u202eb", ":0", "_activeHelp_ x", "--yes", " a", "fine"))
	newUser(t).offers([]string{"order", "fine"}, "call", s.http(), "").shows("fine\ta [31m $(touch x) :1\n")
}

// TestTabInRealShells types a line with Tabs, runs it, and looks at what the server gets.
func TestTabInRealShells(t *testing.T) {
	const hostile = `a'; touch x; "$HOME" (touch x) *\ {1,2}>x !!`
	for shell, setup := range map[string][]string{
		"bash": {`eval "$(mcpdig completion bash)"`, "--norc"},
		"zsh":  {"autoload -U compinit; compinit -u -D; source <(mcpdig completion zsh)", "-f"},
		"fish": {"set fish_autosuggestion_enabled 0; mcpdig completion fish | source", "--no-config"},
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(shell); err != nil {
				t.Skip(err)
			}
			s := newScripted(t, mcp.Modern).lists(toolsNamed(hostile))
			u := newUser(t, "TERM=xterm", "URL="+s.http())
			u.run("tools", strings.TrimPrefix(u.env[len(u.env)-1], "URL=")).exits(0)
			cmd := exec.CommandContext(t.Context(), shell, setup[1])
			cmd.Dir, cmd.Env = u.dir, u.env
			keyboard, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 200})
			must(t, err)
			t.Cleanup(func() { _, _ = keyboard.Close(), cmd.Wait() })
			term := &terminal{process: &process{Cmd: cmd, t: t}, keyboard: keyboard, changed: make(chan struct{}, 1)}
			go term.watch()

			term.press(setup[0] + "; echo ready-$PWD\r").expect("ready-/")
			term.press("mcpdig call $URL a\tsku=\t1\r").expect("done")
			term.press("mcpdig call $URL or\tdry\tt\tti\tgr\tto\tc\t\tsk\t1\r")
			term.expect("done")
			calls := s.gotTimes(mcp.CallTool, 2)
			if name := calls[0].get("params.name").Str; name != hostile {
				t.Errorf("the tool is %q, want %q", name, hostile)
			}
			if got, want := calls[1].get("params.arguments").Raw, `{"dry-run":true,"tier":"green tea","to":{"city":"Oslo"},"sku":"1"}`; got != want {
				t.Errorf("the arguments are %s, want %s", got, want)
			}
			if _, err := os.Stat(filepath.Join(u.dir, "x")); err == nil {
				t.Error("the shell ran the tool's name")
			}
		})
	}
}
