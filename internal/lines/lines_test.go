package lines

import (
	"errors"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpdig/internal/seeded"
)

func TestLinesComeBackUpToTheLimit(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		limit := rapid.SampledFrom([]int{1, 5, 16<<10 - 1, 16 << 10, 40_000}).Draw(t, "limit")
		lengths := rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, limit - 1, limit, limit + 1, limit + 3, 3 * limit}), 0, 8).Draw(t, "lengths")
		ending := rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending")
		var text strings.Builder
		for _, length := range lengths {
			text.WriteString(strings.Repeat("x", length) + ending)
		}
		r := NewReader(strings.NewReader(text.String()+"z"), int64(limit))
		for _, length := range lengths {
			line, err := r.Next()
			if length > limit && errors.Is(err, ErrTooLong) {
				return
			}
			if length > limit || err != nil || len(line) != length {
				t.Fatalf("a line of %d bytes gives %d, %v", length, len(line), err)
			}
		}
		if line, err := r.Next(); line != "z" || !errors.Is(err, io.EOF) {
			t.Fatalf("the unended last line gives %q, %v", line, err)
		}
	})
}

func TestLongLineIsRefusedBeforeItsEnd(t *testing.T) {
	source := strings.NewReader(strings.Repeat("x", 1<<20))
	if _, err := NewReader(source, 100).Next(); !errors.Is(err, ErrTooLong) || source.Len() < 1<<19 {
		t.Errorf("got %v, with %d bytes left", err, source.Len())
	}
}
