package render

import (
	"mcpdig/internal/ask"
	"mcpdig/internal/mcp"
)

// showOn draws a view where the person is asked.
func (p *Printer) showOn(c ask.Console, view func(*page)) {
	stream := p.stderr
	if own, ok := c.(console); ok {
		stream = own.stream()
	}
	p.show(stream, view)
}

// ToolMenu numbers the tools that are shown, out of all that match.
func (p *Printer) ToolMenu(c ask.Console, shown []mcp.Tool, matching int) {
	p.showOn(c, func(g *page) {
		rows := make([]row, len(shown))
		for i, t := range shown {
			rows[i] = g.toolRow(t)
			rows[i].cells = append([]safe{spaces(len(digits(len(shown)))-len(digits(i+1))) + digits(i+1)}, rows[i].cells...)
		}
		g.heading(count(matching, "tool"))
		g.list(rows)
		g.paragraph(faint, when(matching > len(shown), "and "+digits(matching-len(shown))+" more; a word narrows the list"))
	})
}

// ToolIntro says what is about to be filled in.
func (p *Printer) ToolIntro(c ask.Console, t mcp.Tool) {
	p.showOn(c, func(g *page) {
		g.line()
		g.toolTitle(t)
	})
}

// NextTime shows the command that makes a guided call at once.
func (p *Printer) NextTime(c ask.Console, command string) {
	p.showOn(c, func(g *page) {
		g.line()
		g.line(g.paint(faint, "Next time:"))
		g.line(indent, g.paint(accent, g.word(command)))
		g.line()
	})
}
