package render

import (
	"fmt"
	"strings"

	"mcpdig/internal/bench"
	"mcpdig/internal/verdict"
)

// BenchProgress draws a bar on stderr, if that is a terminal.
func (p *Printer) BenchProgress(run *bench.Run) {
	p.drawBar(func(g *page) safe {
		share, s := run.Progress()
		line := join(gap, g.bar(share, 1, ""), count(int(s.Calls), "call"), perSecond(s.Rate), g.paint(bad, when(s.Failed > 0, digits(s.Failed)+" failed")))
		if s.Latency != nil {
			line += gap + "p99 " + milliseconds(s.Latency.P99)
		}
		return line
	})
}

// Bench prints the summary of a load test.
func (p *Printer) Bench(s bench.Summary) {
	p.out(func(g *page) {
		g.flow("", indent, g.paint(strong, join(" in ", count(int(s.Calls), "call"), milliseconds(s.Seconds*1000))), g.paint(strong, perSecond(s.Rate)),
			when(s.TargetRate > 0, "of "+perSecond(s.TargetRate)+" due"), g.paint(faint, "up to "+digits(s.Concurrency)+" at once"), g.paint(faint, g.word(s.Protocol)))
		g.heading("Outcomes")
		rows := make([]row, len(s.Outcomes))
		for i, o := range s.Outcomes {
			rows[i] = g.outcomeRow(o, s.Calls)
		}
		g.list(rows)
		if s.Latency == nil {
			return
		}
		g.heading("Latency")
		if s.Service == nil {
			g.flow(indent, indent, g.times(s.Latency)...)
		} else {
			b := g.block("since sent")
			b.phrases("since due", g.times(s.Latency)...)
			b.phrases("since sent", g.times(s.Service)...)
		}
		g.line()
		g.histogram(s.Histogram)
	})
}

func perSecond(rate float64) safe { return decimal(rate) + "/s" }

func (g *page) outcomeRow(o bench.Outcome, calls int64) row {
	mark, title := safe("✗ "), bad
	if o.Class == verdict.OK {
		mark, title = "✓ ", good
	}
	kind := join(" ", g.paint(title, mark+g.word(string(o.Class))), when(o.Code != string(o.Class), g.word(o.Code)),
		when(o.UpstreamStatus != 0, digits(o.UpstreamStatus)))
	share := safe(fmt.Sprintf("%*d %5.1f%%", len(digits(calls)), o.Count, float64(o.Count)/float64(calls)*100))
	return row{[]safe{share, kind, "ran " + g.word(string(o.Ran)), g.paint(faint, g.word(o.RequestID))}, g.phrase(o.Message)}
}

func (g *page) times(t *bench.Times) []safe {
	at := func(name safe, ms float64) safe { return g.paint(faint, name) + " " + milliseconds(max(ms, 0.001)) }
	return []safe{at("min", t.Min), at("p50", t.P50), at("p90", t.P90), at("p99", t.P99), at("p99.9", t.P999), at("max", t.Max)}
}

func (g *page) histogram(buckets []bench.Bucket) {
	const width = 40
	var most int64
	for _, b := range buckets {
		most = max(most, b.Count)
	}
	for _, b := range buckets {
		bound := "≤ " + decimal(b.UpTo) + " ms"
		bar := safe(strings.Repeat("█", int((b.Count*width+most-1)/most)))
		g.line(indent, spaces(11-bound.width()), bound, gap, join(" ", g.paint(accent, bar), digits(b.Count)))
	}
}
