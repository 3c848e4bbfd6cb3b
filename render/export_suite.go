package render

import "strings"

// SuiteFile prints the YAML of a suite. Whatever is not ours stands in JSON strings, where an escape keeps its meaning.
func (p *Printer) SuiteFile(text string) {
	p.out(func(g *page) { g.line(visible(g.hide(strings.TrimSuffix(text, "\n")), "\n", escapeJSON)) })
}
