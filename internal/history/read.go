package history

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/record"
	"mcpdig/internal/verdict"
)

// Last stands for the newest record.
const Last = "last"

// ErrUnknown means that no record has an id.
var ErrUnknown = errors.New("unknown id")

// maxMatches bounds what a lookup counts, since a server may give every reply the same id.
const maxMatches = 100

// Find returns the newest record with this id, and how many older ones have it
// too. An id may be cut short for as long as it can mean only one record.
func (s *Store) Find(id string) (r record.Record, older int, err error) {
	matches, err := s.match(id)
	if err != nil {
		return r, 0, err
	}
	var text []byte
	if err := s.db.QueryRow("SELECT record FROM calls WHERE seq = ?", matches[0].seq).Scan(&text); err != nil {
		return r, 0, s.explain(err)
	}
	if json.Unmarshal(text, &r) != nil {
		return r, 0, damaged(s.path)
	}
	return r, len(matches) - 1, nil
}

type match struct {
	id  string
	seq int64
}

func (s *Store) match(id string) ([]match, error) {
	query := "SELECT id, seq FROM ids WHERE id = ?1 ORDER BY seq DESC LIMIT ?2"
	if id == Last {
		if s.behind != nil {
			return nil, fmt.Errorf("the last call cannot be told now: %w", s.behind)
		}
		query = "SELECT ?1, seq FROM calls ORDER BY seq DESC LIMIT min(?2, 1)"
	}
	fields := func(m *match) []any { return []any{&m.id, &m.seq} }
	matches, err := collect(s, fields, query, id, maxMatches)
	if err != nil || len(matches) > 0 {
		return matches, err
	}
	// No text sorts after the byte 0xff.
	matches, err = collect(s, fields, "SELECT id, seq FROM ids WHERE id > ?1 AND id < ?2 ORDER BY id, seq DESC LIMIT ?3", id, id+"\xff", maxMatches)
	switch {
	case err != nil:
		return nil, err
	case len(matches) == 0 || id == "":
		return nil, ErrUnknown
	}
	for _, m := range matches {
		if m.id != matches[0].id && m.seq != matches[0].seq {
			return nil, fmt.Errorf("%s is the start of several ids, such as %s and %s\ngive more of it", id, matches[0].id, m.id)
		}
	}
	return s.match(matches[0].id)
}

// A Filter chooses records. A field that is zero lets all through.
type Filter struct {
	// Server and Text may be any part of the server's name and of the record.
	Server, Text      string
	Tool, Class, Code string
	Since, Until      time.Time
	Limit             int
}

// An Entry is one line of a listing.
type Entry struct {
	ID        string        `json:"id"`
	Time      time.Time     `json:"time,omitzero"`
	Origin    record.Origin `json:"origin"`
	Server    string        `json:"server,omitempty"`
	Method    string        `json:"method,omitempty"`
	Name      string        `json:"name,omitempty"`
	Class     verdict.Class `json:"class"`
	Code      string        `json:"code,omitempty"`
	Ran       verdict.Ran   `json:"ran"`
	RequestID string        `json:"request_id,omitempty"`
	ElapsedMS float64       `json:"elapsed_ms,omitempty"`
}

// List returns the records that pass f, the last stored first.
func (s *Store) List(f Filter) ([]Entry, error) {
	query, args := "SELECT id, "+entryColumns+" FROM calls WHERE true", []any{}
	where := func(applies bool, condition string, arg any) {
		if applies {
			query, args = query+" AND "+condition, append(args, arg)
		}
	}
	where(f.Tool != "", "name = ?", f.Tool)
	where(f.Class != "", "class = ?", f.Class)
	where(f.Code != "", "code = ?", f.Code)
	where(!f.Since.IsZero(), "time >= ?", f.Since.UnixMicro())
	where(!f.Until.IsZero(), "time <= ?", f.Until.UnixMicro())
	where(f.Server != "", `server LIKE ? ESCAPE '\'`, containing(f.Server))
	quoted := string(rawjson.Quote(f.Text)) // as it stands inside the record
	where(f.Text != "", `record LIKE ? ESCAPE '\'`, containing(quoted[1:len(quoted)-1]))
	query += " ORDER BY seq DESC"
	if f.Limit > 0 {
		query, args = query+" LIMIT ?", append(args, f.Limit)
	}
	return collect(s, (*Entry).fields, query, args...)
}

// IDs returns the newest records, each under the id that Find would find it by:
// any of its ids that starts with prefix or, with no prefix, its request id
// unless a later record has that too.
func (s *Store) IDs(prefix string, limit int) ([]Entry, error) {
	if prefix == "" {
		const id = "iif(seq = (SELECT max(seq) FROM ids WHERE ids.id = request_id), request_id, calls.id), "
		return collect(s, (*Entry).fields, "SELECT "+id+entryColumns+" FROM calls ORDER BY seq DESC LIMIT ?", limit)
	}
	const found = "(SELECT id, seq FROM ids WHERE id >= ? AND id < ? ORDER BY seq DESC LIMIT ?) AS found"
	return collect(s, (*Entry).fields, "SELECT found.id, "+entryColumns+" FROM "+found+" JOIN calls USING (seq) ORDER BY seq DESC", prefix, prefix+"\xff", limit)
}

// entryColumns are those of an Entry, after its id.
const entryColumns = "time, origin, server, method, name, class, code, ran, request_id, elapsed_ms"

func (e *Entry) fields() []any {
	return []any{&e.ID, (*microseconds)(&e.Time), &e.Origin, &e.Server, &e.Method, &e.Name, &e.Class, &e.Code, &e.Ran, &e.RequestID, &e.ElapsedMS}
}

func containing(text string) string {
	return "%" + strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`).Replace(text) + "%"
}

type microseconds time.Time

var _ sql.Scanner = (*microseconds)(nil)

func (m *microseconds) Scan(column any) error {
	if count, ok := column.(int64); ok {
		*m = microseconds(time.UnixMicro(count))
	}
	return nil
}

// collect reads each row into the fields of a new T.
func collect[T any](s *Store, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := s.db.Query(query, args...)
	if err != nil {
		return nil, s.explain(err)
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		var item T
		if err := rows.Scan(fields(&item)...); err != nil {
			return nil, s.explain(err)
		}
		all = append(all, item)
	}
	return all, s.explain(rows.Err())
}
