// Package tty reaches the person at the controlling terminal, wherever the
// standard streams lead.
package tty

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// ErrLineTooLong means that the terminal may have dropped the end of a line.
var ErrLineTooLong = errors.New("the line is longer than a terminal can take; give the value on the command line")

// maxLine is where Linux starts to drop what is typed, without a sign.
const maxLine = 4095

// A Terminal is the controlling terminal. It stays in its own line-editing
// mode, so there is nothing to restore, however the program ends.
type Terminal struct {
	in, out *os.File
}

// Open opens the controlling terminal, and fails if there is none. Lines typed
// so far are dropped: they were not meant for a question that nobody had seen.
func Open() (*Terminal, error) { return open(inputDevice, outputDevice) }

func open(input, output string) (*Terminal, error) {
	t, err := openDevices(input, output)
	if err == nil {
		t.discardInput()
	}
	return t, err
}

func openDevices(input, output string) (*Terminal, error) {
	in, err := os.OpenFile(input, inputFlags, 0)
	if err != nil {
		return nil, err
	}
	out, err := os.OpenFile(output, outputFlags, 0)
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	return &Terminal{in, out}, nil
}

func (t *Terminal) Write(text []byte) (int, error) { return t.out.Write(text) }

// File returns the terminal's output, for those who ask what it can show.
func (t *Terminal) File() *os.File { return t.out }

// Width returns the number of columns, or 80 if the terminal does not say.
func (t *Terminal) Width() int {
	if width, _, err := term.GetSize(int(t.out.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// Close releases the terminal.
func (t *Terminal) Close() error { return errors.Join(t.in.Close(), t.out.Close()) }

// ReadLine shows prompt and returns the next line, without its ending. It returns
// io.EOF on Ctrl-D, and ctx.Err() once ctx ends, and then reads nothing more.
func (t *Terminal) ReadLine(ctx context.Context, prompt string) (string, error) {
	if _, err := io.WriteString(t, prompt); err != nil {
		return "", err
	}
	var line []byte
	for {
		c, err := t.readByte(ctx)
		switch {
		case err != nil:
			_, _ = io.WriteString(t, "\n") // no Enter has ended the prompt's line
			return "", err
		case c != '\n':
			line = append(line, c)
		case len(line) >= maxLine:
			return "", ErrLineTooLong
		default:
			return strings.TrimSuffix(string(line), "\r"), nil
		}
	}
}
