// Package lines reads lines that may be many megabytes long, up to a limit.
package lines

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"sync/atomic"
)

// ErrTooLong reports a line past the limit.
var ErrTooLong = errors.New("line too long")

// Most replies are short, so the buffer grows only once a line has filled it.
const firstBuffer, fullBuffer = 2 << 10, 32 << 10

// A Reader differs from bufio.Scanner in returning each line as a string that
// is held about once.
type Reader struct {
	source   io.LimitedReader
	buffered *bufio.Reader
	max      int64
}

// NewReader returns a Reader of lines of at most maxBytes.
func NewReader(r io.Reader, maxBytes int64) *Reader {
	reader := &Reader{source: io.LimitedReader{R: r}, max: maxBytes}
	reader.buffered = bufio.NewReaderSize(&reader.source, firstBuffer)
	return reader
}

// Next returns a line without its ending. With an error it returns what there
// was of the last line.
func (r *Reader) Next() (string, error) {
	r.source.N = r.max + int64(len("\r\n")) + 1
	text, err := Text{Limit: r.source.N}, bufio.ErrBufferFull
	for errors.Is(err, bufio.ErrBufferFull) {
		var part []byte
		part, err = r.buffered.ReadSlice('\n')
		_, _ = text.Write(part)
		if errors.Is(err, bufio.ErrBufferFull) && r.buffered.Size() < fullBuffer {
			r.buffered = bufio.NewReaderSize(&r.source, fullBuffer)
		}
	}
	line := strings.TrimSuffix(strings.TrimSuffix(text.String(), "\n"), "\r")
	if int64(len(line)) > r.max {
		return "", ErrTooLong
	}
	return line, err
}

// A Text collects bytes whose number is not known, but is at most Limit.
type Text struct {
	strings.Builder
	Limit int64
}

// A command mostly reads one large reply, so the first text to grow long gets ample
// room at once: what is never written takes no memory, while each copy on the way
// does. Any other text doubles, or many would hold far more than they need.
const long, ample = 256 << 10, 64 << 20

var ampleGiven atomic.Bool

func (t *Text) Write(p []byte) (int, error) {
	if size := t.Len() + len(p); size > max(t.Cap(), long) && ampleGiven.CompareAndSwap(false, true) {
		t.Grow(int(max(0, min(ample, t.Limit)-int64(t.Len()))))
	}
	t.Grow(len(p))
	return t.Builder.Write(p)
}
