package history_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"mcpdig/internal/exchange"
	"mcpdig/internal/history"
	"mcpdig/internal/record"
	"mcpdig/internal/verdict"
)

func open(t testing.TB, path string, limits history.Limits) *history.Store {
	t.Helper()
	store, err := history.Open(path, limits)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(store.Close)
	return store
}

func numbered(n, size int) record.Record {
	return record.Record{
		ID: fmt.Sprint("call-", n), Verdict: verdict.Verdict{Class: verdict.OK, RequestID: fmt.Sprintf("req_%08x", uint32(n)*2654435761)},
		Exchanges: []exchange.Exchange{{Response: exchange.Response{Body: strings.Repeat("x", size)}}},
	}
}

func put(t *testing.T, store *history.Store, count, size int) {
	t.Helper()
	for n := range count {
		if err := store.Put(numbered(n, size)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTheOldestGoWhenItIsFull(t *testing.T) {
	store := open(t, history.Path(t.TempDir()), history.Limits{Age: time.Hour, Size: 1 << 20})
	put(t, store, 40, 100<<10)
	entries, err := store.List(history.Filter{})
	if err != nil || len(entries) < 5 || len(entries) > 10 || entries[0].ID != "call-39" {
		t.Fatalf("%d entries, %v; want the newest 1 MiB", len(entries), err)
	}
	if _, _, err := store.Find(numbered(0, 0).Verdict.RequestID); !errors.Is(err, history.ErrUnknown) {
		t.Errorf("the oldest is still found: %v", err)
	}
}

func TestTheOldGo(t *testing.T) {
	store := open(t, history.Path(t.TempDir()), history.Limits{Age: time.Nanosecond, Size: 1 << 30})
	put(t, store, 70, 10)
	if entries, _ := store.List(history.Filter{}); len(entries) != 7 {
		t.Errorf("%d entries, want the 7 since the last pruning", len(entries))
	}
}

func TestARecordIsStoredOnce(t *testing.T) {
	store := open(t, history.Path(t.TempDir()), history.DefaultLimits)
	put(t, store, 2, 1)
	put(t, store, 2, 2)
	added, err := store.Add([]record.Record{numbered(1, 3), numbered(2, 3), numbered(2, 3)})
	if entries, _ := store.List(history.Filter{}); err != nil || len(added) != 1 || len(entries) != 3 {
		t.Errorf("added %d, %v, and %d in all; want 1 and 3", len(added), err, len(entries))
	}
}

func TestFormat1Opens(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/v1")); err != nil {
		t.Fatal(err)
	}
	r, _, err := open(t, history.Path(dir), history.DefaultLimits).Find(history.Last)
	if err != nil {
		t.Fatal(err)
	}
	v := r.Judged()
	got := fmt.Sprintln(r.Server, r.Name, r.Arguments(), len(r.Exchanges), v.Class, v.Ran, v.Get("data.httpStatus"), r.Time.Year(), r.Settings.Header)
	if want := "demo renew_domain {\"domain\":\"example.org\",\"years\":2} 2 ok yes 200 2027 map[X-Workspace:[main]]\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func BenchmarkFindInAMillion(b *testing.B) {
	path := history.Path(b.TempDir())
	limits := history.Limits{Age: time.Hour, Size: 1 << 40}
	store := open(b, path, limits)
	const million, batch = 1_000_000, 10_000
	for start := 0; start < million; start += batch {
		records := make([]record.Record, batch)
		for i := range records {
			records[i] = numbered(start+i, 200)
		}
		if _, err := store.Add(records); err != nil {
			b.Fatal(err)
		}
	}
	store.Close()
	for n := 0; b.Loop(); n += 7919 {
		store := open(b, path, limits)
		if _, _, err := store.Find(numbered(n%million, 0).Verdict.RequestID); err != nil {
			b.Fatal(err)
		}
		store.Close()
	}
}
