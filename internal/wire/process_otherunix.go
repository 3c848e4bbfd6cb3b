//go:build unix && !linux

package wire

import "syscall"

// dieWithParent has no counterpart here: if mcpdig is killed outright, the
// server is left with a closed stdin, which the protocol takes as goodbye.
func dieWithParent(*syscall.SysProcAttr) {}
