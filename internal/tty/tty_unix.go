//go:build unix

package tty

import (
	"context"
	"errors"
	"io"
	"time"

	"golang.org/x/sys/unix"
)

const (
	inputDevice, outputDevice = "/dev/tty", "/dev/tty"

	inputFlags  = unix.O_RDONLY | unix.O_NOCTTY | unix.O_NONBLOCK
	outputFlags = unix.O_WRONLY | unix.O_NOCTTY

	// patience is the longest that an ended context goes unnoticed.
	patience = 25 * time.Millisecond
)

func (t *Terminal) readByte(ctx context.Context) (byte, error) {
	var c [1]byte
	for ctx.Err() == nil {
		switch n, err := unix.Read(int(t.in.Fd()), c[:]); {
		case errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR):
			t.awaitInput()
		case err != nil:
			return 0, err
		case n == 0:
			return 0, io.EOF
		default:
			return c[0], nil
		}
	}
	return 0, ctx.Err()
}

// awaitInput uses select because on macOS neither poll nor a read deadline works on /dev/tty.
func (t *Terminal) awaitInput() {
	fd := int(t.in.Fd())
	if fd >= unix.FD_SETSIZE {
		time.Sleep(patience)
		return
	}
	var readable unix.FdSet
	readable.Set(fd)
	timeout := unix.NsecToTimeval(patience.Nanoseconds())
	_, _ = unix.Select(fd+1, &readable, nil, nil, &timeout) // the next read reports any fault
}

func (t *Terminal) discardInput() {
	for line := make([]byte, maxLine); ; {
		if n, _ := unix.Read(int(t.in.Fd()), line); n <= 0 {
			return
		}
	}
}
