package render

import (
	"cmp"

	"mcpdig/internal/verdict"
)

// TourStep prints one call of the demo's tour on stdout.
func (p *Printer) TourStep(title, command string, v verdict.Verdict) {
	p.out(func(g *page) {
		g.hang("", "", strong, g.phrase(title))
		g.line(g.paint(faint, "$"), " ", g.paint(accent, g.word(command)))
		if v.Class == verdict.OK && v.Payload != "" {
			g.line(g.phrase(v.Payload).fit(cmp.Or(g.width, proseWidth)))
		}
		g.verdict(v)
		g.line()
	})
}
