// Package e2e tests mcpdig as users meet it: a process, talking to servers on loopback.
package e2e

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"

	"mcpdig/cli"
)

// programs are put on PATH, each as a copy of the test binary, so that the race
// detector and coverage reach into them.
var programs = map[string]func(){
	"mcpdig": func() { os.Exit(cli.Main()) },
}

func TestMain(m *testing.M) { testscript.Main(m, programs) }

// hung is how long a test waits before it takes something to be stuck. It is no measure of speed.
const hung = 60 * time.Second

// A user runs mcpdig in a folder of their own, with no terminal.
type user struct {
	t *testing.T
	// dir is the working folder and HOME, and home is MCPDIG_HOME.
	dir, home string
	env       []string
	stdin     string
}

func newUser(t *testing.T, env ...string) *user {
	dir := t.TempDir()
	u := &user{t: t, dir: dir, home: filepath.Join(dir, "mcpdig-home")}
	u.env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "MCPDIG_HOME=" + u.home,
		"GORACE=atexit_sleep_ms=0", "GOCOVERDIR=" + os.Getenv("GOCOVERDIR")}, env...)
	return u
}

// write puts a file in the working folder.
func (u *user) write(name, content string) {
	u.t.Helper()
	path := filepath.Join(u.dir, name)
	must(u.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(u.t, os.WriteFile(path, []byte(content), 0o600))
}

// command returns mcpdig ready to start. It is killed when the test ends.
func (u *user) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(u.t.Context(), hung)
	u.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "mcpdig", args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = u.dir, u.env, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // no controlling terminal
	return cmd
}

// A process is mcpdig at work.
type process struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr strings.Builder
}

func (u *user) start(args ...string) *process {
	u.t.Helper()
	p := &process{Cmd: u.command(args...), t: u.t}
	p.Stdin, p.Stdout, p.Stderr = strings.NewReader(u.stdin), &p.stdout, &p.stderr
	must(u.t, p.Start())
	return p
}

func (p *process) wait() result {
	_ = p.Wait() // the exit code tells
	return result{t: p.t, args: p.Args, exit: p.ProcessState.ExitCode(), stdout: p.stdout.String(), stderr: p.stderr.String()}
}

func (u *user) run(args ...string) result {
	u.t.Helper()
	return u.start(args...).wait()
}

// serve runs a command that listens, and returns the URL that it prints first.
func (u *user) serve(args ...string) string {
	u.t.Helper()
	cmd := u.command(args...)
	stdout, err := cmd.StdoutPipe()
	must(u.t, err)
	must(u.t, cmd.Start())
	u.t.Cleanup(func() { _ = cmd.Wait() })
	url, err := bufio.NewReader(stdout).ReadString('\n')
	must(u.t, err)
	return strings.TrimSpace(url)
}

// A result is a finished command. Its checks can be chained.
type result struct {
	t              *testing.T
	args           []string
	exit           int
	stdout, stderr string
}

func (r result) failf(format string, args ...any) {
	r.t.Helper()
	r.t.Errorf(format, args...)
	r.t.Logf("%.500q\nexit %d\nstdout: %.2000s\nstderr: %.2000s", r.args, r.exit, r.stdout, r.stderr)
}

func (r result) exits(code int) result {
	r.t.Helper()
	if r.exit != code {
		r.failf("exit %d, want %d", r.exit, code)
	}
	return r
}

// get reads a gjson path from stdout.
func (r result) get(path string) gjson.Result { return gjson.Get(r.stdout, path) }

// has checks pairs of a path and its value as text. "" is also what an absent path has.
func (r result) has(pairs ...string) result {
	r.t.Helper()
	if !gjson.Valid(r.stdout) {
		r.failf("stdout is not JSON")
	}
	for i := 0; i < len(pairs); i += 2 {
		if got := r.get(pairs[i]).String(); got != pairs[i+1] {
			r.failf("%s is %.200q, want %.200q", pairs[i], got, pairs[i+1])
		}
	}
	return r
}

func (r result) prints(stdout string) result {
	r.t.Helper()
	if r.stdout != stdout {
		r.failf("stdout is %.200q, want %.200q", r.stdout, stdout)
	}
	return r
}

// shows checks that stdout or stderr holds each text, and hides that neither does.
func (r result) shows(texts ...string) result {
	r.t.Helper()
	return r.holds(true, texts)
}

func (r result) hides(texts ...string) result {
	r.t.Helper()
	return r.holds(false, texts)
}

func (r result) holds(want bool, texts []string) result {
	r.t.Helper()
	for _, text := range texts {
		if got := strings.Contains(r.stdout+r.stderr, text); got != want {
			r.failf("the output holds %q: %t, want %t", text, got, want)
		}
	}
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
