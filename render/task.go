package render

import (
	"cmp"
	"time"

	"mcpdig/internal/verdict"
)

// Task prints where a task stands, on stdout.
func (p *Printer) Task(t verdict.Task) {
	p.out(func(g *page) {
		g.flow("", indent, g.paint(accentTitle, g.word(t.ID)), g.word(t.Status))
		b := g.block("kept for")
		b.row("tool", g.word(t.Tool))
		b.row("message", g.text(t.Message))
		b.row("created", g.word(t.CreatedAt))
		b.row("updated", g.word(t.UpdatedAt))
		b.row("kept for", when(t.TTLMS > 0, g.word((time.Duration(min(t.TTLMS, maxTTL))*time.Millisecond).String())))
	})
}

// maxTTL is as many milliseconds as a Duration holds.
const maxTTL = int64(1<<63-1) / int64(time.Millisecond)

// Waiting shows a task's state in place of the progress bar.
func (p *Printer) Waiting(t verdict.Task) {
	p.drawBar(func(g *page) safe {
		return join(gap, g.paint(accent, "⋯")+" "+g.phrase(cmp.Or(t.Message, t.Status)), g.paint(faint, "task "+g.word(t.ID)))
	})
}

// task adds the task that a call became to its verdict.
func (b block) task(v verdict.Verdict) {
	if t := v.Task; t != nil {
		b.phrases("task", b.word(t.ID), b.word(t.Status), when(t.Message != v.Message, b.paint(faint, b.phrase(t.Message))))
	}
}
