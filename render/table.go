package render

import "strings"

// minNote is the least room that a note needs beside its cells.
const minNote = 24

// A row is some short cells, which are never cut, and a note in the room that is left.
type row struct {
	cells []safe
	note  safe
}

// list adds one line for each row, with its note cut to fit.
func (g *page) list(rows []row) {
	g.columns(rows, func(first, _, note safe) {
		g.line(first, note.fit(g.width-first.width()))
	})
}

// table adds rows with their notes wrapped.
func (g *page) table(rows []row) {
	g.columns(rows, func(first, rest, note safe) { g.hang(first, rest, plain, note) })
}

// columns aligns the cells. A note goes below them where there is no room
// beside them. A pipe gets one tab-separated line for each row.
func (g *page) columns(rows []row, addNote func(first, rest, note safe)) {
	if !g.terminal() {
		for _, r := range rows {
			for _, cell := range r.cells {
				g.b.WriteString(string(cell) + "\t")
			}
			g.line(safe(strings.ReplaceAll(string(r.note), "\n", "; ")))
		}
		return
	}
	widths := g.columnWidths(rows)
	for _, r := range rows {
		cells, column := indent, indent.width()
		for i, cell := range r.cells {
			if widths[i] > 0 {
				column += widths[i] + gap.width()
			}
			cells += around("", cell, gap)
			cells += spaces(column - cells.width())
		}
		if r.note != "" && cells.width() == column && g.width-column >= minNote {
			addNote(cells, spaces(column), r.note)
			continue
		}
		if cells = cells.trimmed(); cells.width() <= g.width {
			g.line(cells)
		} else {
			g.flow(indent, indent+indent, r.cells...)
		}
		if r.note != "" {
			addNote(indent+indent, indent+indent, r.note)
		}
	}
}

// columnWidths ignores very long cells, so that one does not squeeze every row.
func (g *page) columnWidths(rows []row) []int {
	var widths []int
	for _, r := range rows {
		for i, cell := range r.cells {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			if width := cell.width(); width <= g.width/2 {
				widths[i] = max(widths[i], width)
			}
		}
	}
	return widths
}
