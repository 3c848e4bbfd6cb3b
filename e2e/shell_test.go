package e2e

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
	xterm "golang.org/x/term"
	"golang.org/x/text/encoding/unicode"

	"mcpdig/internal/mcp"
)

const (
	stdioDemo  = "stdio:mcpdig demo --stdio"
	demoPrompt = "demo> "
	arrowUp    = "\x1b[A"
	// anyPrompt ends the prompt of a shell on any server.
	anyPrompt = "> "
)

func (u *user) script(text string, args ...string) result {
	u.t.Helper()
	piped := *u
	piped.stdin = text
	return piped.run(append([]string{"shell"}, args...)...)
}

func TestShellScriptKeepsTheServersState(t *testing.T) {
	t.Parallel()
	const script = "# the state stays\n\ncall send_email to=a@example.org \\\n  subject=Hi body='# no comment' --get class # a comment\n" +
		"call get_email id=em_404 --expect 'class != ok' --get ran\ncall stats --get data.ran.send_email"
	windows, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(script, "\n", "\r\n"))
	for _, text := range []string{script, "\ufeff" + script, windows} {
		for _, args := range [][]string{{"demo"}, {stdioDemo}, {"demo", "--protocol", mcp.Legacy}} {
			newUser(t).script(text, args...).exits(0).prints("ok\nyes\n1\n")
		}
	}
}

func TestShellHoldsAnOldSSEStream(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Legacy)
	newUser(t).script("call t\ncall t\n", s.oldSSE(), "--transport", "sse").exits(0).hides("has ended")
	s.gotTimes(mcp.Initialize, 1)
	s.gotTimes(mcp.CallTool, 2)
}

func TestShellScriptStopsAtAFailure(t *testing.T) {
	t.Parallel()
	const script = "call echo message=one\n\ncall nope\nnonsense\ncall echo message=two\nexit\ncall echo message=three\n"
	u := newUser(t)
	u.script(script, "demo").exits(5).shows("one", "line 3 failed").hides("two")
	u.script(script, "demo", "--keep-going").exits(5).shows("line 3 failed", "line 4 failed with exit 2", "two").hides("three")
}

func TestShellRefusesWhatCannotWork(t *testing.T) {
	t.Parallel()
	for line, fault := range map[string]string{
		"call echo message=@-":                 "stdin is where the shell gets its commands",
		"info --protocol 2025-11-25":           "--protocol cannot change on an open connection",
		"tools --insecure":                     "--insecure cannot change",
		"tools --scope a":                      "--scope cannot change",
		"tools --max-size 1kB":                 "--max-size cannot change",
		"proxy":                                "proxy does not run in the shell",
		"mcpdig demo --stdio":                  "demo does not run in the shell",
		"call echo password='hunter2":          "a quote is not closed",
		"call echo password=hunter2 | jq .a":   "no pipes",
		"call echo password=hunter2 --timeout": "needs an argument",
	} {
		newUser(t).script(line+"\ncall echo message=later\n", stdioDemo).exits(2).shows(fault, "line 1").hides("later", "hunter2")
	}
}

func TestShellScriptRunsLinesAsTheyArrive(t *testing.T) {
	t.Parallel()
	cmd := newUser(t).command("shell", "demo")
	stdin, _ := cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	must(t, cmd.Start())
	_, _ = io.WriteString(stdin, "call echo message=x --get class\n")
	if line, err := bufio.NewReader(stdout).ReadString('\n'); line != "ok\n" {
		t.Errorf("got %q, %v", line, err)
	}
	must(t, stdin.Close())
	must(t, cmd.Wait())
}

