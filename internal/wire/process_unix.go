//go:build unix

package wire

import (
	"os/exec"
	"syscall"
)

const errRefused = syscall.ECONNREFUSED

// A processTree is a process group. Being apart from ours, it does not get the
// terminal's Ctrl-C, so a call can be cancelled in good order.
type processTree struct{ group int }

func startTree(cmd *exec.Cmd) (processTree, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	if err := cmd.Start(); err != nil {
		return processTree{}, err
	}
	return processTree{cmd.Process.Pid}, nil
}

func (t processTree) terminate() { _ = syscall.Kill(-t.group, syscall.SIGTERM) }
func (t processTree) kill()      { _ = syscall.Kill(-t.group, syscall.SIGKILL) }
