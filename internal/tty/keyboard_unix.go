//go:build unix

package tty

import (
	"context"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// lull is the silence that ends a paste, which may arrive in several pieces.
	lull  = 5 * time.Millisecond
	ctrlD = 0x04
)

// Keys waits for a key in raw mode, and returns it with all that follow at once.
func (k Keyboard) Keys(ctx context.Context) ([]byte, error) {
	c, err := k.readByte(ctx)
	if err != nil {
		return nil, err
	}
	return k.appendWaiting([]byte{c}), nil
}

// TypedAhead takes all that has been typed and not read, a line that lacks its Enter too.
func (k Keyboard) TypedAhead() []byte {
	keys := k.appendWaiting(nil)
	restore, err := k.Raw()
	if err != nil {
		return keys
	}
	defer restore()
	for known := 0; ; time.Sleep(lull) {
		if keys = k.appendWaiting(keys); len(keys) == known || keys[len(keys)-1] == ctrlD {
			return keys
		}
		known = len(keys)
	}
}

func (k Keyboard) appendWaiting(keys []byte) []byte {
	for chunk := make([]byte, maxLine+1); ; {
		switch n, err := unix.Read(int(k.in.Fd()), chunk); {
		case err != nil:
			return keys
		case n == 0: // how the terminal's own line editing passes on Ctrl-D, and how a closed one reads
			return append(keys, ctrlD)
		default:
			keys = append(keys, chunk[:n]...)
		}
	}
}
