package wire

import (
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

const errRefused = windows.WSAECONNREFUSED

// A processTree is a job object. Windows ends all its processes when its last
// handle closes, so they die even if mcpdig is killed outright.
type processTree struct{ job windows.Handle }

func startTree(cmd *exec.Cmd) (processTree, error) {
	job, err := newJob()
	if err != nil {
		return processTree{}, err
	}
	// A group of its own keeps the console's Ctrl-C from the server.
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	if err = cmd.Start(); err == nil {
		var joinErr error
		err = cmd.Process.WithHandle(func(process uintptr) {
			joinErr = windows.AssignProcessToJobObject(job, windows.Handle(process))
		})
		if joinErr != nil {
			_, err = cmd.Process.Kill(), joinErr
		}
	}
	if err != nil {
		_ = windows.CloseHandle(job)
		return processTree{}, err
	}
	return processTree{job}, nil
}

func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return job, err
}

func (t processTree) terminate() { _ = windows.TerminateJobObject(t.job, 1) }
func (t processTree) kill()      { _ = windows.CloseHandle(t.job) }
