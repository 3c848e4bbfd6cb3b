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
		g.verdict(abridged(v))
		g.line()
	})
}

// abridged leaves out the rows that teach least, so that the tour fits two screens.
func abridged(v verdict.Verdict) verdict.Verdict {
	if v.Class == verdict.OK {
		return v
	}
	v.ElapsedMS, v.Protocol = 0, ""
	if v.UpstreamRequestID == "" {
		v.RequestID = ""
	}
	if v.Hint != "" {
		v.Next = ""
	}
	return v
}
