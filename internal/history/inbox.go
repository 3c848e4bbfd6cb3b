package history

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"mcpdig/internal/atomicfile"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/record"
)

const (
	inboxSuffix, takenSuffix = ".inbox", ".taken"
	// An inbox is collected at this size, which keeps a lookup quick, or at this age, which keeps the limits true.
	fullInbox = 128 << 10
	oldInbox  = 24 * time.Hour
	// An inbox that cannot be collected may grow to the history's own limit, or to this if that is more.
	roomyInbox = 16 << 20
	// collectPause lets a process that makes many calls collect them in batches.
	collectPause = 200 * time.Millisecond
)

// An Inbox takes the records of calls as they are made. Opening SQLite takes as
// long as a whole call, so each record is only appended to a file beside the
// database. Whoever reads the history, or finds the inbox full, collects them.
// It is safe for concurrent use, by processes too.
type Inbox struct {
	path   string
	limits Limits
	// glance looks at the database once, without opening it.
	glance func() (due bool, err error)

	// collecting is held while the inbox is collected in the background.
	collecting sync.Mutex
	collected  time.Time
	failed     error
}

// NewInbox returns the inbox of the history at path, and touches nothing yet.
func NewInbox(path string, limits Limits) *Inbox {
	in := &Inbox{path: path, limits: limits}
	in.glance = sync.OnceValues(in.readHeader)
	go rowOf(record.Record{}).entry() // encoding/json studies each type once, which need not hold up the call
	return in
}

// readHeader finds a database that could never take the records, and says whether they are due.
func (in *Inbox) readHeader() (due bool, err error) {
	file, err := os.Open(in.path)
	if errors.Is(err, fs.ErrNotExist) {
		return true, os.MkdirAll(filepath.Dir(in.path), 0o700)
	} else if err != nil {
		return false, err
	}
	defer file.Close()
	const magic, versionAt = "SQLite format 3\x00", 60
	var header [versionAt + 4]byte
	if _, err := io.ReadFull(file, header[:]); err != nil || string(header[:len(magic)]) != magic {
		return false, damaged(in.path)
	}
	if version := int(binary.BigEndian.Uint32(header[versionAt:])); version > formatVersion {
		return false, newer(in.path, version)
	}
	info, err := file.Stat()
	return err == nil && time.Since(info.ModTime()) > oldInbox, err
}

// Put stores a record, in place of any earlier state of it. A killed process does not lose it.
func (in *Inbox) Put(r record.Record) error {
	if _, err := in.glance(); err != nil {
		return err
	}
	found, err := in.append(rowOf(r).entry())
	// An inbox that a reply fills is left to the next call, which collects it while it waits for its own.
	if found > fullInbox {
		in.collectMeanwhile()
	}
	return err
}

// append returns the size that it found, and takes no lock. If the file was taken away meanwhile,
// the entry may have come too late, so it goes to the new one too: storing a state twice does no harm.
func (in *Inbox) append(entry string) (found int64, err error) {
	for path := in.path + inboxSuffix; ; {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, atomicfile.Private)
		if err != nil {
			return 0, err
		}
		opened, statErr := file.Stat()
		if statErr == nil && opened.Size() > max(in.limits.Size, roomyInbox) {
			return opened.Size(), cmp.Or(file.Close(), fmt.Errorf("%s is full of calls that the history has not taken\n`mcpdig history` says why", path))
		}
		_, writeErr := file.WriteString(entry)
		present, _ := os.Stat(path)
		if err := cmp.Or(statErr, writeErr, file.Close()); err != nil {
			return 0, fmt.Errorf("%w\nits disk may be full", err)
		}
		if os.SameFile(opened, present) {
			return opened.Size(), nil
		}
	}
}

func (in *Inbox) collectMeanwhile() {
	if !in.collecting.TryLock() {
		return
	}
	if time.Since(in.collected) < collectPause {
		in.collecting.Unlock()
		return
	}
	go func() {
		defer in.collecting.Unlock()
		in.collect()
	}()
}

func (in *Inbox) collect() {
	s, err := Open(in.path, in.limits)
	if err == nil {
		defer s.Close()
		err = s.Collect()
	}
	in.collected, in.failed = time.Now(), cmp.Or(in.failed, err)
}

// Close collects the inbox if that is due, and returns what kept it from being collected.
func (in *Inbox) Close() error {
	in.collecting.Lock()
	defer in.collecting.Unlock()
	if _, err := os.Stat(in.path + inboxSuffix); err == nil && in.failed == nil {
		if due, _ := in.glance(); due {
			in.collect()
		}
	}
	return in.failed
}

// Collect moves what waits in the inbox into the database. If it fails or is killed, that still waits.
func (s *Store) Collect() error {
	s.behind = s.collect()
	return s.behind
}

func (s *Store) collect() error {
	inbox, taken := s.path+inboxSuffix, s.path+takenSuffix
	if !exists(inbox) && !exists(taken) {
		return nil
	}
	unlock, err := lock(s.path)
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.store(taken); err != nil {
		return err
	}
	if err := os.Rename(inbox, taken); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return s.store(taken)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// lock keeps others from making, collecting or clearing the history.
func lock(path string) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	if unlock, err = atomicfile.Lock(ctx, path); errors.Is(err, context.DeadlineExceeded) {
		err = locked(path)
	}
	return unlock, err
}

// store puts the last state of each record of a file in the place of its first, and removes the file.
func (s *Store) store(path string) error {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var rows []row
	places := map[string]int{}
	for entry := range strings.SplitSeq(string(content), "\n") {
		r, whole := readEntry(entry)
		if place, seen := places[r.ID]; whole && seen {
			rows[place] = r
		} else if whole {
			places[r.ID], rows = len(rows), append(rows, r)
		}
	}
	if err := s.put(rows); err != nil {
		return err
	}
	return os.Remove(path)
}

// entry begins with its line break, so that one which a full disk cut short spoils no other.
func (r row) entry() string { return "\n" + string(rawjson.Marshal(r)) + "\t" + r.text }

func readEntry(entry string) (r row, whole bool) {
	columns, text, _ := strings.Cut(entry, "\t")
	err := json.Unmarshal([]byte(columns), &r)
	r.text = text
	return r, err == nil && r.Size == len(text) && r.Size > 0
}
