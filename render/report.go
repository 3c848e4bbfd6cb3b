package render

import (
	"cmp"
	"time"

	"mcpdig/internal/report"
	"mcpdig/internal/verdict"
)

// Suite prints the cases that need a look, or all of them, on stdout.
func (p *Printer) Suite(s report.Suite, all bool) {
	p.out(func(g *page) {
		g.flow("", indent, g.paint(strong, g.address(s.Name)), g.paint(faint, g.word(s.Protocol)),
			g.paint(faint, count(len(s.Cases), "case")), g.paint(faint, milliseconds(s.ElapsedMS)))
		for _, c := range s.Cases {
			if !all && (c.Status == report.Passed || c.Status == report.Skipped) {
				continue
			}
			mark, title := statusMark(c.Status)
			g.flow(indent+g.paint(title, mark)+" ", indent+indent, g.paint(title, g.word(c.ID)), g.phrase(c.Name),
				g.paint(faint, when(c.Status == report.Skipped, g.phrase(c.Message))))
			if c.Status != report.Passed && c.Status != report.Skipped {
				g.indented(func(g *page) { g.caseDetails(s, c) })
			}
		}
		if !all {
			g.skips(s.Cases)
		}
		g.line()
	})
}

// skips gives one line to each reason, so that skipped cases do not bury the failed ones.
func (g *page) skips(cases []report.Case) {
	var reasons []string
	skipped := map[string][]report.Case{}
	for _, c := range cases {
		if c.Status != report.Skipped {
			continue
		}
		if skipped[c.Message] = append(skipped[c.Message], c); len(skipped[c.Message]) == 1 {
			reasons = append(reasons, c.Message)
		}
	}
	for _, reason := range reasons {
		first, more := skipped[reason][0], len(skipped[reason])-1
		what := g.phrase(cmp.Or(first.ID, first.Name)) + when(more > 0, " and "+digits(more)+" more")
		g.hang(indent+g.paint(faint, "- "), indent+indent, faint, join(": ", what, g.phrase(reason)))
	}
}

func statusMark(status report.Status) (safe, style) {
	switch status {
	case report.Passed:
		return "✓", good
	case report.Warning:
		return "!", doubtfulTitle
	case report.Advice:
		return "i", accentTitle
	case report.Skipped:
		return "-", faint
	}
	return "✗", badTitle
}

// caseDetails is the same in a terminal, in JUnit and in an annotation.
func (g *page) caseDetails(s report.Suite, c report.Case) {
	b := g.block("reproduce")
	if c.ID != "" {
		b.row("level", levelOf(c.Status))
	}
	if len(c.Misses) == 0 {
		b.phrases("at", g.place(s, c.Line))
	}
	b.row("problem", g.text(c.Message))
	for _, e := range c.Misses {
		b.phrases("at", g.place(s, cmp.Or(e.Line, c.Line)))
		b.miss(e)
	}
	b.row("evidence", g.text(c.Evidence))
	if r := c.Reply; r != nil && c.Evidence == "" {
		code := when(r.Code != string(r.Class), g.word(r.Code))
		b.row("reply", join(": ", join(" ", g.word(string(r.Class)), code), g.phrase(r.Message))+"; ran "+g.word(string(r.Ran)))
		if r.Class != verdict.OK {
			b.hint(r.Hint)
		}
	}
	b.row("fix", g.text(c.Fix))
	b.phrases("spec", g.word(c.Section))
	b.phrases("reproduce", g.word(c.Reproduce))
	if c.Reply != nil {
		b.phrases("request", g.word(c.Reply.RequestID))
	}
}

func levelOf(status report.Status) safe {
	switch status {
	case report.Failed:
		return "error"
	case report.Warning:
		return "warning"
	case report.Advice:
		return "advice"
	}
	return ""
}

func (g *page) place(s report.Suite, line int) safe {
	return around("", g.word(s.File), when(line > 0, ":"+digits(line)))
}

// Summary ends a report on stdout.
func (p *Printer) Summary(t report.Tally) {
	p.out(func(g *page) {
		mark, title := statusMark(report.Passed)
		if t.Failed+t.Outages > 0 {
			mark, title = statusMark(report.Failed)
		}
		g.hang(g.paint(title, mark)+" ", indent, title, join(", ",
			when(t.Failed > 0, digits(t.Failed)+" failed"),
			when(t.Outages > 0, count(t.Outages, "outage")),
			when(t.Warnings > 0, count(t.Warnings, "warning")),
			when(t.Advice > 0, digits(t.Advice)+" with advice"),
			digits(t.Passed)+" passed",
			when(t.Skipped > 0, digits(t.Skipped)+" skipped")))
	})
}

func milliseconds(ms float64) safe { return duration(time.Duration(ms * float64(time.Millisecond))) }
