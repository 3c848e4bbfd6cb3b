package tty

import (
	"os"

	"golang.org/x/sys/windows"
)

// EnableEscapes asks the console to act on escape sequences, behind stdout,
// stderr and the prompt. It reports false if one of them would print them instead.
func EnableEscapes() bool {
	if console, err := os.OpenFile(outputDevice, outputFlags, 0); err == nil {
		defer console.Close()
		if !enableEscapes(console) {
			return false
		}
	}
	return enableEscapes(os.Stdout) && enableEscapes(os.Stderr)
}

func enableEscapes(file *os.File) bool {
	const escapes = windows.ENABLE_PROCESSED_OUTPUT | windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING
	handle := windows.Handle(file.Fd())
	var mode uint32
	isConsole := windows.GetConsoleMode(handle, &mode) == nil
	return !isConsole || windows.SetConsoleMode(handle, mode|escapes) == nil
}
