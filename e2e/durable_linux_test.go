package e2e

import (
	"database/sql"
	"flag"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	mishaps    = flag.Int("durable.n", 8, "the most kills for each write; half as many sizes of disk are tried")
	mishapSeed = flag.Uint64("durable.seed", 20260728, "chooses them")
)

// A storedWrite is a command that changes what is stored.
type storedWrite struct {
	args, dialogue []string
	// state sums up what is stored, as the next command finds it.
	state         func() string
	before, after string
	// midway is a state that is whole too, and afterKill one that only a kill may leave.
	midway, afterKill string
	// warns is set if the command's own work goes on without the write.
	warns bool
	// needsNoRoom is set if it must work on a full disk.
	needsNoRoom bool
	// reset puts a server back as it was.
	reset func()
}

func TestAKillOrAFullDiskLeavesTheOldStateOrTheNew(t *testing.T) {
	t.Parallel()
	for name, prepare := range storedWrites {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, "BROWSER=true")
			o := ordeal{user: u, storedWrite: prepare(u), random: rand.New(rand.NewPCG(*mishapSeed, 0))}
			o.start = u.files()
			r, steps := u.suffer(mishap{room: plenty}, o.args, o.dialogue)
			if r.exits(0); o.state() != o.after {
				t.Fatalf("with no mishap the state is %q, want %q", o.state(), o.after)
			}
			var largest int
			for _, content := range u.files() {
				largest = max(largest, len(content))
			}
			o.kills(steps)
			o.killsInARow()
			o.fullDisks(largest)
		})
	}
}

type ordeal struct {
	*user
	storedWrite
	start  map[string]string
	random *rand.Rand
}

func (o ordeal) kills(steps int) {
	moments := []int{1, math.MaxInt}
	for _, n := range o.random.Perm(steps - 1) {
		moments = append(moments, n+2)
	}
	seen := map[string]int{}
	for _, step := range moments[:min(len(moments), *mishaps)] {
		o.restore()
		r, _ := o.suffer(mishap{killAt: step, room: plenty}, o.args, o.dialogue)
		if r.exit != -1 {
			r.failf("the kill at step %d never came", step)
		}
		seen[o.recovers(r, o.midway, o.afterKill)]++
	}
	o.sawBoth("kills", seen)
	o.t.Logf("%d steps", steps)
}

func (o ordeal) killsInARow() {
	o.restore()
	o.suffer(mishap{killAt: 1, room: plenty}, o.args, o.dialogue)
	r, _ := o.suffer(mishap{killAt: 2, room: plenty}, o.args, o.dialogue)
	if drafts := o.drafts(); len(drafts) > 1 {
		r.failf("two kills left %q", drafts)
	}
	o.recovers(r, o.midway, o.afterKill)
}

func (o ordeal) fullDisks(largest int) {
	rooms := []uint64{0, 64 << 20}
	for len(rooms) < *mishaps/2 {
		// By turns within the largest file, and of any order of size that a log or a rehearsal may need.
		rooms = append(rooms, o.random.Uint64N(uint64(largest)), uint64(math.Exp2(8+11*o.random.Float64())))
	}
	seen := map[string]int{}
	for _, room := range rooms {
		o.restore()
		r, _ := o.suffer(mishap{room: room}, o.args, o.dialogue)
		if drafts := o.drafts(); len(drafts) > 0 {
			r.failf("with room for %d bytes, %q stayed", room, drafts)
		}
		state := o.recovers(r, o.midway)
		if seen[state]++; state != o.after && (!namesFullDisk.MatchString(r.stderr) || r.exit == 0 && !o.warns) {
			r.failf("with room for %d bytes the state is %q, and the command does not say so", room, state)
		}
	}
	if !o.needsNoRoom {
		o.sawBoth("full disks", seen)
	} else if seen[o.after] != len(rooms) {
		o.t.Errorf("the full disks left %v", seen)
	}
}

var namesFullDisk = regexp.MustCompile(`file\W+too\W+large|disk .*full`)

// recovers returns the state that r left, and checks that work can go on from there.
func (o ordeal) recovers(r result, alsoWhole ...string) string {
	o.isPrivate(r)
	state := o.state()
	if state == "" || state != o.before && state != o.after && !slices.Contains(alsoWhole, state) {
		r.failf("the state is %q, want %q or %q", state, o.before, o.after)
	}
	o.historyIsSound(r)
	if state == o.before {
		again := o.again()
		if now := o.state(); again.exit != 0 || now != o.after {
			again.failf("the next try left %q, want %q", now, o.after)
		}
	}
	if drafts := o.drafts(); len(drafts) > 0 {
		r.failf("%q outlived the next write", drafts)
	}
	return state
}

func (o ordeal) again() result {
	if o.dialogue == nil {
		return o.run(o.args...) // tracing is slow
	}
	r, _ := o.suffer(mishap{room: plenty}, o.args, o.dialogue)
	return r
}

func (o ordeal) sawBoth(what string, seen map[string]int) {
	o.t.Logf("%s: %v", what, seen)
	if seen[o.before] == 0 || seen[o.after] == 0 {
		o.t.Errorf("the %s missed the write: they left %v", what, seen)
	}
}

func (o ordeal) restore() {
	for name := range o.files() {
		must(o.t, os.Remove(filepath.Join(o.dir, name)))
	}
	for name, content := range o.start {
		o.write(name, content)
	}
	if o.reset != nil {
		o.reset()
	}
}

func (o ordeal) drafts() []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(o.files())), func(name string) bool {
		return !strings.HasSuffix(name, ".draft") || strings.Contains(name, "/cache/")
	})
}

func (o ordeal) isPrivate(r result) {
	_ = filepath.Walk(o.home, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			r.failf("others can read %s", path)
		}
		return nil
	})
}

func (o ordeal) historyIsSound(r result) {
	if _, err := os.Stat(o.historyFile()); err != nil {
		return
	}
	db, err := sql.Open("sqlite", o.historyFile())
	must(o.t, err)
	defer db.Close()
	var finding string
	if err := db.QueryRow("PRAGMA integrity_check").Scan(&finding); finding != "ok" {
		r.failf("SQLite finds %q, %v", finding, err)
	}
}

func TestAFullDiskDoesNotHideThatAHistoryIsNewer(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.makesHistoryNewer()
	before := fileText(t, u.historyFile())
	r, _ := u.suffer(mishap{room: 0}, []string{"history", "clear"}, nil)
	if r.exits(2).shows("upgrade"); fileText(t, u.historyFile()) != before {
		t.Error("the file was changed")
	}
}
