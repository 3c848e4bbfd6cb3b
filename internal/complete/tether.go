package complete

import (
	"io"
	"time"

	"mcpdig/internal/shellword"
)

// tetherGrace is how long a server may take to leave by itself.
const tetherGrace = 100 * time.Millisecond

// Tether runs a stdio server, and returns when that ends or soon after stdin
// does. A process that does only this stands in for a server that is prompt to
// exit, so that the rest of its process tree is killed with no further wait.
func Tether(words []string, stdin io.Reader, stdout io.Writer) error {
	server := shellword.Command("", words...)
	server.Stdout = stdout
	requests, err := server.StdinPipe()
	if err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return err
	}
	over := make(chan error, 2)
	go func() { over <- server.Wait() }()
	go func() {
		_, err := io.Copy(requests, stdin)
		requests.Close()
		time.Sleep(tetherGrace)
		over <- err
	}()
	return <-over
}
