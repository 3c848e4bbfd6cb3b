package e2e

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unsafe"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// A mishap is what goes wrong for one process. A timer would seldom hit a write
// that takes microseconds, so the process is traced, and killed at a system call.
type mishap struct {
	// killAt counts steps from 1: the calls that change a file of the user's.
	// A process that takes fewer is killed as it exits.
	killAt int
	// room is the size past which no file can grow.
	room uint64
}

const plenty = unix.RLIM_INFINITY

// suffer runs mcpdig on a terminal, typing each second text of dialogue after the
// first. It returns the steps that were reached; the exit is -1 after a kill.
func (u *user) suffer(m mishap, args, dialogue []string) (r result, steps int) {
	u.t.Helper()
	runtime.LockOSThread() // a tracer is a thread
	defer runtime.UnlockOSThread()
	dir, err := filepath.EvalSymlinks(u.dir)
	must(u.t, err)
	p := &process{Cmd: u.command(args...), t: u.t}
	p.Env = append([]string{"TERM=xterm-256color"}, p.Env...)
	p.SysProcAttr.Setctty, p.SysProcAttr.Ptrace = true, true
	keyboard, err := pty.StartWithAttrs(p.Cmd, &pty.Winsize{Rows: 40, Cols: 500}, p.SysProcAttr)
	must(u.t, err)
	defer keyboard.Close()
	term := &terminal{process: p, keyboard: keyboard, changed: make(chan struct{}, 1)}
	go term.watch()
	typed := make(chan struct{})
	go func() {
		defer close(typed)
		term.answerWhileAlive(dialogue)
	}()
	exit, steps, err := m.trace(p.Process.Pid, dir)
	must(u.t, err)
	<-typed
	r = term.wait()
	r.exit = exit
	return r, steps
}

func (term *terminal) answerWhileAlive(dialogue []string) {
	for i := 0; i < len(dialogue); i += 2 {
		for !term.pass(dialogue[i]) {
			if !term.await() {
				return
			}
		}
		_, _ = term.keyboard.WriteString(dialogue[i+1] + "\r")
	}
}

// trace follows the threads of a process, which has stopped at its start, to its end.
func (m mishap) trace(pid int, dir string) (exit, steps int, err error) {
	var status unix.WaitStatus
	if _, err := unix.Wait4(pid, &status, unix.WALL, nil); err != nil {
		return 0, 0, err
	}
	if m.room != plenty {
		if err := unix.Prlimit(pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: m.room, Max: m.room}, nil); err != nil {
			return 0, 0, err
		}
	}
	if err := unix.PtraceSetOptions(pid, unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_EXITKILL); err != nil {
		return 0, 0, err
	}
	for thread, signal := pid, 0; ; {
		_ = unix.PtraceSyscall(thread, signal) // it may have ended
		if thread, err = unix.Wait4(-pid, &status, unix.WALL, nil); err != nil {
			return 0, 0, err
		}
		switch signal = 0; {
		case !status.Stopped() && thread == pid:
			return status.ExitStatus(), steps, nil
		case !status.Stopped(), status.StopSignal() == unix.SIGTRAP, status.StopSignal() == unix.SIGSTOP:
		case status.StopSignal() != unix.SIGTRAP|0x80:
			signal = int(status.StopSignal())
		default:
			call := entering(thread)
			if call.changesFileIn(thread, dir) {
				steps++
			}
			if m.killAt > 0 && (steps == m.killAt || call.number == unix.SYS_EXIT_GROUP) {
				_ = unix.Kill(pid, unix.SIGKILL)
			}
		}
	}
}

// A systemCall is the start of Linux's ptrace_syscall_info.
type systemCall struct {
	op            uint8
	_             [23]byte
	number, first uint64
}

// entering returns a call of no known number if the thread is leaving one.
func entering(thread int) (call systemCall) {
	_, _, _ = unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(thread), unsafe.Sizeof(call), uintptr(unsafe.Pointer(&call)), 0, 0)
	if call.op != unix.PTRACE_SYSCALL_INFO_ENTRY {
		call.number = math.MaxUint64
	}
	return call
}

func (call systemCall) changesFileIn(thread int, dir string) bool {
	switch call.number {
	case unix.SYS_RENAMEAT, unix.SYS_UNLINKAT:
		return true
	case unix.SYS_WRITE, unix.SYS_PWRITE64, unix.SYS_FTRUNCATE, unix.SYS_FCHMOD, unix.SYS_FSYNC:
		file, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", thread, call.first))
		return strings.HasPrefix(file, dir) && !strings.Contains(file, "/cache/")
	}
	return false
}
