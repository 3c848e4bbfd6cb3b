//go:build windows

package tty

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sys/windows"
)

// lull is the silence that ends a paste, which may arrive in several pieces.
const lull = 25 * time.Millisecond

// Keys waits for a key in raw mode, and returns it with all that follow at once.
func (k Keyboard) Keys(ctx context.Context) ([]byte, error) {
	defer context.AfterFunc(ctx, func() { _ = windows.CancelIoEx(windows.Handle(k.in.Fd()), nil) })()
	keys := make([]byte, maxLine)
	n, err := k.in.Read(keys)
	return keys[:n], cmp.Or(ctx.Err(), err)
}

// TypedAhead takes all that has been typed and not read.
func (k Keyboard) TypedAhead() []byte {
	restore, err := k.Raw()
	if err != nil {
		return nil
	}
	defer restore()
	var typed []byte
	for {
		ctx, cancel := context.WithTimeout(context.Background(), lull)
		keys, err := k.Keys(ctx)
		cancel()
		if typed = append(typed, keys...); err != nil {
			return typed
		}
	}
}
