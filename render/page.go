package render

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"mcpdig/internal/secret"
)

const (
	defaultWidth = 80
	minWidth     = 20
	// proseWidth keeps lines readable on a very wide terminal.
	proseWidth = 110
	// screenful is how many bytes of one message a terminal is shown.
	screenful = 8 << 10

	indent safe = "  "
	gap    safe = "  "
)

// A page is a view being laid out for one stream.
type page struct {
	b strings.Builder
	// width is 0 in a pipe, where nothing is wrapped or cut.
	width   int
	color   bool
	secrets *secret.Set
	// workflow marks a page of our own commands to a CI runner.
	workflow bool
}

func (g *page) terminal() bool { return g.width > 0 }

// line adds one line as it is.
func (g *page) line(parts ...safe) {
	for _, part := range parts {
		g.b.WriteString(string(part))
	}
	g.b.WriteByte('\n')
}

// heading starts a section.
func (g *page) heading(title safe) {
	if g.b.Len() > 0 {
		g.line()
	}
	g.hang("", "", strong, title)
}

// hang adds wrapped text, with first before its first line and rest before the others.
func (g *page) hang(first, rest safe, s style, text safe) {
	for _, line := range g.wrap(text, rest.width()) {
		g.line((first + g.paint(s, line)).trimmed())
		first = rest
	}
}

// indented adds a view one step further in.
func (g *page) indented(view func(*page)) {
	inner := &page{color: g.color, secrets: g.secrets}
	if g.terminal() {
		inner.width = g.width - indent.width()
	}
	view(inner)
	for line := range strings.Lines(inner.b.String()) {
		g.b.WriteString(string(indent) + line)
	}
}

// paragraph adds text that is indented, if there is any.
func (g *page) paragraph(s style, text safe) { g.hang(indent, indent, s, text) }

// quote adds a server's words. Several lines, or one laid out like a row, get
// a rule beside them, so that none can pass for one of ours.
func (g *page) quote(text safe) {
	margin := indent
	if lines := g.wrap(text, margin.width()); len(lines) > 1 || strings.Contains(string(text), string(gap)) {
		margin += g.paint(faint, "│") + " "
	}
	g.hang(margin, margin, plain, text)
}

// flow adds short phrases, as many to a line as fit.
func (g *page) flow(first, rest safe, phrases ...safe) { g.fill(first, rest, gap, phrases) }

func (g *page) fill(first, rest, separator safe, phrases []safe) {
	var line safe
	for _, phrase := range phrases {
		if g.terminal() && line != "" && phrase != "" && (first+line+separator+phrase).width() > min(g.width, proseWidth) {
			g.line(first, line)
			first, line = rest, ""
			if (rest + phrase).width() > g.width { // better out of line than split
				first = indent
			}
		}
		line = join(separator, line, phrase)
	}
	if line != "" {
		g.line(first, line)
	}
}

// wrap breaks text into lines that fit beside a margin.
func (g *page) wrap(text safe, margin int) []safe {
	if g.terminal() {
		text = safe(strings.ReplaceAll(string(text.clip(screenful)), "\t", "    "))
	}
	var lines []safe
	for line := range strings.Lines(strings.Trim(string(text), "\n")) {
		line = strings.TrimRight(line, " \n")
		if g.terminal() {
			lines = append(lines, wrapLine(line, max(min(g.width, proseWidth)-margin, minWidth/2))...)
		} else {
			lines = append(lines, safe(line))
		}
	}
	return lines
}

// wrapLine breaks at spaces, and keeps the line's indentation. The library's
// wrapping also breaks at hyphens, which would split flags and request ids.
func wrapLine(line string, width int) []safe {
	text := strings.TrimLeft(line, " ")
	margin := spaces(min(len(line)-len(text), width/2))
	width -= len(margin)

	var lines []safe
	var current safe
	for word := range strings.SplitAfterSeq(text, " ") {
		bare := safe(word).trimmed()
		if current != "" && bare != "" && (current+bare).width() > width {
			lines, current = append(lines, margin+current.trimmed()), ""
		}
		if bare.width() > width {
			pieces := strings.Split(ansi.Hardwrap(string(bare), width, true), "\n")
			for _, piece := range pieces[:len(pieces)-1] {
				lines = append(lines, margin+safe(piece))
			}
			word = pieces[len(pieces)-1] + word[len(bare):]
		}
		current += safe(word)
	}
	return append(lines, margin+current)
}

// A block lines up values beside their labels.
type block struct {
	*page
	labelWidth int
}

// block starts a block whose longest label is widest.
func (g *page) block(widest safe) block { return block{g, widest.width()} }

func (b block) margins(s style, label safe) (first, rest safe) {
	return indent + b.paint(s, label) + spaces(b.labelWidth-label.width()) + gap, indent + spaces(b.labelWidth) + gap
}

// row adds a wrapped value, if there is one.
func (b block) row(label, value safe) { b.styledRow(faint, label, plain, value) }

func (b block) styledRow(labelStyle style, label safe, valueStyle style, value safe) {
	first, rest := b.margins(labelStyle, label)
	b.hang(first, rest, valueStyle, value)
}

// phrases adds a value whose parts are never broken, so that they can be copied.
func (b block) phrases(label safe, phrases ...safe) {
	first, rest := b.margins(faint, label)
	b.flow(first, rest, phrases...)
}
