package e2e

import (
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
)

// Keys that a terminal acts on.
const (
	ctrlC = "\x03"
	ctrlD = "\x04"
)

const terminalWidth = 100

// A terminal is mcpdig at work on a controlling terminal. Its steps can be chained:
//
//	u.onTerminal("call", ...).answer("[y/N] ", "y").wait().exits(0)
type terminal struct {
	*process
	keyboard *os.File
	changed  chan struct{} // signalled after each read, and closed when the terminal is

	mu      sync.Mutex
	written strings.Builder

	seen int // how much of the screen expect has passed
}

// onTerminal starts mcpdig with all three of its streams on a terminal.
func (u *user) onTerminal(args ...string) *terminal {
	u.t.Helper()
	return u.startTerminal(terminalWidth, false, args)
}

// onTerminalPiped is onTerminal with stdout led to a pipe.
func (u *user) onTerminalPiped(args ...string) *terminal {
	u.t.Helper()
	return u.startTerminal(terminalWidth, true, args)
}

func (u *user) startTerminal(columns uint16, piped bool, args []string) *terminal {
	u.t.Helper()
	p := &process{Cmd: u.command(args...), t: u.t}
	p.Env = append([]string{"TERM=xterm-256color"}, p.Env...)
	p.SysProcAttr.Setctty = true
	if piped {
		p.Stdout = &p.stdout
	}
	keyboard, err := pty.StartWithAttrs(p.Cmd, &pty.Winsize{Rows: 40, Cols: columns}, p.SysProcAttr)
	must(u.t, err)
	u.t.Cleanup(func() { _ = keyboard.Close() })
	term := &terminal{process: p, keyboard: keyboard, changed: make(chan struct{}, 1)}
	go term.watch()
	return term
}

func (term *terminal) watch() {
	defer close(term.changed)
	for chunk := make([]byte, 4096); ; {
		n, err := term.keyboard.Read(chunk)
		term.mu.Lock()
		term.written.Write(chunk[:n])
		term.mu.Unlock()
		if err != nil {
			return
		}
		select {
		case term.changed <- struct{}{}:
		default:
		}
	}
}

// raw returns all that the terminal was sent, control codes included.
func (term *terminal) raw() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.written.String()
}

// screen returns the text of raw.
func (term *terminal) screen() string {
	return strings.ReplaceAll(ansi.Strip(term.raw()), "\r\n", "\n")
}

// expect waits for each text in turn, after whatever was expected before.
func (term *terminal) expect(texts ...string) *terminal {
	term.t.Helper()
	for _, text := range texts {
		for open := true; !term.pass(text); open = term.await() {
			if !open {
				term.t.Fatalf("%q never came after the first %d bytes of:\n%s", text, term.seen, term.screen())
			}
		}
	}
	return term
}

func (term *terminal) pass(text string) bool {
	screen := term.screen()
	at := strings.Index(screen[min(term.seen, len(screen)):], text)
	if at >= 0 {
		term.seen += at + len(text)
	}
	return at >= 0
}

// await waits for more output, and reports whether any can still come.
func (term *terminal) await() bool {
	select {
	case _, open := <-term.changed:
		return open
	case <-time.After(hung):
		return false
	}
}

// press types keys, with no Enter after them.
func (term *terminal) press(keys string) *terminal {
	term.t.Helper()
	_, err := term.keyboard.WriteString(keys)
	must(term.t, err)
	return term
}

// answer waits for prompt, then types line and Enter.
func (term *terminal) answer(prompt, line string) *terminal {
	term.t.Helper()
	return term.expect(prompt).press(line + "\r")
}

// wait waits for the exit. The result's stderr is the screen, and its stdout what was piped.
func (term *terminal) wait() result {
	r := term.process.wait()
	for term.await() {
	}
	r.stderr = term.screen()
	return r
}

func TestTerminalGetsColourUnlessRefused(t *testing.T) {
	t.Parallel()
	for env, coloured := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false, "TERM=dumb": false} {
		term := newUser(t, env).onTerminal("tools", "demo")
		term.expect("send_email").wait().exits(0)
		if got := strings.Contains(term.raw(), "\x1b"); got != coloured {
			t.Errorf("with %s the terminal gets escapes: %t, want %t", env, got, coloured)
		}
	}
}

func TestTourFitsTwoScreens(t *testing.T) {
	t.Parallel()
	const columns, rows = 80, 2 * 25
	screen := newUser(t).startTerminal(columns, false, []string{"demo"}).wait().exits(0).stderr
	if used := strings.Count(ansi.Hardwrap(screen, columns, true), "\n"); used >= rows {
		t.Errorf("the tour takes %d rows of %d:\n%s", used, rows, screen)
	}
}

func TestTraceOnATerminalKeepsTheCallInSight(t *testing.T) {
	t.Parallel()
	const lastTool = `"name":"stats"`
	args := []string{"tools", "demo", "-v", "--get", "class"}
	u := newUser(t)
	u.onTerminal(args...).wait().exits(0).shows("in all)").hides(lastTool)
	u.run(args...).exits(0).shows(lastTool)
}
