package tty

import (
	"context"
	"io"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

const (
	inputDevice, outputDevice = "CONIN$", "CONOUT$"

	inputFlags, outputFlags = os.O_RDWR, os.O_RDWR

	ctrlD = 0x04
	// signalDelay is how long after it ends a read Ctrl-C may take to end a context.
	signalDelay = 100 * time.Millisecond
)

func (t *Terminal) readByte(ctx context.Context) (byte, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	console := windows.Handle(t.in.Fd())
	defer context.AfterFunc(ctx, func() { _ = windows.CancelIoEx(console, nil) })()
	var c [1]byte
	_, err := io.ReadFull(t.in, c[:])
	switch {
	case err != nil:
		select {
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-time.After(signalDelay):
			return 0, err
		}
	case c[0] == ctrlD: // a plain character here, which arrives with the rest of its line
		for err == nil && c[0] != '\n' {
			_, err = io.ReadFull(t.in, c[:])
		}
		return 0, io.EOF
	}
	return c[0], nil
}

func (t *Terminal) discardInput() { _ = windows.FlushConsoleInputBuffer(windows.Handle(t.in.Fd())) }
