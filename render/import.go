package render

import (
	"cmp"
	"slices"

	"mcpdig/internal/importer"
	"mcpdig/internal/verdict"
)

// maxImported is how many calls of one file are listed.
const maxImported = 20

// Imported says what an import took, what it knew already and what it skipped.
func (p *Printer) Imported(report importer.Report) {
	p.out(func(g *page) {
		for _, file := range report.Files {
			g.heading(g.word(file.Name) + " (" + g.word(string(file.Format)) + "): " + join(", ",
				count(file.Added, "call")+" added",
				when(file.Completed > 0, digits(file.Completed)+" completed"),
				when(file.Known > 0, digits(file.Known)+" in the history already")))
			g.importedCalls(file.Calls)
			for _, skip := range file.Skips {
				g.paragraph(faint, "skipped "+digits(skip.Count)+": "+g.phrase(skip.Reason))
			}
		}
	})
	notable := notableCalls(report.Calls, 1)[0]
	p.err(func(g *page) { g.line("Go on with `", g.command("mcpdig", "show", notable.ID), "`.") })
}

func (g *page) importedCalls(calls []importer.Call) {
	var rows []row
	for _, c := range notableCalls(calls, maxImported) {
		s := bad
		if c.Class == verdict.OK {
			s = good
		}
		rows = append(rows, row{
			cells: []safe{g.word(c.ID), g.word(cmp.Or(c.Name, c.Method, "(reply only)")), g.paint(s, g.word(cmp.Or(c.Code, string(c.Class))))},
			note:  join(gap, g.word(c.RequestID), around("(upstream ", g.word(c.Upstream), ")")),
		})
	}
	g.table(rows)
	if more := len(calls) - len(rows); more > 0 {
		g.paragraph(faint, "and "+digits(more)+" more, which --json and `mcpdig history` list")
	}
}

// notableCalls picks up to limit calls, and keeps their order: failures before
// the rest, and the newest first.
func notableCalls(calls []importer.Call, limit int) []importer.Call {
	var picked []int
	for _, failed := range []bool{true, false} {
		for i, c := range slices.Backward(calls) {
			if len(picked) < limit && failed == (c.Class != verdict.OK) {
				picked = append(picked, i)
			}
		}
	}
	slices.Sort(picked)
	notable := make([]importer.Call, len(picked))
	for i, at := range picked {
		notable[i] = calls[at]
	}
	return notable
}
