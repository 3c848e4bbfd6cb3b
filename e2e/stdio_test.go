package e2e

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	"mcpdig/internal/mcp"
)

func TestStdioProbeOfAnOlderServer(t *testing.T) {
	type older struct {
		probe     act
		restarted bool
	}
	eachCase(t, map[string]older{
		"exits":   {func(x *turn) { x.exit(1, "unknown method") }, true},
		"null id": {replyHTTP(0, `{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"what?"}}`), false},
		"silent":  {(*turn).hang, false},
	}, func(t *testing.T, o older) {
		s := newScripted(t, mcp.Legacy).on(mcp.Discover, o.probe)
		callT(t, s.stdio()).exits(0).has("protocol", mcp.Legacy)
		if restarted := s.gotTimes(mcp.Discover, 1)[0].process != s.gotTimes(mcp.CallTool, 1)[0].process; restarted != o.restarted {
			t.Errorf("restarted: %t, want %t", restarted, o.restarted)
		}
	})
}

func TestLateAnswerToTheProbeWins(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern).on(mcp.Discover, func(x *turn) {
		x.server.await(mcp.Initialize)
		usually(x)
	})
	callT(t, s.stdio(), "--timeout", shortTimeout.String()).exits(0).has("protocol", mcp.Modern)
	s.gotTimes(mcp.Initialized, 0)
}

func TestStderrExplainsAServersDeath(t *testing.T) {
	t.Parallel()
	die := func(x *turn) { x.exit(3, "starting\nno database at /var/mail.db") }
	s := newScripted(t, mcp.Modern).on(mcp.CallTool, die)
	callT(t, s.stdio(), "--retry", "2").exits(6).has("code", "server_exited", "ran", "maybe").shows("no database", "exit status 3")
	s.gotTimes(mcp.CallTool, 1)

	s = newScripted(t, mcp.Legacy).on(mcp.Discover, die).on(mcp.Initialize, die)
	callT(t, s.stdio()).exits(6).has("code", "server_exited", "ran", "no").shows("no database")
	s.gotTimes(mcp.Initialize, 1)
}

func TestStdoutThatIsNoReply(t *testing.T) {
	type output struct{ before, warning string }
	eachCase(t, map[string]output{
		"log line":      {"listening\n", "stdout_noise"},
		"JSON log":      {`{"level":"warn","error":"slow disk"}` + "\n", "stdout_noise"},
		"blank lines":   {"\r\n\n\ufeff", ""},
		"another reply": {`{"jsonrpc":"2.0","id":99,"error":{"code":-32601,"message":"no"}}` + "\n", ""},
	}, func(t *testing.T, o output) {
		s := newScripted(t, mcp.Modern).on(mcp.CallTool, func(x *turn) {
			x.write(o.before + x.reply("result", textResult("done"))) // its last words need no line break
			x.exit(0, "")
		})
		callT(t, s.stdio()).exits(0).has("data", "done", "warnings.0.code", o.warning)
	})
}

func TestNoProcessOutlivesTheCommand(t *testing.T) {
	type ending struct {
		call        act
		signal      os.Signal
		closeStdout bool
		exit        int
	}
	eachCase(t, map[string]ending{
		"success":        {call: usually},
		"server stays":   {call: func(x *turn) { x.process.do(order{Stubborn: true}); usually(x) }},
		"server dies":    {call: func(x *turn) { x.exit(1, "") }, exit: 6},
		"SIGINT":         {call: (*turn).hang, signal: os.Interrupt, exit: 6},
		"SIGTERM":        {call: (*turn).hang, signal: syscall.SIGTERM, exit: 6},
		"reader is gone": {call: usually, closeStdout: true},
	}, func(t *testing.T, e ending) {
		children := make(chan net.Conn, 1)
		s := newScripted(t, mcp.Modern).on(mcp.CallTool, func(x *turn) {
			child, _ := x.startChild()
			children <- child
			e.call(x)
		})
		cmd := newUser(t).command("call", s.stdio(), "t")
		if e.closeStdout {
			stdout, err := cmd.StdoutPipe()
			must(t, err)
			must(t, stdout.Close())
		}
		must(t, cmd.Start())
		call := s.await(mcp.CallTool)
		if call.process == nil {
			t.FailNow()
		}
		child := <-children
		if child == nil {
			t.Fatal("the server started no child")
		}
		defer child.Close()
		if e.signal != nil {
			must(t, cmd.Process.Signal(e.signal))
		}
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != e.exit {
			t.Errorf("%s, want exit %d", cmd.ProcessState, e.exit)
		}
		must(t, child.SetDeadline(time.Now().Add(hung)))
		if _, err := io.ReadAll(child); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Error("the server's child is still there")
		}
		if call.pause(hung) {
			t.Error("the server is still there")
		}
	})
}
