package sse

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func FuzzChunksAndLineEndingsChangeNothing(f *testing.F) {
	f.Add("\ufeffid: 1\r\nevent: x\rdata: a\ndata\n\n: c\nretry: 5\ndata:b")
	f.Add("data: a\r\r\ndata: b\r\n\r")
	events := func(r io.Reader) (all []Event) {
		for reader := NewReader(r, 1<<20); ; {
			event, err := reader.Next()
			if err != nil {
				return append(all, Event{Type: reader.LastID, Data: reader.Retry.String()})
			}
			all = append(all, event)
		}
	}
	f.Fuzz(func(t *testing.T, stream string) {
		want := events(strings.NewReader(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(stream)))
		for _, r := range []io.Reader{strings.NewReader(stream), iotest.OneByteReader(strings.NewReader(stream))} {
			if got := events(r); !slices.Equal(got, want) {
				t.Fatalf("got %+v, want %+v", got, want)
			}
		}
	})
}
