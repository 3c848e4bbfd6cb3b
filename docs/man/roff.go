package main

import (
	"fmt"
	"strings"
	"unicode"
)

// A roff is the source of a man page.
type roff struct{ strings.Builder }

// escape keeps text as it was typed: roff would otherwise act on a backslash,
// and print typographer's quotes and dashes that no shell reads.
func escape(text string) string {
	var b strings.Builder
	for _, c := range text {
		switch glyph, special := glyphs[c]; {
		case special:
			b.WriteString(glyph)
		case c > unicode.MaxASCII:
			fmt.Fprintf(&b, `\[u%04X]`, c)
		default:
			b.WriteRune(c)
		}
	}
	return b.String()
}

var glyphs = map[rune]string{'\\': `\e`, '-': `\-`, '\'': `\(aq`, '"': `\(dq`, '`': `\(ga`, '^': `\(ha`, '~': `\(ti`, '\t': "  "}

func bold(text string) string   { return `\fB` + escape(text) + `\fR` }
func italic(text string) string { return `\fI` + escape(text) + `\fR` }

// request takes arguments that hold no quote or backslash.
func (r *roff) request(name string, args ...string) {
	r.WriteString("." + name)
	for _, arg := range args {
		r.WriteString(` "` + arg + `"`)
	}
	r.WriteString("\n")
}

// line writes what is already escaped.
func (r *roff) line(text string) {
	if strings.HasPrefix(text, ".") {
		r.WriteString(`\&`)
	}
	r.WriteString(text + "\n")
}

func (r *roff) section(title string) { r.request("SH", title) }

func (r *roff) subsection(title string) {
	if title != "" {
		r.request("SS", escape(title))
	}
}

func (r *roff) term(name, meaning string) {
	r.request("TP")
	r.line(name)
	r.line(escape(meaning))
}

func (r *roff) verbatim(text string) {
	r.request("nf")
	for line := range strings.SplitSeq(text, "\n") {
		r.line(escape(line))
	}
	r.request("fi")
}

// prose fills paragraphs to the reader's width, and keeps the layout of those with indented lines.
func (r *roff) prose(text string) {
	for i, paragraph := range strings.Split(strings.TrimSpace(text), "\n\n") {
		if i > 0 {
			r.request("PP")
		}
		if strings.Contains("\n"+escape(paragraph), "\n ") {
			r.verbatim(paragraph)
		} else {
			r.line(escape(strings.ReplaceAll(paragraph, "\n", " ")))
		}
	}
}
