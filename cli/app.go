// Package cli is the command line: a file per command, each of which reads its
// flags, calls the packages below and hands the result to render.
package cli

import (
	"context"
	"io"
	"os"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"mcpdig/internal/ask"
	"mcpdig/internal/call"
	"mcpdig/internal/secret"
	"mcpdig/internal/tty"
	"mcpdig/render"
)

// An environment is what a command is handed from outside.
type environment struct {
	stdin   io.Reader
	stdout  io.Writer
	print   *render.Printer
	secrets *secret.Set
	// console returns nil if there is no terminal.
	console func() ask.Console
	browse  func(url string) error
	// configs holds what loadConfig has read.
	configs *sync.Map
	signals *signals
}

// An app is one run of one command.
type app struct {
	environment
	args []string
	options
	shared flagSets
	// intercept, if set, takes an outcome in place of printing it.
	intercept func(call.Outcome)
	// unrecorded keeps calls that are not the user's own out of the history.
	unrecorded bool
	// held is the connection of the shell that the command was typed in, if any.
	held   *session
	holder *holder
}

// Main runs the command in os.Args and returns its exit code.
func Main() int {
	ctx, signals := watchSignals()
	secrets := new(secret.Set)
	color := os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && tty.EnableEscapes()
	printer := render.New(signals.stream(os.Stdout), signals.stream(os.Stderr), color, secrets)
	env := environment{
		stdin: os.Stdin, stdout: os.Stdout, print: printer, secrets: secrets, browse: browse, configs: new(sync.Map), signals: signals,
		console: sync.OnceValue(func() ask.Console {
			terminal, err := tty.Open()
			if err != nil {
				return nil
			}
			return printer.Console(terminal)
		}),
	}
	return (&app{environment: env, args: os.Args[1:]}).run(ctx)
}

func (a *app) run(ctx context.Context) int { return a.execute(ctx, a.rootCommand()) }

func (a *app) execute(ctx context.Context, root *cobra.Command) int {
	a.secrets.AddWords(a.args)
	root.SetArgs(shieldCode(a.args))
	return a.exitCode(root.ExecuteContext(ctx))
}

func (s *signals) stream(file *os.File) render.Stream {
	width, _, err := term.GetSize(int(file.Fd()))
	return render.Stream{Writer: &output{file: file, insisted: s.impatience.Done()}, Terminal: err == nil, Width: width}
}

// input is stdin for as long as ctx lasts. Ctrl-C is ours to handle, so a read
// that waits on the terminal would otherwise ignore it.
func (a *app) input(ctx context.Context) io.Reader {
	return &interruptible{ctx: ctx, source: a.stdin}
}

type interruptible struct {
	ctx    context.Context
	source io.Reader
	pipe   *io.PipeReader
}

func (r *interruptible) Read(p []byte) (int, error) {
	if r.pipe == nil {
		var w *io.PipeWriter
		r.pipe, w = io.Pipe()
		context.AfterFunc(r.ctx, func() { w.CloseWithError(context.Cause(r.ctx)) })
		go func() {
			_, err := io.Copy(w, r.source)
			w.CloseWithError(err)
		}()
	}
	return r.pipe.Read(p)
}
