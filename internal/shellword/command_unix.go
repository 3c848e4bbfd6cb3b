//go:build unix

package shellword

import "os/exec"

// wrapBatch has nothing to do where a program gets its arguments as a list.
func wrapBatch(*exec.Cmd) error { return nil }