func TestShellFlagsAreTheDefaultsOfItsLines(t *testing.T) {
	t.Parallel()
	u := newUser(t, "ONE=token-of-the-shell", "TWO=token-of-the-line")
	s, other := newScripted(t, mcp.Legacy), newScripted(t, mcp.Modern)
	url, elsewhere := s.http(), other.http()
	u.run("call", elsewhere, "t").exits(0)
	u.script("replay last --force\ncall t -H 'X-Team: b' --token-env TWO\ncall t\nreplay last --force\nmcpdig call "+elsewhere+" t\n",
		url, "-H", "X-Team: a", "--token-env", "ONE").exits(0)
	s.gotTimes(mcp.Initialize, 1)
	sent := func(turns []*turn) (all []string) {
		for _, x := range turns {
			all = append(all, strings.Join(x.header.Values("X-Team"), ",")+"|"+x.header.Get("Authorization"))
		}
		return all
	}
	const shells = "a|Bearer token-of-the-shell"
	if got := sent(s.got(mcp.CallTool)); !slices.Equal(got, []string{"b|Bearer token-of-the-line", shells, shells}) {
		t.Errorf("the shell's server got %q", got)
	}
	if got := sent(other.got(mcp.CallTool)); !slices.Equal(got, []string{"|", "|", "|"}) {
		t.Errorf("another server got %q", got)
	}
	u.script("call delete_email id=em_1 --decline --expect 'code = user_declined' --get ran\ncall delete_email id=em_1 --get class\n", "demo", "--yes").
		exits(0).prints("no\nok\n")
}

func TestShellTracesOnlyTheLineThatAsks(t *testing.T) {
	t.Parallel()
	script := "call echo message=before\ncall echo message=traced -v\ncall echo message=after\n"
	if trace := newUser(t).script(script, stdioDemo).exits(0).stderr; !strings.Contains(trace, "traced") || strings.Contains(trace, "before") || strings.Contains(trace, "after") {
		t.Error(trace)
	}
}

func TestShellSaysThatTheStateIsLost(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern).on(mcp.CallTool, func(x *turn) { x.exit(3, "") }, replyText("back"))
	newUser(t).onTerminal("shell", s.stdio()).answer(anyPrompt, "call t").expect("its state is lost").
		answer(anyPrompt, "call t").expect("back", anyPrompt).press(ctrlD).wait().exits(0)
	s.gotTimes(mcp.Discover, 2)
}

func TestShellSignsInAsOftenAsItsLinesAsk(t *testing.T) {
	u, url := signInDemo(t)
	u.script(strings.Repeat("call list_emails --get class\nlogout\n", 5), url, "--login").exits(0).prints(strings.Repeat("ok\n", 5))
	u.script("login\ncall list_emails\nlogout\ncall list_emails\n", url).exits(6).shows("line 4 failed")
}

func TestShellOutlivesCtrlC(t *testing.T) {
	t.Parallel()
	for _, transport := range []string{"http", "stdio"} {
		s := newScripted(t, mcp.Modern).on("slow", (*turn).hang).on(mcp.CallTool, replyText("alive"))
		term := newUser(t).onTerminal("shell", s.over(transport)).expect(anyPrompt).press("rpc cleared"+ctrlC).
			answer(anyPrompt, "rpc slow\rrpc pasted")
		s.await("slow")
		term.press(ctrlC).expect("interrupted").answer(anyPrompt, "call t").expect("alive").answer(anyPrompt, "exit").wait().exits(0)
		s.gotTimes(mcp.Discover, 1)
		s.gotTimes("cleared", 0)
		s.gotTimes("pasted", 0)
	}
}

func TestShellKeepsTypeAheadFromQuestions(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	s := newScripted(t, mcp.Modern).on("slow", func(x *turn) { <-release; x.result("{}") })
	u := newUser(t)
	u.run("call", s.http(), "t").exits(0)
	term := u.onTerminal("shell", s.http()).answer(anyPrompt, "rpc slow --no-history\rreplay last\ry")
	s.await("slow")
	term.press("y\rrpc later\ry")
	close(release)
	term.answer("[y/N]", "").expect("nothing was sent", "unknown command", "unknown command", "rpc later", "method_not_found", "> y").
		press(ctrlC).expect(anyPrompt).press(ctrlD).wait().exits(0)
	s.gotTimes(mcp.CallTool, 1)
	s.gotTimes("later", 1)
}

func TestShellCompletes(t *testing.T) {
	t.Parallel()
	newUser(t).onTerminal("shell", "demo").expect(demoPrompt).press("cal\tget_\t").expect("get_email", "get_domain").
		press("d\tdom\texample.org --ge\tclass\r").expect("\nok\n").answer(demoPrompt, "quit").wait().exits(0)
}

