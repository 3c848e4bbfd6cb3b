package wire

import "syscall"

// dieWithParent ends the server even if mcpdig is killed outright.
func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }
