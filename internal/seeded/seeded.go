// Package seeded gives property tests a fixed seed, so that a run can be
// repeated. RAPID_SEED or -rapid.seed chooses another.
package seeded

import (
	"flag"
	"sync"

	"pgregory.net/rapid"
)

var fix = sync.OnceFunc(func() {
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("20260728")
	}
})

// Check is rapid.Check.
func Check(t rapid.TB, property func(*rapid.T)) {
	t.Helper()
	fix()
	rapid.Check(t, property)
}
