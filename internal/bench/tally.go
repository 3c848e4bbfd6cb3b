package bench

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"mcpdig/internal/call"
	"mcpdig/internal/exchange"
	"mcpdig/internal/verdict"
)

const (
	// maxKinds keeps memory flat though a server makes up a code for every reply.
	maxKinds   = 50
	otherCodes = "(other codes)"
	// Times are kept in microseconds, to three digits, up to a day.
	longest = 24 * time.Hour
)

// A tally is safe for concurrent use.
type tally struct {
	keep func(call.Outcome) string

	mu               sync.Mutex
	latency, service *hdrhistogram.Histogram
	outcomes         map[Kind]*Outcome
	protocol         string
	unsent           int64
	took             time.Duration
}

func newTally(keep func(call.Outcome) string) *tally {
	times := func() *hdrhistogram.Histogram { return hdrhistogram.New(1, longest.Microseconds(), 3) }
	return &tally{keep: keep, latency: times(), service: times(), outcomes: map[Kind]*Outcome{}}
}

func (t *tally) add(o call.Outcome, latency, service time.Duration) {
	v := &o.Verdict
	t.mu.Lock()
	defer t.mu.Unlock()
	kind := Kind{v.Class, v.Code, v.UpstreamStatus, v.Ran}
	if t.outcomes[kind] == nil && len(t.outcomes) >= maxKinds && v.Class != verdict.OK {
		kind.Code, kind.UpstreamStatus = otherCodes, 0
	}
	if t.outcomes[kind] == nil {
		kind.Code = strings.Clone(kind.Code) // lest it keep the whole reply alive
		t.outcomes[kind] = &Outcome{Kind: kind, Message: strings.Clone(v.Message), RequestID: strings.Clone(t.keep(o))}
	}
	t.outcomes[kind].Count++
	t.protocol = cmp.Or(v.Protocol, t.protocol)
	if v.Code != exchange.Interrupted { // its time was the user's choice
		_ = t.latency.RecordValue(min(latency, longest).Microseconds())
		_ = t.service.RecordValue(min(service, longest).Microseconds())
	}
}

// addUnsent counts the calls that fell due and never left, each with as long as it had waited by the end.
func (t *tally) addUnsent(p Plan) {
	t.mu.Lock()
	defer t.mu.Unlock()
	sent, due := t.service.TotalCount(), int64(math.Ceil(p.Rate*p.Length.Seconds()-1e-6))
	if p.Count > 0 {
		due = min(due, p.Count)
	}
	t.unsent = max(due-sent, 0)
	for n, batch := sent, t.unsent/1000+1; n < due; n += batch {
		_ = t.latency.RecordValues(min(p.Length-p.due(n), longest).Microseconds(), min(batch, due-n))
	}
}

func (t *tally) stop(took time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.took = took
}

func (t *tally) summary(sofar time.Duration) Summary {
	t.mu.Lock()
	defer t.mu.Unlock()
	took := cmp.Or(t.took, sofar).Seconds()
	s := Summary{
		Seconds: round(took, 3), Unsent: t.unsent, Protocol: t.protocol, Outcomes: []Outcome{},
		Latency: timesOf(t.latency), Service: timesOf(t.service), Histogram: buckets(t.latency),
	}
	for _, o := range t.outcomes {
		s.Outcomes, s.Calls = append(s.Outcomes, *o), s.Calls+o.Count
		if o.Class == verdict.OK {
			s.OK += o.Count
		}
	}
	slices.SortFunc(s.Outcomes, func(a, b Outcome) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Class, b.Class), cmp.Compare(a.Code, b.Code))
	})
	if s.Failed = s.Calls - s.OK; s.Calls > 0 {
		s.ErrorRate, s.Rate = float64(s.Failed)/float64(s.Calls), round(float64(s.Calls)/took, 1)
	}
	return s
}

func round(value float64, decimals int) float64 {
	return math.Round(value*math.Pow10(decimals)) / math.Pow10(decimals)
}

func ms(microseconds int64) float64 { return float64(microseconds) / 1000 }

func timesOf(h *hdrhistogram.Histogram) *Times {
	if h.TotalCount() == 0 {
		return nil
	}
	at := func(percent float64) float64 { return ms(h.ValueAtPercentile(percent)) }
	return &Times{ms(h.Min()), ms(int64(h.Mean())), at(50), at(90), at(95), at(99), at(99.9), ms(h.Max())}
}

// buckets counts by bounds of 1, 2 and 5 in each power of ten, since latencies spread that way.
func buckets(h *hdrhistogram.Histogram) []Bucket {
	all, step := []Bucket{}, 0
	bound := func() int64 { return [...]int64{1, 2, 5}[step%3] * int64(math.Pow10(step/3)) }
	for _, bar := range h.Distribution() {
		if bar.Count == 0 {
			continue
		}
		for bound() < bar.From {
			if step++; len(all) > 0 {
				all = append(all, Bucket{UpTo: ms(bound())})
			}
		}
		if len(all) == 0 {
			all = append(all, Bucket{UpTo: ms(bound())})
		}
		all[len(all)-1].Count += bar.Count
	}
	return all
}
