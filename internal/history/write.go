package history

import (
	"cmp"
	"database/sql"
	"errors"
	"math"
	"time"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/record"
	"mcpdig/internal/verdict"
)

// pruneBatch bounds how long the lock is held.
const pruneBatch = 4096

// A row is a record with the columns that it is found by. Its JSON form is stored in the inbox.
type row struct {
	ID        string        `json:"id"`
	Stored    int64         `json:"stored"`
	Time      *int64        `json:"time,omitempty"`
	Origin    record.Origin `json:"origin"`
	Server    string        `json:"server"`
	Method    string        `json:"method"`
	Name      string        `json:"name"`
	Class     verdict.Class `json:"class"`
	Code      string        `json:"code"`
	Ran       verdict.Ran   `json:"ran"`
	RequestID string        `json:"request_id"`
	ElapsedMS float64       `json:"elapsed_ms"`
	IDs       []string      `json:"ids"`
	// Size is that of text, the record as JSON.
	Size int `json:"size"`
	text string
}

func rowOf(r record.Record) row {
	var made *int64
	if !r.Time.IsZero() {
		made = new(r.Time.UnixMicro())
	}
	v, text := r.Verdict, string(rawjson.Marshal(r))
	return row{r.ID, time.Now().UnixMicro(), made, r.Origin, r.Server, r.Method, r.Name,
		v.Class, v.Code, v.Ran, v.RequestID, v.ElapsedMS, r.IDs(), len(text), text}
}

// Put stores a record, in place of any earlier state of it.
func (s *Store) Put(r record.Record) error { return s.put([]row{rowOf(r)}) }

func (s *Store) put(rows []row) error {
	return s.write(func(w *writer) {
		for _, r := range rows {
			w.insert(w.seqOf(r.ID), r)
		}
	})
}

// Add stores those of records that are new, all or none, and returns them.
func (s *Store) Add(records []record.Record) (added []record.Record, err error) {
	err = s.write(func(w *writer) {
		for _, r := range records {
			if seq := w.seqOf(r.ID); !seq.Valid {
				added = append(added, r)
				w.insert(seq, rowOf(r))
			}
		}
	})
	return added, err
}

func (s *Store) transact(do func(*sql.Tx) error) error {
	tx, err := s.db.Begin()
	if err != nil {
		return s.explain(err)
	}
	defer tx.Rollback() //nolint:errcheck // after a commit there is nothing to undo
	if err := do(tx); err != nil {
		return s.explain(err)
	}
	return s.explain(tx.Commit())
}

// A writer holds the statements of one transaction, and does nothing after its first error.
type writer struct {
	find, addCall, addID *sql.Stmt
	newest               int64
	err                  error
}

func (s *Store) write(do func(*writer)) error {
	return s.transact(func(tx *sql.Tx) error {
		var w writer
		prepare := func(query string) *sql.Stmt {
			statement, err := tx.Prepare(query)
			w.err = cmp.Or(w.err, err)
			return statement
		}
		w.find = prepare("SELECT seq FROM ids JOIN calls USING (seq) WHERE ids.id = ?1 AND calls.id = ?1")
		w.addCall = prepare("INSERT OR REPLACE INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
		w.addID = prepare("INSERT OR IGNORE INTO ids VALUES (?, ?)")
		if do(&w); w.err != nil {
			return w.err
		}
		return s.prune(tx, w.newest)
	})
}

func (w *writer) seqOf(id string) (seq sql.Null[int64]) {
	if w.err == nil {
		if err := w.find.QueryRow(id).Scan(&seq); !errors.Is(err, sql.ErrNoRows) {
			w.err = err
		}
	}
	return seq
}

// insert puts r in the row seq, or in a new one if that is null.
func (w *writer) insert(seq sql.Null[int64], r row) {
	if w.err != nil {
		return
	}
	result, err := w.addCall.Exec(seq, r.ID, r.Stored, r.Time, string(r.Origin), r.Server, r.Method, r.Name,
		string(r.Class), r.Code, string(r.Ran), r.RequestID, r.ElapsedMS, string(rawjson.Marshal(r.IDs)), r.text)
	if w.err = err; err != nil {
		return
	}
	seq.V, _ = result.LastInsertId()
	w.newest = max(w.newest, seq.V)
	for _, id := range r.IDs {
		_, err := w.addID.Exec(id, seq.V)
		w.err = cmp.Or(w.err, err)
	}
}

// Prune drops what is past the limits now.
func (s *Store) Prune() error {
	return s.transact(func(tx *sql.Tx) error { return s.prune(tx, math.MaxInt64) })
}

// prune drops the oldest records that are past the limits, but none from the row keep on.
func (s *Store) prune(tx *sql.Tx, keep int64) error {
	var excess int64
	err := tx.QueryRow("SELECT (page_count - freelist_count) * page_size - ? FROM pragma_page_count, pragma_freelist_count, pragma_page_size",
		s.limits.Size).Scan(&excess)
	if err != nil {
		return err
	}
	through, err := lastToDrop(tx, keep, time.Now().Add(-s.limits.Age), excess)
	if err != nil || through == 0 {
		return err
	}
	_, err = tx.Exec(`DELETE FROM ids WHERE (id, seq) IN (SELECT value, seq FROM calls, json_each(calls.ids) WHERE seq <= ?1);
		DELETE FROM calls WHERE seq <= ?1`, through)
	return err
}

func lastToDrop(tx *sql.Tx, keep int64, cutoff time.Time, excess int64) (through int64, err error) {
	rows, err := tx.Query("SELECT seq, stored, octet_length(record) FROM calls WHERE seq < ? ORDER BY seq LIMIT ?", keep, pruneBatch)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	for rows.Next() {
		var seq, stored, size int64
		if err := rows.Scan(&seq, &stored, &size); err != nil || stored >= cutoff.UnixMicro() && excess <= 0 {
			return through, err
		}
		through, excess = seq, excess-size
	}
	return through, rows.Err()
}
