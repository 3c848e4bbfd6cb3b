package tty

import (
	"os"

	"golang.org/x/term"
)

// A Keyboard is the controlling terminal for a line editor, which reads key by key.
type Keyboard struct{ *Terminal }

// OpenKeyboard is Open, but keeps what has been typed so far.
func OpenKeyboard() (Keyboard, error) {
	t, err := openDevices(inputDevice, outputDevice)
	return Keyboard{t}, err
}

// Raw has keys arrive at once and unechoed, Ctrl-C among them, until restore is called.
func (k Keyboard) Raw() (restore func(), err error) {
	before, err := term.MakeRaw(int(k.in.Fd()))
	return func() { _ = term.Restore(int(k.in.Fd()), before) }, err // it fails only on a terminal that is gone
}

// Is reports whether stream is a terminal.
func Is(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
