package render

import (
	"mcpdig/internal/verdict"
)

// Expectations says on stderr how the checks of --expect fared. requestID may be empty.
func (p *Printer) Expectations(results []verdict.Expectation, requestID string) {
	p.err(func(g *page) {
		held := true
		for _, e := range results {
			if !e.Met {
				held = false
				g.hang(g.paint(badTitle, "✗")+" ", indent, strong, "check failed: "+g.word(e.Path))
				b := g.block("expected")
				b.miss(e)
				b.phrases("request", g.word(requestID))
			}
		}
		if held {
			g.line(g.paint(good, "✓ "+count(len(results), "check")+" held"))
		}
	})
}

func (b block) miss(e verdict.Expectation) {
	b.row("expected", b.word(e.Path)+" "+b.word(e.Expected))
	b.styledRow(faint, "actual", bad, b.actual(e))
	b.row("reason", b.phrase(e.Reason))
}

// actual keeps a string's quotes, since "5" for 5 may be the whole difference.
func (g *page) actual(e verdict.Expectation) safe {
	if e.Actual == "" {
		return "nothing is at that path"
	}
	return g.message(string(e.Actual))
}
