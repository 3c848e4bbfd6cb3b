// Package history keeps records in an SQLite file that only its owner can read.
package history

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"mcpdig/internal/atomicfile"
)

const (
	formatVersion = 1
	// lockWait is how long a write waits for other processes, each of which
	// holds the lock for some milliseconds.
	lockWait = 3 * time.Second
)

// The record comes last in its row, so that a listing need not read it.
const layout = `
CREATE TABLE calls (
	seq INTEGER PRIMARY KEY,
	id TEXT NOT NULL,
	stored INTEGER NOT NULL,
	time INTEGER,
	origin TEXT NOT NULL,
	server TEXT NOT NULL,
	method TEXT NOT NULL,
	name TEXT NOT NULL,
	class TEXT NOT NULL,
	code TEXT NOT NULL,
	ran TEXT NOT NULL,
	request_id TEXT NOT NULL,
	elapsed_ms REAL NOT NULL,
	ids TEXT NOT NULL,
	record TEXT NOT NULL
);
CREATE TABLE ids (id TEXT, seq INTEGER, PRIMARY KEY (id, seq)) WITHOUT ROWID;
PRAGMA user_version = 1;
PRAGMA journal_mode = WAL;`

// Limits bound the history. The oldest records go first.
type Limits struct {
	Age  time.Duration
	Size int64
}

// DefaultLimits hold unless the config file says otherwise.
var DefaultLimits = Limits{Age: 90 * 24 * time.Hour, Size: 500 << 20}

// A Store is an open history. It is safe for concurrent use, by processes too.
type Store struct {
	db     *sql.DB
	path   string
	limits Limits
	// behind says what kept the latest calls from being collected.
	behind error
}

// Path returns the history's file in dir.
func Path(dir string) string { return filepath.Join(dir, "history.db") }

// Open opens the history at path, making it if there is none.
func Open(path string, limits Limits) (*Store, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if err := create(path); err != nil {
			return nil, fmt.Errorf("cannot make the history %s: %w", path, err)
		}
	}
	s := &Store{db: connect(path), path: path, limits: limits}
	var version int
	err := s.explain(s.db.QueryRow("PRAGMA user_version").Scan(&version))
	switch {
	case err != nil:
	case version > formatVersion:
		err = newer(path, version)
	case version < formatVersion:
		err = damaged(path)
	default:
		return s, nil
	}
	s.Close()
	return nil, err
}

type newerError struct{ error }

func newer(path string, version int) error {
	return newerError{fmt.Errorf("the history %s has format %d, from a newer mcpdig\nupgrade mcpdig; the file is untouched", path, version)}
}

// versionOnDisk needs none of the files beside the history, for which a full disk has no room.
func versionOnDisk(path string) (version int) {
	db := connectWith(path, "immutable=1")
	defer db.Close()
	_ = db.QueryRow("PRAGMA user_version").Scan(&version) // a damaged file has none
	return version
}

// In WAL mode, synchronous NORMAL survives a killed process whole, and a power
// cut with at most the last calls missing.
func connect(path string) *sql.DB {
	return connectWith(path, fmt.Sprintf("_txlock=immediate&_pragma=busy_timeout(%d)&_pragma=synchronous(normal)", lockWait.Milliseconds()))
}

func connectWith(path, options string) *sql.DB {
	address := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: options}
	db, _ := sql.Open("sqlite", address.String()) // it fails only for an unknown driver
	db.SetMaxOpenConns(1)
	return db
}

// create moves a finished file into place, so that nobody meets half of one.
func create(path string) error {
	unlock, err := lock(path)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	draft := path + ".new"
	if err := errors.Join(remove(draft), remove(path), os.WriteFile(draft, nil, atomicfile.Private)); err != nil {
		return err
	}
	db := connect(draft)
	_, err = db.Exec(layout)
	if err := errors.Join(err, db.Close()); err != nil {
		return fmt.Errorf("%w\nits disk may be full", err)
	}
	return os.Rename(draft, path)
}

// remove deletes a database with the files that SQLite keeps beside it.
func remove(path string) error {
	for _, suffix := range []string{"", "-wal", "-shm", "-journal"} {
		if err := os.Remove(path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Close closes the history.
func (s *Store) Close() { _ = s.db.Close() }

// Clear deletes the history at path, even a damaged one, and leaves none of its bytes behind.
func Clear(path string) error {
	s, err := Open(path, DefaultLimits)
	if _, isNewer := errors.AsType[newerError](err); isNewer {
		return err
	}
	if version := versionOnDisk(path); version > formatVersion {
		return newer(path, version)
	}
	if unlock, err := lock(path); err == nil { // a full disk may have no room for the lock
		defer unlock()
	}
	if err := errors.Join(os.RemoveAll(path+takenSuffix), os.RemoveAll(path+inboxSuffix)); err != nil {
		return err
	}
	if err == nil {
		// While another process has the file open, deleting it would lose that one's later records.
		_, err = s.db.Exec("BEGIN; DELETE FROM ids; DELETE FROM calls; COMMIT; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
		s.Close()
		if err == nil || primaryCode(err) == sqlite3.SQLITE_BUSY {
			return s.explain(err)
		}
	}
	return remove(path)
}

func primaryCode(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

// explain names the cause of a database error in the user's terms.
func (s *Store) explain(err error) error {
	switch code := primaryCode(err); {
	case err == nil:
		return nil
	case code == sqlite3.SQLITE_BUSY:
		return locked(s.path)
	case code == sqlite3.SQLITE_FULL:
		return fmt.Errorf("the disk with the history %s is full", s.path)
	case code == sqlite3.SQLITE_IOERR:
		return fmt.Errorf("the history %s: %w\nits disk may be full", s.path, err)
	case code == sqlite3.SQLITE_CORRUPT, code == sqlite3.SQLITE_NOTADB:
		return damaged(s.path)
	}
	return fmt.Errorf("the history %s: %w", s.path, err)
}

func locked(path string) error {
	return fmt.Errorf("the history %s is locked by another process", path)
}

func damaged(path string) error {
	return fmt.Errorf("the history %s is damaged\nmove it away, or start afresh with `mcpdig history clear`", path)
}
