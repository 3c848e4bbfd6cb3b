package render

import (
	"strings"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/secret"
)

// Line prints one line of ours on stdout.
func (p *Printer) Line(text string) { p.out(func(g *page) { g.line(g.word(text)) }) }

// Notice tells the user something on stderr.
func (p *Printer) Notice(text string) { p.err(func(g *page) { g.remark("", text) }) }

// Warn tells the user of something odd on stderr.
func (p *Printer) Warn(text string) {
	p.err(func(g *page) { g.remark(g.paint(doubtfulTitle, "warning:")+" ", text) })
}

// Error prints a fault on stderr. Its further lines are hints.
func (p *Printer) Error(err error) {
	p.err(func(g *page) { g.remark(g.paint(badTitle, "mcpdig:")+" ", err.Error()) })
}

// remark leaves wrapping to the terminal, as the text often holds a command or a URL to copy.
func (g *page) remark(prefix safe, text string) {
	for line := range strings.Lines(string(g.text(text))) {
		g.line(prefix, safe(strings.TrimSuffix(line, "\n")))
		prefix = indent
	}
}

// Log prints a server's log message on stderr.
func (p *Printer) Log(level, logger string, data rawjson.Value) {
	p.err(func(g *page) {
		s := faint
		switch level {
		case "warning":
			s = doubtful
		case "error", "critical", "alert", "emergency":
			s = bad
		}
		tag := g.paint(s, "["+join(" ", "log", g.word(level))+"]") + " "
		first, rest, _ := strings.Cut(string(around("", g.word(logger), ": ")+g.value(rawjson.Value(secret.JSON(string(data))))), "\n")
		g.line(tag, safe(first).clip(screenful))
		margin := indent + g.paint(faint, "│") + " "
		g.hang(margin, margin, plain, safe(rest))
	})
}
