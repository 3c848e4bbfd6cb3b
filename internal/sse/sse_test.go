package sse

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"

	"mcpdig/internal/lines"
	"mcpdig/internal/seeded"
)

func readAll(r *Reader) ([]Event, error) {
	var events []Event
	for {
		event, err := r.Next()
		if err != nil {
			return events, err
		}
		events = append(events, event)
	}
}

func TestEvents(t *testing.T) {
	for stream, want := range map[string][]Event{
		"\ufeffdata: a\n\n":             {{Data: "a"}},
		"data:  a: b\ndata\ndata:c\n\n": {{Data: " a: b\n\nc"}},
		"event: message\ndata: a\n\n":   {{Data: "a"}},
		"data: a\nevent: endpoint\n\n":  {{Type: "endpoint", Data: "a"}},
		"event: ping\n\ndata: a\n\n":    {{Data: "a"}},
		": data: a\nDATA: b\nid: 1\n\n": nil,
		"data: a\n\ndata: b\n":          {{Data: "a"}, {Data: "b", Unterminated: true}},
	} {
		if got, err := readAll(NewReader(strings.NewReader(stream), 100)); !slices.Equal(got, want) || !errors.Is(err, io.EOF) {
			t.Errorf("%q gives %+v, %v; want %+v", stream, got, err, want)
		}
	}
}

func TestOnlyWholeFieldsCountForResuming(t *testing.T) {
	r := NewReader(strings.NewReader("id: 1\nretry: 20\n\nid: a\x00\nretry: -1\n\nid: 2\nretry: 3"), 100)
	if _, err := readAll(r); r.LastID != "1" || r.Retry != 20*time.Millisecond {
		t.Errorf("id %q, retry %s, %v; want 1 and 20ms", r.LastID, r.Retry, err)
	}
}

func TestEventPastTheLimit(t *testing.T) {
	for _, stream := range []string{"data: " + strings.Repeat("x", 100), strings.Repeat("data: x\n", 100)} {
		if got, err := readAll(NewReader(strings.NewReader(stream+"\n\n"), 100)); got != nil || !errors.Is(err, lines.ErrTooLong) {
			t.Errorf("%.20q gives %v, %v", stream, got, err)
		}
	}
}

func TestEventIsHandedOverWithoutReadingOn(t *testing.T) {
	open := io.MultiReader(strings.NewReader("data: a\r\r"), iotest.ErrReader(errors.New("read too far")))
	if got, err := NewReader(open, 100).Next(); got != (Event{Data: "a"}) || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestLineEndingsAndChunksChangeNothing(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		var stream strings.Builder
		var want []Event
		ending := rapid.SampledFrom([]string{"\n", "\r", "\r\n"}).Draw(t, "ending")
		for _, data := range rapid.SliceOf(rapid.StringMatching(`[^\r]*`)).Draw(t, "events") {
			stream.WriteString(": comment" + ending + "data: " + strings.ReplaceAll(data, "\n", ending+"data: ") + ending + ending)
			want = append(want, Event{Data: data})
		}
		for _, chunked := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.HalfReader, iotest.DataErrReader} {
			if got, _ := readAll(NewReader(chunked(strings.NewReader(stream.String())), 1<<20)); !slices.Equal(got, want) {
				t.Fatalf("got %+v, want %+v", got, want)
			}
		}
	})
}
