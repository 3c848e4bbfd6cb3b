package tty

import (
	"context"
	"io"
	"os"
	"time"
	"unsafe"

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
	pressed := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(pressed)
		t.pressEnter()
	})
	c, err := t.nextByte()
	if err != nil {
		select {
		case <-pressed:
		case <-time.After(signalDelay):
		}
	}
	if !stop() {
		<-pressed
		t.skipLine(c, err) // what was half typed answers nothing
		t.discardInput()
		return 0, ctx.Err()
	}
	if c == ctrlD { // a plain character here, which arrives with the rest of its line
		t.skipLine(c, err)
		return 0, io.EOF
	}
	return c, err
}

func (t *Terminal) nextByte() (byte, error) {
	var c [1]byte
	_, err := io.ReadFull(t.in, c[:])
	return c[0], err
}

// skipLine reads on from the last result of nextByte to the end of its line.
func (t *Terminal) skipLine(c byte, err error) {
	for err == nil && c != '\n' {
		c, err = t.nextByte()
	}
}

// A keyEvent is an INPUT_RECORD that holds a KEY_EVENT_RECORD.
type keyEvent struct {
	kind, _                     uint16
	down                        int32
	repeat, key, scanCode, char uint16
	modifiers                   uint32
}

// pressEnter ends a read, also one that is only about to begin. CancelIoEx would
// miss that one, and leave the console collecting a line for a reader that is gone.
func (t *Terminal) pressEnter() {
	enter := keyEvent{kind: windows.KEY_EVENT, down: 1, repeat: 1, key: windows.VK_RETURN, char: '\r'}
	var written uint32
	_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("WriteConsoleInputW").
		Call(t.in.Fd(), uintptr(unsafe.Pointer(&enter)), 1, uintptr(unsafe.Pointer(&written)))
}

func (t *Terminal) discardInput() { _ = windows.FlushConsoleInputBuffer(windows.Handle(t.in.Fd())) }
