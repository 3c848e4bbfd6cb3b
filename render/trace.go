package render

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"mcpdig/internal/rawjson"

	"mcpdig/internal/exchange"
	"mcpdig/internal/secret"
)

// How much of one message a trace shows. A terminal gets less, or the list of
// tools would push the call out of sight.
const (
	tracedBytes           = 16 << 10
	tracedBytesOnTerminal = 2 << 10
)

// Sending traces a message on its way out.
func (p *Printer) Sending(r exchange.Request) {
	p.err(func(g *page) {
		mark := g.paint(accent, ">") + " "
		g.requestHead(mark, r)
		if r.Body != "" {
			g.line(mark, g.traced(r.Body))
		}
	})
}

// Headers traces the start of an HTTP response.
func (p *Printer) Headers(status int, h http.Header, t exchange.Timing) {
	p.err(func(g *page) {
		g.note(join(", ",
			around("DNS ", duration(t.DNS), ""),
			around("connect ", duration(t.Connect), ""),
			around("TLS ", duration(t.TLS), ""),
			around("first byte ", duration(t.FirstByte), ""),
		))
		s := goodTitle
		if status >= http.StatusMultipleChoices {
			s = badTitle
		}
		mark := g.paint(literal, "<") + " "
		g.line(mark, g.paint(s, join(" ", "HTTP", digits(status), safe(http.StatusText(status)))))
		g.header(mark, h)
	})
}

// Received traces a message that came in.
func (p *Printer) Received(message string) {
	p.err(func(g *page) { g.line(g.paint(literal, "<"), " ", g.traced(message)) })
}

// ServerStderr traces a line that a stdio server wrote to its stderr.
func (p *Printer) ServerStderr(line string) {
	p.err(func(g *page) {
		mark := g.paint(faint, "* stderr:") + " "
		g.marked(mark, plain, g.text(line).clip(tracedBytes))
	})
}

// Note traces a step that mcpdig took.
func (p *Printer) Note(text string) { p.err(func(g *page) { g.note(g.text(text)) }) }

// traced cuts a long message before the slower search for secret names.
func (g *page) traced(message string) safe {
	limit := tracedBytes
	if g.terminal() {
		limit = tracedBytesOnTerminal
	}
	if len(message) <= limit {
		if !rawjson.Valid(message) {
			message = g.secrets.Broken(message)
		}
		return g.message(message).trimmed()
	}
	hidden := g.hide(message)
	return g.message(strings.ToValidUTF8(hidden[:min(len(hidden), limit)], "")) + cutFrom(len(message))
}

func (g *page) note(text safe) { g.marked(g.paint(faint, "*")+" ", faint, text) }

// marked puts a mark before each line of text.
func (g *page) marked(mark safe, s style, text safe) {
	for line := range strings.Lines(string(text)) {
		g.line(mark, g.paint(s, safe(strings.TrimSuffix(line, "\n"))))
	}
}

func (g *page) requestHead(mark safe, r exchange.Request) {
	if r.URL != "" {
		g.line(mark, g.paint(strong, "POST "+g.address(r.URL)))
		g.header(mark, secret.RequestHeader(r.Header, r.Body))
	}
}

func (g *page) header(mark safe, h http.Header) {
	h = secret.Header(h)
	for _, name := range slices.Sorted(maps.Keys(h)) {
		for _, value := range h[name] {
			g.line(mark, g.paint(faint, g.word(name)+":"), " ", g.word(value))
		}
	}
}
