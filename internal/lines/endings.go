package lines

import (
	"bytes"
	"io"
)

// AnyEnding turns CR and CRLF into LF. A CR ends its line at once: waiting to
// see what follows would hold back the last line of an open stream.
func AnyEnding(r io.Reader) io.Reader { return &newlines{r: r} }

type newlines struct {
	r       io.Reader
	afterCR bool
}

func (n *newlines) Read(p []byte) (int, error) {
	count, err := n.r.Read(p)
	if !n.afterCR && bytes.IndexByte(p[:count], '\r') < 0 {
		return count, err
	}
	kept := p[:0]
	for _, c := range p[:count] {
		switch {
		case c == '\r':
			kept = append(kept, '\n')
		case c != '\n' || !n.afterCR:
			kept = append(kept, c)
		}
		n.afterCR = c == '\r'
	}
	return len(kept), err
}