func TestShellDoesNotRunALineThatWasCut(t *testing.T) {
	t.Parallel()
	newUser(t).onTerminal("shell", "demo").answer(demoPrompt, "call echo message="+strings.Repeat("x", 5000)).
		expect("was not run").answer(demoPrompt, "exit").wait().exits(0).hides("✓")
}

func TestShellShowsNotificationsAboveTheLine(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Legacy).on(mcp.Initialize, replyResult(`{"protocolVersion":"`+mcp.Legacy+`","capabilities":{"tools":{"listChanged":true}},"serverInfo":{"name":"s","version":"1"}}`))
	term := newUser(t).onTerminal("shell", s.stdio()).expect("s> ").press("rpc ha").expect("rpc ha")
	s.await(mcp.Initialize).send(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
	term.expect("list_changed", "s> rpc ha").press("lf\r").expect("s> ").press(ctrlD).wait().exits(0)
	s.gotTimes("half", 1)
}

func TestShellHistoryIsFreeOfSecrets(t *testing.T) {
	t.Parallel()
	const token = "a-token-from-the-environment"
	u := newUser(t, "TOKEN="+token)
	term := u.onTerminal("shell", "demo", "--token-env", "TOKEN")
	for _, line := range []string{"call echo message=kept", "call echo password=pw1", "call echo message=" + token,
		"tools -H 'Authorization: Bearer pw2'", "call echo password='pw3", "call echo message=pw4 --no-history", "exit"} {
		term.answer("\n"+demoPrompt, line)
	}
	term.wait().exits(0)
	u.onTerminal("shell", "demo", "--no-history").answer(demoPrompt, "call echo message=pw5").expect("✓", demoPrompt).press(ctrlD).wait().exits(0)

	path := filepath.Join(u.home, "shell-history.json")
	kept, _ := os.ReadFile(path)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 || strings.Contains(string(kept), "pw") || strings.Contains(string(kept), token) {
		t.Errorf("the history: %v, %v: %s", info, err, kept)
	}
	u.onTerminal("shell", "demo").answer(demoPrompt, arrowUp).expect("message=kept", "✓", demoPrompt).press(ctrlD).wait().exits(0)
}

func TestShellRestoresTheTerminalOnASignal(t *testing.T) {
	t.Parallel()
	keyboard, device, err := pty.Open()
	must(t, err)
	defer keyboard.Close()
	defer device.Close()
	usual := terminalMode(t, keyboard)
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGHUP} {
		term := newUser(t).onTerminal("shell", "demo").expect(demoPrompt)
		must(t, term.Process.Signal(signal))
		term.wait().exits(6)
		if after := terminalMode(t, term.keyboard); after != usual {
			t.Errorf("after %v the terminal is in mode %+v, want %+v", signal, after, usual)
		}
	}
}

func terminalMode(t *testing.T, keyboard *os.File) xterm.State {
	state, err := xterm.GetState(int(keyboard.Fd()))
	must(t, err)
	return *state
}

func TestASecondCtrlCEndsABlockedCommand(t *testing.T) {
	t.Parallel()
	children := make(chan io.ReadCloser, 1)
	s := newScripted(t, mcp.Modern).on(mcp.CallTool, func(x *turn) {
		child, _ := x.startChild()
		children <- child
		x.text(strings.Repeat("x", 1<<20))
	})
	cmd := newUser(t).command("call", s.stdio(), "t")
	stdout, _ := cmd.StdoutPipe()
	must(t, cmd.Start())
	_, _ = stdout.Read(make([]byte, 1))
	// Two of a kind may reach the process as one.
	must(t, cmd.Process.Signal(syscall.SIGTERM))
	must(t, cmd.Process.Signal(os.Interrupt))
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("it ended with %v, want exit 1 for the lost output", cmd.ProcessState)
	}
	child := <-children
	defer child.Close()
	if _, err := child.Read(make([]byte, 1)); err == nil {
		t.Error("the server's child is still there")
	}
}
