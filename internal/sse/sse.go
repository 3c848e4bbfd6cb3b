// Package sse reads server-sent events. Unlike a browser, it also hands over an
// event that the stream cut short, since that may be a whole reply.
package sse

import (
	"io"
	"strconv"
	"strings"
	"time"

	"mcpdig/internal/lines"
)

// maxLines bounds the data lines of one event, each of which costs memory even if it is empty.
const maxLines = 4 << 20

// An Event is one block of a stream that carried data.
type Event struct {
	// Type is "" for the default type, message.
	Type string
	Data string
	// Unterminated is set when the stream ended before the closing blank line.
	Unterminated bool
}

// A Reader reads the events of one stream.
type Reader struct {
	// LastID and Retry are what the server gave for resuming the stream.
	LastID string
	Retry  time.Duration

	lines   *lines.Reader
	max     int64
	id      string
	started bool
	err     error
}

// NewReader returns a Reader that fails with lines.ErrTooLong on an event of more than maxBytes.
func NewReader(r io.Reader, maxBytes int64) *Reader {
	return &Reader{lines: lines.NewReader(lines.AnyEnding(r), maxBytes), max: maxBytes}
}

// After has r continue a stream whose last event had the given id, and returns r.
func (r *Reader) After(id string) *Reader {
	r.LastID, r.id = id, id
	return r
}

// Next returns the next event, or the error that ended the stream.
func (r *Reader) Next() (Event, error) {
	var event Event
	var data []string
	var size int64
	for r.err == nil {
		var line string
		line, r.err = r.lines.Next()
		if !r.started {
			line, r.started = strings.TrimPrefix(line, "\ufeff"), true
		}
		if line == "" && r.err == nil {
			r.LastID = r.id
			if data != nil {
				break
			}
			event.Type = ""
			continue
		}
		field, value, _ := strings.Cut(line, ":")
		value = strings.TrimPrefix(value, " ")
		switch field {
		case "data":
			data = append(data, value)
			if size += int64(len(line)); size > r.max || len(data) > maxLines {
				data, r.err = nil, lines.ErrTooLong
			}
		case "event":
			event.Type = value
		default:
			r.note(field, value)
		}
	}
	if data == nil {
		return Event{}, r.err
	}
	if event.Type == "message" {
		event.Type = ""
	}
	event.Data, event.Unterminated = strings.Join(data, "\n"), r.err != nil
	return event, nil
}

func (r *Reader) note(field, value string) {
	switch field {
	case "id":
		if !strings.Contains(value, "\x00") {
			r.id = value
		}
	case "retry":
		if ms, err := strconv.ParseUint(value, 10, 32); err == nil && r.err == nil {
			r.Retry = time.Duration(ms) * time.Millisecond
		}
	}
}
