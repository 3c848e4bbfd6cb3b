package shell

import (
	"errors"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mcpdig/internal/lines"
)

const maxLine = 16 << 20

var errLongLine = errors.New("the line is longer than 16 MiB\nput a large value in a file, and give it as NAME=@FILE")

// A Script hands out the lines of a stream as they arrive.
type Script struct {
	lines *lines.Reader
	read  int
}

// NewScript reads source, decoded as its byte-order mark says.
func NewScript(source io.Reader) *Script {
	return &Script{lines: lines.NewReader(lines.AnyEnding(transform.NewReader(source, unicode.BOMOverride(transform.Nop))), maxLine)}
}

// Next returns a line and its number, or io.EOF.
func (s *Script) Next() (line string, number int, err error) {
	number = s.read + 1
	line, err = joinContinued(func(first bool) (string, error) {
		s.read++
		switch part, err := s.lines.Next(); {
		case errors.Is(err, lines.ErrTooLong):
			return "", errLongLine
		case !errors.Is(err, io.EOF):
			return part, err
		case part != "":
			return part, nil
		case !first:
			return "", errors.New("the script ends after a backslash, so its last command may be cut short")
		}
		return "", io.EOF
	})
	return line, number, err
}
