// Package once tests the promise that a call runs at most once and that `ran`
// never lies: seeded schedules of faults strike between mcpdig and a server
// that counts executions.
package once

import (
	"encoding/json"
	"errors"
	"flag"
	"io"
	"iter"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"mcpdig/cli"
	"mcpdig/internal/ask"
	"mcpdig/internal/mcp"
	"mcpdig/internal/verdict"
)

const (
	quickShare = 300
	// hung is how long a call may take before it counts as stuck. It is no measure of speed.
	hung = 2 * time.Minute
)

var (
	count = flag.Int("schedules", quickShare, "play this many schedules")
	first = flag.Uint64("from", 1, "the seed of the first schedule")
	only  = flag.Uint64("seed", 0, "play the schedule of this seed alone")
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"mcpdig": func() { os.Exit(cli.Main()) }, "relay": relay})
}

func TestPromise(t *testing.T) {
	t.Parallel()
	if *only != 0 {
		*first, *count = *only, 1
	}
	seen := tally{}
	played := 0
	record := func(schedules iter.Seq[schedule]) {
		for trial := range playAll(schedules) {
			played++
			seen.add(trial)
			if err := trial.check(); err != nil {
				t.Errorf("%v\n%s\nagain: go test ./e2e/once -run Promise -seed %d", err, describe(trial), trial.Seed)
			} else if *only != 0 {
				t.Log(describe(trial))
			}
		}
	}
	record(seeds(*first, *count, nil))
	// A short run misses the rare faults, and on a busy machine a timeout may come before a fault does.
	for round := uint64(1); *only == 0 && len(seen.missing()) > 0 && !t.Failed(); round++ {
		if round > 20 {
			t.Fatalf("no schedule came to: %q", seen.missing())
		}
		var aimed []schedule
		for _, what := range seen.missing() {
			aimed = slices.AppendSeq(aimed, seeds(*first+round<<32, 4, func(s schedule) bool { return s.aimsAt(what) }))
		}
		record(slices.Values(aimed))
	}
	t.Logf("%d schedules:%s", played, seen)
}

func describe(t trial) string {
	v := t.verdict
	text, _ := json.Marshal(map[string]any{"schedule": t.schedule, "executions": t.executions, "struck": t.hits,
		"verdict": []string{string(v.Class), v.Code, string(v.Ran), v.Message}})
	return string(text)
}

func TestAResetTokenRequestIsToldPlainly(t *testing.T) {
	t.Parallel()
	for trial := range playAll(seeds(849, 1, nil)) {
		if err := trial.check(); err != nil || trial.verdict.Code != "login_failed" {
			t.Errorf("%v\n%s", err, describe(trial))
		}
	}
}

func TestAToolThatHasComeToNeedATaskIsListedAnew(t *testing.T) {
	t.Parallel()
	then := shape{Revision: mcp.Legacy, Transport: httpJSON, Tool: plainTool}
	now := then
	now.Tool = taskTool
	trial := play(schedule{Server: now, Earlier: &then, Binary: true, Policy: ask.Policy{Yes: true}}, nil)
	if err := trial.check(); err != nil {
		t.Errorf("%v\n%s", err, describe(trial))
	}
}

// rewinding lets net/http send a request again, as it does for most programs.
type rewinding struct{ http.RoundTripper }

func (r rewinding) RoundTrip(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	again := request.Clone(request.Context())
	again.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(string(body))), nil }
	if len(body) > 0 {
		again.Body, _ = again.GetBody()
	}
	return r.RoundTripper.RoundTrip(again)
}

func TestAClientThatResendsIsCaught(t *testing.T) {
	t.Parallel()
	opensWith := func(s schedule, kinds ...kind) bool {
		return !s.Binary && s.Server.Transport == httpJSON && s.Server.Tool == plainTool && s.opensLate(kinds...)
	}
	for name, fits := range map[string]func(schedule) bool{
		"on a kept connection": func(s schedule) bool { return opensWith(s, hangUp, reset) && s.IdempotencyKey && !s.Network.HTTP2 },
		"through a proxy":      func(s schedule) bool { return opensWith(s, hangUp, reset) && s.IdempotencyKey && s.Network.Proxy },
		"on REFUSED_STREAM":    func(s schedule) bool { return opensWith(s, refuseStream) },
		"on GOAWAY":            func(s schedule) bool { return opensWith(s, goAway) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for s := range seeds(1, 100, fits) {
				if trial := play(s, func(own http.RoundTripper) http.RoundTripper { return rewinding{own} }); errors.Is(trial.check(), errTwice) {
					return
				}
			}
			t.Error("net/http was let resend, and no schedule showed it")
		})
	}
}

func TestAVerdictThatGuessesIsCaught(t *testing.T) {
	t.Parallel()
	for guess, want := range map[verdict.Ran]error{verdict.No: errFalseNo, verdict.Yes: errFalseYes} {
		t.Run(string(guess), func(t *testing.T) {
			t.Parallel()
			for s := range seeds(1, 200, func(s schedule) bool { return !s.Binary && s.timeout() > time.Second }) {
				trial := play(s, nil)
				if trial.verdict.Ran == verdict.Maybe {
					trial.verdict.Ran = guess
				}
				if errors.Is(trial.check(), want) {
					return
				}
			}
			t.Errorf("every maybe was turned into %s, and no schedule showed it", guess)
		})
	}
}
