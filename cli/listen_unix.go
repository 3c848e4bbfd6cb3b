//go:build unix

package cli

import (
	"context"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"mcpdig/internal/wire"
)

// awaitHangUp reports whether the reader of a pipe left before ctx ended. On a
// quiet stream, the write that would tell may be hours away.
func awaitHangUp(ctx context.Context, out io.Writer) bool {
	file, ok := out.(*os.File)
	for ok && wire.Sleep(ctx, 250*time.Millisecond) {
		pipe := []unix.PollFd{{Fd: int32(file.Fd()), Events: unix.POLLOUT}}
		if _, err := unix.Poll(pipe, 0); err == nil && pipe[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
			return true
		}
	}
	return false
}
