package e2e

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// An asked is a user at a terminal, in one era of the protocol. What the
// command prints is piped, and is the verdict as JSON.
type asked struct {
	*user
	revision string
}

func (a asked) call(server string, rest ...string) *terminal {
	a.t.Helper()
	return a.onTerminalPiped(append([]string{"call", server, "--json", "--protocol", a.revision}, rest...)...)
}

func askedInBothEras(t *testing.T, test func(*testing.T, asked)) {
	t.Parallel()
	for _, revision := range []string{"2026-07-28", "2025-11-25"} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			test(t, asked{newUser(t), revision})
		})
	}
}

func TestFormAsksAgainUntilEveryFieldFits(t *testing.T) {
	askedInBothEras(t, func(_ *testing.T, a asked) {
		term := a.call("demo", "register_domain", "domain=new.example").
			expect("demo asks", "How should new.example be registered?").
			answer("Answer? [y/N] ", "perhaps").expect("answer y or n").answer("Answer? [y/N] ", "y")
		for _, field := range []struct{ prompt, wrong, complaint, right string }{
			{"email", "", "required", "billing@example.org"},
			{"organization", "x", "at least 2 characters", "01234"},
			{"website", "example", "not a URI", "https://example.org/"},
			{"start_on", "2030-02-30", "not a date", "2030-01-31"},
			{"remind_at", "noon", "not a date and time", "2030-01-31T09:30:00Z"},
			{"years", "1.5", "not of type integer", "2"},
			{"max_price", "3", "does not fit", "19.990"},
			{"auto_renew", "perhaps", "neither yes nor no", "n"},
			{"region", "4", "not one of", "3"},
			{"privacy", "secret", "not one of", "Publish them"},
			{"records", "1,2,3,4", "at most 3 items", "MX, 4"},
			{"alerts", "all", "not one of", "2"},
		} {
			prompt := "\n  " + field.prompt
			term.expect(prompt).answer(": ", field.wrong).expect(field.complaint, prompt).answer(": ", field.right)
		}
		term.expect("answers").answer("Send?", "y").wait().exits(0).has("data.data.details|@ugly",
			`{"email":"billing@example.org","organization":"01234","website":"https://example.org/","start_on":"2030-01-31",`+
				`"remind_at":"2030-01-31T09:30:00Z","years":2,"max_price":19.990,"auto_renew":false,"region":"apac",`+
				`"privacy":"public","records":["MX","TXT"],"alerts":["dns"]}`)
	})
}

func TestFormCanBeEditedBeforeItIsSent(t *testing.T) {
	askedInBothEras(t, func(_ *testing.T, a asked) {
		a.call("stdio:sdk-server", "ask_name").answer("Answer?", "y").
			answer("team: ", "billing").answer("none): ", "").expect("seats: 3").answer("Send?", "e").
			answer("team: ", "").answer("none): ", "8").answer("Send?", "y").
			wait().exits(0).has("data.action", "accept", "data.content.team", "billing", "data.content.seats", "8")
	})
}

func TestFormIsNotAcceptedWithoutAYes(t *testing.T) {
	askedInBothEras(t, func(_ *testing.T, a asked) {
		start := func() *terminal { return a.call("stdio:sdk-server", "ask_name") }
		start().answer("Answer?", "").wait().has("data.action", "decline")
		start().answer("Answer?", "y").answer("team: ", "billing").answer("none): ", "").answer("Send?", "").
			wait().has("data.action", "decline", "data.content", "")
		start().answer("Answer?", "y").answer("team: ", "billing").expect("none): ").press(ctrlD).
			wait().has("data.action", "cancel", "data.content", "")
		a.call("stdio:sdk-server", "ask_name", "--no-input").wait().exits(7).hides("[y/N]")
	})
}

func TestOnlyAYesRunsWhatNeedsConfirming(t *testing.T) {
	askedInBothEras(t, func(_ *testing.T, a asked) {
		server := a.serve("demo", "--listen", "127.0.0.1:0")
		renew := func() *terminal { return a.call(server, "renew_domain", "domain=example.org").expect("[y/N] ") }
		for _, keys := range []string{"\r", "n\r", ctrlD} {
			renew().press(keys).wait().exits(4).has("code", "declined", "ran", "no")
		}
		renew().press(ctrlC).wait().has("ran", "no")
		a.run("call", server, "stats").has("total", "0")
		renew().press("y\r").wait().exits(0)
		a.run("call", server, "stats").has("total", "1")
	})
}

func TestCtrlCAtAPromptEndsTheCall(t *testing.T) {
	askedInBothEras(t, func(t *testing.T, a asked) {
		ran := map[string]string{"2026-07-28": "no", "2025-11-25": "maybe"}[a.revision]
		r := a.call("demo", "register_domain", "domain=new.example").answer("Answer?", "y").
			expect("email: ").press(ctrlC).wait().has("ran", ran)
		if r.exit <= 0 {
			t.Errorf("exit %d, want that of a failure", r.exit)
		}
	})
}

