package wire

import (
	"cmp"
	"os/exec"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

const errRefused = windows.WSAECONNREFUSED

// A processTree is a job object. Windows ends all its processes when its last
// handle closes, so they die even if mcpdig is killed outright.
type processTree struct {
	job windows.Handle
	// kill closes the handle only once: by a second time its number may be another's.
	kill func()
}

func startTree(cmd *exec.Cmd) (processTree, error) {
	job, err := newJob()
	tree := processTree{job, sync.OnceFunc(func() { _ = windows.CloseHandle(job) })}
	if err == nil {
		err = tree.start(cmd)
	}
	if err != nil {
		tree.kill()
	}
	return tree, err
}

// start holds the server back until it is in the job, so that no child of its is born outside.
func (t processTree) start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, new(syscall.SysProcAttr))
	// A group of its own keeps the console's Ctrl-C from the server.
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP
	if err := cmd.Start(); err != nil {
		return err
	}
	var joinErr error
	err := cmd.Process.WithHandle(func(process uintptr) {
		if joinErr = windows.AssignProcessToJobObject(t.job, windows.Handle(process)); joinErr == nil {
			joinErr = resume(process)
		}
	})
	if err = cmp.Or(err, joinErr); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	return err
}

// resume stands in for ResumeThread, since os/exec does not keep the thread's handle.
func resume(process uintptr) error {
	status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(process)
	if status != 0 {
		return windows.NTStatus(status)
	}
	return nil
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
