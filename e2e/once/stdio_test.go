package once

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"sync"
)

// relay is the stdio server as mcpdig starts it. The work is done in the test's
// process, so that the count outlives a kill.
func relay() {
	line, err := net.Dial("tcp", os.Args[1])
	if err != nil {
		os.Exit(1)
	}
	fmt.Fprintln(line, os.Getpid())
	go func() {
		_, _ = io.Copy(line, os.Stdin)
		_ = line.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(os.Stdout, line)
}

func (w *world) serveStdio(listener net.Listener) {
	for line, err := w.accept(listener); err == nil; line, err = w.accept(listener) {
		go (&child{w: w, line: line}).serve()
	}
}

// A child is one process of the stdio server.
type child struct {
	w       *world
	line    *net.TCPConn
	process *os.Process
	writing sync.Mutex
}

func (c *child) serve() {
	defer c.line.Close()
	lines := bufio.NewScanner(c.line)
	lines.Scan()
	pid, err := strconv.Atoi(lines.Text())
	if err != nil {
		return
	}
	c.process, _ = os.FindProcess(pid)
	for lines.Scan() {
		x := &turn{server: c.w.current(), ctx: c.w.ctx, message: lines.Text(), send: c.send}
		if f := c.w.next(targetOf(x.message), ""); targetOf(x.message) == calls {
			go c.take(x, f) // it may wait for an answer
		} else {
			c.take(x, f)
		}
	}
}

func (c *child) send(message string) {
	if message != "" {
		c.write(oneLine(message) + "\n")
	}
}

func (c *child) write(text string) {
	c.writing.Lock()
	defer c.writing.Unlock()
	_, _ = io.WriteString(c.line, text)
}

func (c *child) take(x *turn, f fault) {
	c.w.busy.RLock()
	defer c.w.busy.RUnlock()
	var reply string
	if f.Kind == none || f.Kind == cutReply || f.late() {
		reply = x.handle()
	}
	if f.Kind != none {
		c.w.struck(targetOf(x.message), f)
	}
	switch f.Kind {
	case none:
		c.send(reply)
	case rpcRefusal, rpcFailure:
		if x.id() == "" || targetOf(x.message) == answers {
			// As some servers answer a notification. It must not pass for a refusal of the call.
			c.send(failure("null", -32600, "what is this?"))
		} else {
			c.send(f.rpcError(x))
		}
	case cutReply:
		reply = oneLine(reply)
		c.write(reply[:min(f.N/3, len(reply))])
		c.line.Close()
	case kill:
		_ = c.process.Kill()
	case interrupt:
		if c.w.pressCtrlC(); f.N%2 == 0 {
			c.send(reply)
		}
	case stall:
	default:
		c.line.Close()
	}
}
