package e2e

import (
	"database/sql"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"mcpdig/fixtures"
	"mcpdig/internal/mcp"
)

func (u *user) historyFile() string { return filepath.Join(u.home, "history.db") }

// stores fails the test if any file of mcpdig's holds one of texts.
func (u *user) storesNone(texts ...string) {
	u.t.Helper()
	must(u.t, filepath.WalkDir(u.home, func(path string, _ os.DirEntry, _ error) error {
		content, _ := os.ReadFile(path)
		for _, text := range texts {
			if strings.Contains(string(content), text) {
				u.t.Errorf("%s holds %q", filepath.Base(path), text)
			}
		}
		return nil
	}))
}

func TestShowTakesAnyID(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	made := u.run("call", "demo", "renew_domain", "domain=example.net", "--json").exits(4)
	u.run("call", "demo", "echo", "message=later")
	id := made.get("request_id").Str
	for _, known := range []string{id, id[:len(id)-2], made.get("upstream_request_id").Str, made.get("ids.sent").Str, made.get("ids.history").Str} {
		u.run("show", known, "--json").exits(0).has("request_id", id, "code", "api_error", "call.arguments.domain", "example.net", "data.httpStatus", "402")
	}
	u.run("show", "last").exits(0).shows("echo", "later", "duration", "Round 1", "✓ ok")
	u.run("show", "req_").exits(2).shows("several ids")
	u.run("show", "req_unknown").exits(2).shows("mcpdig import")
	if info, err := os.Stat(u.historyFile()); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the history: %v, %v; want mode 0600", info, err)
	}
}

func TestShowHasEveryRoundAndTheToken(t *testing.T) {
	u, url := signInDemo(t)
	u.run("call", url, "delete_email", "id=em_1", "--yes", "--token-env", "PERSONAL").exits(0)
	u.run("show", "last", "--json").has("call.exchanges.#", "2", "call.token.kind", "given")
	u.run("call", url, "list_emails", "--login").exits(0)
	jti := u.run("auth", "status", url, "--json").get("claims.jti").Str
	u.run("show", "last").shows("from OAuth, jti " + jti)
	u.storesNone(fixtures.PersonalToken)
}

func TestHistoryFilters(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("call", "demo", "get_email", "id=em_404")
	u.run("call", "demo", "echo", "message=100% \"sure\"")
	u.run("call", "stdio:mcpdig demo --stdio", "get_email", "id=em_1")
	u.run("call", "demo", "echo", "message=unseen", "--no-history")
	for filter, want := range map[string]string{
		"--limit=0": "3", "--limit=1": "1", "--tool=get_email": "2", "--class=tool_error": "1", "--code=not_found": "1", "--server=stdio": "1",
		"--text=EM_404": "1", "--text=100%": "1", "--text=1_0": "0", "--since=1h": "3", "--until=2d": "0", "--since=2099-01-01": "0",
	} {
		u.run("history", filter, "--json").exits(0).has("#", want)
	}
	u.run("history", "--class=bad").exits(2).shows("tool_error")
	u.run("history", "clear").exits(0)
	u.run("history", "--json").has("#", "0")
	u.storesNone("em_404", "unseen")
}

func TestAKilledCallIsOnRecord(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern).on(mcp.CallTool, (*turn).hang)
	u := newUser(t)
	p := u.start("call", s.http(), "t", "amount:=5")
	s.await(mcp.CallTool)
	must(t, p.Process.Kill())
	p.wait()
	u.run("show", "last", "--json").has("message", "sent, no answer", "ran", "maybe", "call.arguments.amount", "5")
}

func TestFiftyProcessesLoseNoRecord(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	var running []*process
	for i := range 50 {
		running = append(running, u.start("call", "demo", "echo", "message="+strconv.Itoa(i)))
	}
	for _, p := range running {
		p.wait().exits(0)
	}
	u.run("history", "--class=ok", "--limit=0", "--json").has("#", "50")
}

func TestABrokenHistoryFailsNoCall(t *testing.T) {
	t.Parallel()
	eachBreak := map[string]func(*user){
		"damaged": func(u *user) { u.write("mcpdig-home/history.db", strings.Repeat("not a database ", 500)) },
		"newer":   func(u *user) { must(u.t, u.sql("PRAGMA user_version = 99").Close()) },
	}
	for cause, spoil := range eachBreak {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			s, u := newScripted(t, mcp.Modern).on(mcp.CallTool, replyText("done")), newUser(t)
			u.run("history").exits(0)
			spoil(u)
			u.run("call", s.http(), "t", "--timeout=2s").exits(0).prints("done\n").shows("warning", cause)
			s.gotTimes(mcp.CallTool, 1)
		})
	}
}

func TestALockedHistoryLosesNoCall(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("call", "demo", "echo", "message=earlier").exits(0)
	u.run("history").exits(0)
	db := u.sql("BEGIN IMMEDIATE")
	u.run("call", "demo", "echo", "message=hi").exits(0).hides("warning")
	u.run("history").exits(0).shows("warning", "locked")
	u.run("replay", "last", "--force").exits(2).shows("the last call cannot be told", "locked")
	must(t, db.Close())
	u.run("show", "last", "--json").has("data", "hi")
}

