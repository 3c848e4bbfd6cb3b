package render

import "mcpdig/internal/verdict"

// Meanings prints what a code means, for each source that uses it.
func (p *Printer) Meanings(meanings []verdict.Meaning) {
	p.out(func(g *page) {
		for i, m := range meanings {
			if i > 0 {
				g.line()
			}
			g.flow("", indent, g.paint(strong, g.word(m.Code)), g.paint(faint, g.word(m.Source)))
			g.paragraph(plain, g.text(m.Meaning))
			b := g.block("class")
			b.row("class", g.word(string(m.Class)))
			b.ran(m.Ran, "")
			b.row("next", g.next(m.Next, nil))
			b.hint(m.Hint)
		}
	})
}
