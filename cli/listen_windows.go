package cli

import (
	"context"
	"io"
)

// awaitHangUp leaves a closed pipe to be found by the next write.
func awaitHangUp(context.Context, io.Writer) bool { return false }
