// Package lines reads lines that may be many megabytes long, up to a limit.
package lines

import (
	"bufio"
	"errors"
	"io"
	"strings"
)

// ErrTooLong reports a line past the limit.
var ErrTooLong = errors.New("line too long")

// A Reader differs from bufio.Scanner in returning each line as a string that
// was put together once, not copied at every doubling of a buffer.
type Reader struct {
	source   io.LimitedReader
	buffered *bufio.Reader
	max      int64
}

// NewReader returns a Reader of lines of at most maxBytes.
func NewReader(r io.Reader, maxBytes int64) *Reader {
	reader := &Reader{source: io.LimitedReader{R: r}, max: maxBytes}
	reader.buffered = bufio.NewReaderSize(&reader.source, 16<<10)
	return reader
}

// Next returns a line without its ending. With an error it returns what there
// was of the last line.
func (r *Reader) Next() (string, error) {
	r.source.N = r.max + int64(len("\r\n")) + 1
	line, err := r.buffered.ReadString('\n')
	line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
	if int64(len(line)) > r.max {
		return "", ErrTooLong
	}
	return line, err
}
