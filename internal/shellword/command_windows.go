package shellword

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/windows"
)

// wrapBatch starts cmd.exe in so many words if the program is a batch file.
// Left to itself Windows would too, but with arguments that are not quoted for it.
func wrapBatch(cmd *exec.Cmd) error {
	program, err := programFile(cmd)
	if err != nil || !isBatch(program) {
		return err
	}
	line, err := batchLine(program, cmd.Args[1:])
	if err != nil {
		return err
	}
	system, err := windows.GetSystemDirectory()
	cmd.Path, cmd.SysProcAttr = filepath.Join(system, "cmd.exe"), &syscall.SysProcAttr{CmdLine: line}
	return err
}

// programFile returns the file that cmd would start, with the extension that it may leave out.
func programFile(cmd *exec.Cmd) (string, error) {
	path := cmd.Path
	if filepath.VolumeName(path) == "" && !os.IsPathSeparator(path[0]) {
		path = filepath.Join(cmd.Dir, path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return exec.LookPath(path)
}