func TestTokenConfirmationShowsWhatIsAtStake(t *testing.T) {
	t.Parallel()
	asked{newUser(t), "2025-11-25"}.call("demo", "renew_domain", "domain=example.org", "years=2").
		expect("demo asks you to confirm", "operation", "renew_domain", "safety", "write", "billable",
			"arguments", `domain: "example.org"`, "years: 2").
		answer("Go ahead? [y/N] ", "y").wait().exits(0).has("ran", "yes")
}

func TestPromptStopsTheTimeout(t *testing.T) {
	askedInBothEras(t, func(_ *testing.T, a asked) {
		const timeout = 3 * time.Second // enough for the exchanges on a busy machine
		term := a.call("demo", "register_domain", "domain=new.example", "--timeout", timeout.String()).expect("Answer?")
		time.Sleep(timeout + timeout/10)
		term.press("n\r").wait().has("code", "declined")
	})
}

func TestBrowserOpensOnlyOnConsent(t *testing.T) {
	askedInBothEras(t, func(t *testing.T, a asked) {
		a.write("browser", `echo "$1" >>opened; echo the browser is open >/dev/tty`)
		a.env = append(a.env, "BROWSER=sh browser")
		const link = "https://mail.example.org/connect?mailbox="
		connect := func(name string, flags ...string) *terminal {
			return a.call("demo", append([]string{"connect_mailbox", "address=" + name + "@example.org"}, flags...)...).
				expect(link + name + "%40example.org")
		}
		connect("refused").answer("browser? [y/N] ", "").wait().has("code", "user_declined")
		connect("flagged", "--yes").wait().exits(0)
		connect("agreed").answer("browser? [y/N] ", "y").answer("the browser is open", "").wait().exits(0)
		opened, err := os.ReadFile(filepath.Join(a.dir, "opened"))
		must(t, err)
		if want := link + "agreed%40example.org\n"; string(opened) != want {
			t.Errorf("the browser got %q, want %q", opened, want)
		}
	})
}

func TestPersonAnswersSamplingAndRoots(t *testing.T) {
	askedInBothEras(t, func(_ *testing.T, a asked) {
		a.call("stdio:sdk-server", "ask_model", "--capabilities", "sampling", "--yes").
			expect("Be brief.", "Name a colour.").answer("[y/N] ", "y").answer("Reply: ", "teal").
			wait().exits(0).has("data.content.text", "teal")
		a.write("my notes/readme", "")
		a.call("stdio:sdk-server", "ask_roots", "--capabilities", "roots").answer("[y/N] ", "y").
			answer("finish): ", "missing").expect("is not a directory").answer("finish): ", "my notes").answer("finish): ", "").
			wait().exits(0).has("data.roots.#", "1", "data.roots.0.name", "my notes").shows("/my%20notes")
	})
}

func TestProgressBarStaysOffThePipe(t *testing.T) {
	askedInBothEras(t, func(t *testing.T, a asked) {
		r := a.call("demo", "export_mailbox", "steps=2", "delay_ms=1").expect("█", "50%").wait().exits(0).has("class", "ok")
		if !strings.HasSuffix(r.stderr, " \r") {
			t.Errorf("the bar was not erased: %q", r.stderr)
		}
	})
}

func TestServerCannotSendEscapesToTheTerminal(t *testing.T) {
	t.Parallel()
	const text = "a\x1b]0;title\a\x1b[2J\u009b1m\u202ez"
	quoted, err := json.Marshal(text)
	must(t, err)
	form := `{"type":"object","properties":{@:{"type":"string","title":@,"description":@,"enum":[@],"default":@}}}`
	server := sdk.NewServer(&sdk.Implementation{Name: text, Version: text}, &sdk.ServerOptions{Instructions: text})
	sdkAsks(server, "ask", &sdk.ElicitParams{Message: text, RequestedSchema: json.RawMessage(strings.ReplaceAll(form, "@", string(quoted)))})
	sdk.AddTool(server, &sdk.Tool{Name: "say", Description: text},
		func(_ context.Context, _ *sdk.CallToolRequest, in struct{ Fail bool }) (*sdk.CallToolResult, any, error) {
			return &sdk.CallToolResult{IsError: in.Fail, Content: []sdk.Content{&sdk.TextContent{Text: text}}}, nil, nil
		})
	url := serveSDK(t, server, sdk.StreamableHTTPOptions{Stateless: true})

	u := newUser(t, "NO_COLOR=1") // so that any escape is the server's
	for _, term := range []*terminal{
		u.onTerminal("info", url),
		u.onTerminal("tools", url),
		u.onTerminal("tools", url, "say"),
		u.onTerminal("call", url, "say", "Fail=false", "-v"),
		u.onTerminal("call", url, "say", "Fail=false", "--json"),
		u.onTerminal("call", url, "say", "Fail=false", "--get", "data"),
		u.onTerminal("call", url, "say", "Fail=true", "--agent"),
		u.onTerminal("call", url, "ask", "--no-input"),
		u.onTerminal("call", url, "ask").answer("Answer?", "y").answer("none): ", "9").answer("none): ", "1").answer("Send?", "y"),
	} {
		term.wait().shows("]0;title")
		if strings.ContainsAny(term.raw(), "\x1b\a\u009b\u202e") {
			t.Errorf("%q sent the terminal a control code: %q", term.Args, term.raw())
		}
	}
}
