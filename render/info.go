package render

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
)

// Info prints what a server says about itself, and the state of the sign-in.
func (p *Printer) Info(server string, s mcp.Server, signIn string) {
	p.out(func(g *page) {
		g.flow("", indent,
			g.paint(accentTitle, cmp.Or(g.word(s.Name), "(no name)")), g.word(s.Version), g.paint(faint, g.word(s.Title)))
		b := g.block("capabilities")
		b.phrases("server", g.address(server))
		b.row("revision", g.word(s.Protocol))
		if len(s.Supported) > 1 {
			b.row("supports", g.word(strings.Join(s.Supported, ", ")))
		}
		b.row("transport", g.word(s.Transport))
		b.row("capabilities", cmp.Or(g.capabilities(s.Capabilities.With("extensions", "").With("experimental", "")), "none"))
		b.row("extensions", g.capabilities(rawjson.Value(s.Capabilities.Get("extensions").Raw)))
		b.row("experimental", g.capabilities(rawjson.Value(s.Capabilities.Get("experimental").Raw)))
		b.row("sign-in", g.text(signIn))
		if s.Instructions != "" {
			g.heading("Instructions")
			g.quote(g.text(s.Instructions))
		}
	})
}

// capabilities gives each one a line, with the options that it has turned on.
func (g *page) capabilities(declared rawjson.Value) safe {
	var lines []safe
	for _, capability := range declared.Members() {
		lines = append(lines, g.word(capability.Key)+around(" (", g.options(capability.Value), ")"))
	}
	return join("\n", lines...)
}

// options lists the members of an object: a switch that is on by its name
// alone, and one that is off not at all.
func (g *page) options(object rawjson.Value) safe {
	var options []safe
	for _, m := range object.Members() {
		switch value := gjson.Parse(string(m.Value)); {
		case value.Type == gjson.False:
		case value.Type == gjson.True, m.Value == "{}":
			options = append(options, g.word(m.Key))
		default:
			options = append(options, g.word(m.Key)+": "+g.value(m.Value))
		}
	}
	return join(", ", options...)
}
