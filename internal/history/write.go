package history

import (
	"database/sql"
	"errors"
	"math"
	"time"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/record"
)

const (
	// Pruning waits for every so many records, or for a large one, to keep it off most calls.
	pruneEvery = 64
	largeSize  = 64 << 10
	// pruneBatch bounds how long the lock is held.
	pruneBatch = 4096
)

// Put stores a record, in place of any earlier state of it.
func (s *Store) Put(r record.Record) error {
	return s.transact(func(tx *sql.Tx) error {
		seq, err := seqOf(tx, r.ID)
		if err != nil {
			return err
		}
		return s.write(tx, seq, r)
	})
}

// Add stores those of records that are new, all or none, and returns them.
func (s *Store) Add(records []record.Record) (added []record.Record, err error) {
	err = s.transact(func(tx *sql.Tx) error {
		for _, r := range records {
			seq, err := seqOf(tx, r.ID)
			if err == nil && !seq.Valid {
				added = append(added, r)
				err = s.write(tx, seq, r)
			}
			if err != nil {
				return err
			}
		}
		return nil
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

func seqOf(tx *sql.Tx, id string) (seq sql.Null[int64], err error) {
	err = tx.QueryRow("SELECT seq FROM ids JOIN calls USING (seq) WHERE ids.id = ?1 AND calls.id = ?1", id).Scan(&seq)
	if errors.Is(err, sql.ErrNoRows) {
		return seq, nil
	}
	return seq, err
}

// write puts r in the row seq, or in a new one if that is null.
func (s *Store) write(tx *sql.Tx, seq sql.Null[int64], r record.Record) error {
	v, text, ids := r.Verdict, string(rawjson.Marshal(r)), string(rawjson.Marshal(r.IDs()))
	result, err := tx.Exec("INSERT OR REPLACE INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		seq, r.ID, time.Now().UnixMicro(), sql.Null[int64]{V: r.Time.UnixMicro(), Valid: !r.Time.IsZero()},
		string(r.Origin), r.Server, r.Method, r.Name, string(v.Class), v.Code, string(v.Ran), v.RequestID, v.ElapsedMS, ids, text)
	if err != nil {
		return err
	}
	row, _ := result.LastInsertId()
	if _, err = tx.Exec("INSERT OR IGNORE INTO ids SELECT value, ? FROM json_each(?)", row, ids); err != nil {
		return err
	}
	if !seq.Valid && row%pruneEvery == 0 || len(text) > largeSize {
		return s.prune(tx, row)
	}
	return nil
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
