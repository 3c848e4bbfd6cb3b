package lines

import (
	"errors"
	"io"
	"strings"
	"testing"
)

func FuzzNext(f *testing.F) {
	f.Add("a\r\n\nbcd\rlast", uint8(8))
	f.Add("abc\r\nabcd\n", uint8(3))
	f.Fuzz(func(t *testing.T, text string, limit uint8) {
		reader, all := NewReader(strings.NewReader(text), int64(limit)), strings.Split(text, "\n")
		for i, want := range all {
			got, err := reader.Next()
			if want = strings.TrimSuffix(want, "\r"); len(want) > int(limit) {
				if !errors.Is(err, ErrTooLong) {
					t.Fatalf("line %d is past the limit, and gives %q, %v", i, got, err)
				}
				return
			}
			if got != want || errors.Is(err, io.EOF) != (i == len(all)-1) {
				t.Fatalf("line %d is %q, %v; want %q", i, got, err, want)
			}
		}
	})
}
