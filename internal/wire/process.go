package wire

import (
	"io"
	"os"
	"os/exec"
	"time"

	"mcpdig/internal/shellword"
)

// A Command starts a stdio server. No shell gets to act on its words.
type Command struct {
	Words []string
	// Env is added to our own environment.
	Env []string
	Dir string
	// Grace, if set, is all the time that the server gets to leave before it is killed.
	Grace time.Duration
}

// A Process is a running server, together with every process that it starts.
type Process struct {
	Stdin  io.WriteCloser
	Stdout io.ReadCloser
	// Exited is closed once the server itself has ended and its stderr is in.
	Exited <-chan struct{}

	cmd   *exec.Cmd
	tree  processTree
	grace time.Duration
}

// Start runs command, copying its stderr to the given writer.
func Start(command Command, stderr io.Writer) (*Process, error) {
	cmd := shellword.Command(command.Dir, command.Words...)
	cmd.Stderr, cmd.WaitDelay = stderr, lastWordsWait
	cmd.Env = append(cmd.Environ(), command.Env...)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	// Wait would close a StdoutPipe under us, losing the server's last reply.
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childStdout.Close()
	cmd.Stdout = childStdout
	tree, err := startTree(cmd)
	if err != nil {
		stdout.Close()
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // State tells
	}()
	return &Process{Stdin: stdin, Stdout: stdout, Exited: exited, cmd: cmd, tree: tree, grace: command.Grace}, nil
}

// Wait reports whether the server ends within d.
func (p *Process) Wait(d time.Duration) bool {
	select {
	case <-p.Exited:
		return true
	case <-time.After(d):
		return false
	}
}

// State says how the server ended. It is valid once Exited is closed.
func (p *Process) State() *os.ProcessState { return p.cmd.ProcessState }

// Stop closes the server's stdin, asks it to end if it stays, and then kills
// whatever is left of it and its children.
func (p *Process) Stop(patience time.Duration) {
	p.Stdin.Close()
	if p.grace > 0 {
		p.Wait(p.grace)
	} else if !p.Wait(patience) {
		p.tree.terminate()
		p.Wait(time.Second)
	}
	p.tree.kill()
	p.Wait(time.Second)
	p.Stdout.Close()
}
