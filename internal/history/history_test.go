package history_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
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

// put has an inbox take count records, and returns the store that has collected them.
func put(t *testing.T, path string, limits history.Limits, count, size int) *history.Store {
	t.Helper()
	inbox := history.NewInbox(path, limits)
	for n := range count {
		if err := inbox.Put(numbered(n, size)); err != nil {
			t.Fatal(err)
		}
	}
	store := open(t, path, limits)
	if err := errors.Join(inbox.Close(), store.Collect()); err != nil {
		t.Fatal(err)
	}
	return store
}

func TestTheOldestGoWhenItIsFull(t *testing.T) {
	store := put(t, history.Path(t.TempDir()), history.Limits{Age: time.Hour, Size: 1 << 20}, 40, 100<<10)
	entries, err := store.List(history.Filter{})
	if err != nil || len(entries) < 5 || len(entries) > 10 || entries[0].ID != "call-39" {
		t.Fatalf("%d entries, %v; want the newest 1 MiB", len(entries), err)
	}
	if _, _, err := store.Find(numbered(0, 0).Verdict.RequestID); !errors.Is(err, history.ErrUnknown) {
		t.Errorf("the oldest is still found: %v", err)
	}
}

func TestTheOldGo(t *testing.T) {
	store := put(t, history.Path(t.TempDir()), history.Limits{Age: time.Nanosecond, Size: 1 << 30}, 70, 10)
	if entries, _ := store.List(history.Filter{}); len(entries) != 1 {
		t.Errorf("%d entries, want only the newest", len(entries))
	}
}

func TestARecordIsStoredOnce(t *testing.T) {
	path := history.Path(t.TempDir())
	put(t, path, history.DefaultLimits, 2, 1)
	store := put(t, path, history.DefaultLimits, 2, 2)
	added, err := store.Add([]record.Record{numbered(1, 3), numbered(2, 3), numbered(2, 3)})
	if entries, _ := store.List(history.Filter{}); err != nil || len(added) != 1 || len(entries) != 3 {
		t.Errorf("added %d, %v, and %d in all; want 1 and 3", len(added), err, len(entries))
	}
}

func TestNoRecordIsLostWhileOthersCollect(t *testing.T) {
	const writers, each = 8, 300
	path := history.Path(t.TempDir())
	var running sync.WaitGroup
	for w := range writers {
		running.Go(func() {
			inbox := history.NewInbox(path, history.DefaultLimits)
			for n := range each {
				r := numbered(w*each+n, 500)
				unanswered := r
				unanswered.Verdict.Class = verdict.TransportError
				if err := errors.Join(inbox.Put(unanswered), inbox.Put(r)); err != nil {
					t.Error(err)
				}
			}
			_ = inbox.Close() // on a slow machine it may find the lock taken, which loses nothing
		})
	}
	running.Wait()
	if entries, err := put(t, path, history.DefaultLimits, 0, 0).List(history.Filter{Class: "ok"}); len(entries) != writers*each {
		t.Errorf("%d records are there in their last state, want %d (%v)", len(entries), writers*each, err)
	}
}

func TestAnInboxPastTheLimitTakesNoMore(t *testing.T) {
	const limit = 20 << 20
	path := history.Path(t.TempDir())
	if err := os.WriteFile(path+".inbox", make([]byte, limit+1), 0o600); err != nil {
		t.Fatal(err)
	}
	inbox := history.NewInbox(path, history.Limits{Age: time.Hour, Size: limit})
	defer inbox.Close()
	if err := inbox.Put(numbered(1, 10)); err == nil || !strings.Contains(err.Error(), "is full") {
		t.Errorf("Put gave %v", err)
	}
}

// The inbox of format 1, as a killed collector and a full disk leave it.
func TestAnInboxThatWasLeftBehindIsCollected(t *testing.T) {
	entry := func(id, class string) string {
		text := fmt.Sprintf(`{"id":%q,"origin":"call","exchanges":[],"verdict":{"class":%q}}`, id, class)
		return fmt.Sprintf("\n"+`{"id":%q,"stored":4102444800000000,"origin":"call","class":%q,"ids":[%[1]q],"size":%[3]d}`+"\t%s", id, class, len(text), text)
	}
	path, cut := history.Path(t.TempDir()), entry("call-b", "ok")
	if err := errors.Join(os.WriteFile(path+".taken", []byte(entry("call-a", "transport_error")), 0o600),
		os.WriteFile(path+".inbox", []byte(cut[:len(cut)-9]+entry("call-a", "ok")), 0o600)); err != nil {
		t.Fatal(err)
	}
	store := put(t, path, history.DefaultLimits, 0, 0)
	entries, _ := store.List(history.Filter{})
	if r, _, err := store.Find("call-a"); err != nil || r.Verdict.Class != verdict.OK || len(entries) != 1 {
		t.Errorf("%d entries, and call-a is %+v (%v)", len(entries), r, err)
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
