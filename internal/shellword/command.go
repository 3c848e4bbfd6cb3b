package shellword

import "os/exec"

// Command returns the command that runs words in dir, or in our own folder if
// dir is empty. Each word reaches the program as text, also on Windows when the
// program is a batch file, as npx is.
func Command(dir string, words ...string) *exec.Cmd {
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir = dir
	if cmd.Err == nil && cmd.Path != "" {
		cmd.Err = wrapBatch(cmd)
	}
	return cmd
}