func TestAHugeRequestKeepsItsShortArguments(t *testing.T) {
	t.Parallel()
	u, long := newUser(t), []string{`"short":"kept"`}
	for i := range 20 {
		long = append(long, fmt.Sprintf(`"a%d":%q`, i, strings.Repeat("x", 60_000)))
	}
	u.write("args.json", "{"+strings.Join(long, ",")+"}")
	u.run("call", newScripted(t, mcp.Modern).http(), "t", "--args", "@args.json").exits(0)
	u.run("show", "last", "--json").has("call.arguments.short", "kept", "call.arguments.a19", "[cut: 60002 bytes]")
}

// sql runs a statement on the history, from a connection that stays open until the test ends.
func (u *user) sql(statement string) *sql.DB {
	db, err := sql.Open("sqlite", u.historyFile())
	must(u.t, err)
	u.t.Cleanup(func() { _ = db.Close() })
	_, err = db.Exec(statement)
	must(u.t, err)
	return db
}

func TestHistoryHoldsNoSecretAndNoHugeBody(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern).on(mcp.CallTool, replyText(`{"access_token":"minted"}`), replyText(strings.Repeat("x", 3<<20)))
	u, url := newUser(t), s.http()
	u.run("call", url+"?api_key=in-the-url", "t", "password=short", "-H", "X-Api-Key: in-a-header").shows("minted")
	u.storesNone("minted", "in-the-url", "short", "in-a-header")
	u.run("call", url, "t").exits(0)
	u.run("show", "last", "--json").has("class", "ok", "data", "")
	u.run("show", "last").shows("stored cut")
}

func TestReplayAsksUnlessTheToolIsReadOnly(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("call", "demo", "get_domain", "domain=example.org")
	u.run("replay", "last", "--json").exits(0).has("replay.same", "true")
	u.run("replay", "last", "domain=forbidden.example").exits(4).shows("not the same", "then", "api_error")

	s := newScripted(t, mcp.Modern).on(mcp.CallTool, replyText("paid"))
	u.run("call", s.http(), "t")
	u.run("replay", "last", "--yes").exits(2).shows("--force")
	u.onTerminal("replay", "last").answer("[y/N]", "").wait().exits(2)
	s.gotTimes(mcp.CallTool, 1)
	u.onTerminal("replay", "last").answer("[y/N]", "y").wait().exits(0).shows("the same as before")
}

func TestReplaySendsNoUsedConfirmation(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	url := u.serve("demo", "--listen", "127.0.0.1:0")
	for _, revision := range []string{mcp.Modern, mcp.Legacy} {
		u.run("call", url, "renew_domain", "domain=example.org", "--yes", "--protocol", revision).exits(0)
		u.run("replay", "last", "--force", "--json").exits(7).has("protocol", revision, "replay.same", "false")
	}
	u.run("call", url, "stats", "--json").has("data.ran.renew_domain", "2")
}

func TestReplayWantsWhatWasNotStored(t *testing.T) {
	t.Parallel()
	s, u := newScripted(t, mcp.Modern).on(mcp.CallTool, replyText("done")), newUser(t)
	u.write("big.txt", strings.Repeat("x", 2<<20))
	id := u.run("call", s.http(), "t", "login[password]=old", "file=@big.txt", "n:=9007199254740993", "--json").get("ids.history").Str
	u.run("replay", id, "--force").exits(2).shows("login[password], file")
	u.run("replay", id, "--force", "login[password]=new", "file=small").exits(0)
	if got, want := s.gotTimes(mcp.CallTool, 2)[1].get("params.arguments").Raw, `{"login":{"password":"new"},"file":"small","n":9007199254740993}`; got != want {
		t.Errorf("the replay sent %s, want %s", got, want)
	}
}

func TestReplayKeepsCredentialsFromAnotherServer(t *testing.T) {
	t.Parallel()
	var tokens []string
	note := func(x *turn) {
		tokens = append(tokens, x.header.Get("Authorization")+"|"+x.header.Get("X-Workspace"))
		x.respond(http.StatusOK, x.reply("result", textResult("done")))
	}
	u := newUser(t, "TOKEN=yesterday-0123456789")
	id := u.run("call", newScripted(t, mcp.Modern).on(mcp.CallTool, note).http(), "t", "--token-env", "TOKEN", "-H", "X-Workspace: w", "--json").get("ids.history").Str
	u.env = append(u.env, "TOKEN=today-0123456789")
	u.run("replay", id, "--force").exits(0)
	u.run("replay", id, "--force", "--server", newScripted(t, mcp.Modern).on(mcp.CallTool, note).http()).exits(0)
	if got, want := strings.Join(tokens, " "), "Bearer yesterday-0123456789|w Bearer today-0123456789|w |"; got != want {
		t.Errorf("the servers got %q, want %q", got, want)
	}
}

func TestReplayTrustsAConfigOnlyAsItWas(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("team.json", `{"mcpServers":{"mail":{"url":"demo"}}}`)
	id := u.run("call", "mail", "echo", "message=hi", "--config", "team.json", "--json").get("ids.history").Str
	u.run("replay", id).exits(0)
	must(t, os.Chtimes(filepath.Join(u.dir, "team.json"), time.Time{}, time.Now().Add(time.Minute)))
	u.run("replay", id).exits(2).shows("has changed", "--config")
	u.run("replay", id, "--config", "team.json").exits(0)
}

func TestReplayRefusesAnImportWithoutItsRequest(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("reply.jsonl", `{"jsonrpc":"2.0","id":1,"error":{"code":-32603,"message":"boom"}}`)
	u.run("import", "reply.jsonl").exits(0)
	u.run("replay", "last", "--server", "demo", "--force").exits(2).shows("not its request")
}
