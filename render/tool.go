package render

import (
	"cmp"
	"slices"
	"strings"

	"mcpdig/internal/mcp"
	"mcpdig/internal/schema"
	"mcpdig/internal/secret"
)

// Tool prints one tool's arguments and output, and a call that is ready to paste.
func (p *Printer) Tool(server string, t mcp.Tool) {
	p.out(func(g *page) {
		g.toolTitle(t)
		arguments := schema.New(t.InputSchema).Fields()
		if len(arguments) > 0 {
			g.heading("Arguments")
			g.fields(arguments, g.paint(doubtful, "required"))
		}
		if output := schema.New(t.OutputSchema).Fields(); len(output) > 0 {
			g.heading("Output")
			g.fields(output, "")
		}
		g.heading("Call")
		g.line(indent, g.paint(accent, g.command(exampleCall(server, t.Name, arguments)...)))
	})
}

func (g *page) toolTitle(t mcp.Tool) {
	g.flow("", indent, g.paint(accentTitle, g.word(t.Name)), g.phrase(t.Title),
		g.mark(t.Annotations), when(t.Annotations.Idempotent, g.paint(faint, "idempotent")))
	g.paragraph(plain, g.text(t.Description))
}

func exampleCall(server, tool string, arguments []schema.Field) []string {
	words := []string{hideAddress(server), tool}
	for _, f := range arguments {
		if f.Required {
			words = append(words, f.Example())
		}
	}
	// A name that the server chose must not be read as a flag.
	if slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "-") }) {
		words = slices.Insert(words, 0, "--")
	}
	return append([]string{"mcpdig", "call"}, words...)
}

func (g *page) fields(fields []schema.Field, required safe) {
	rows := make([]row, len(fields))
	for i, f := range fields {
		rows[i] = row{
			[]safe{g.paint(accent, g.word(f.Name)), g.paint(faint, g.word(f.Type)), when(f.Required, required)},
			join("\n", g.phrase(cmp.Or(f.Description, f.Title)), g.choices(f), g.constraints(f)),
		}
	}
	g.table(rows)
}

func (g *page) choices(f schema.Field) safe {
	values := make([]safe, len(f.Choices))
	for i, choice := range f.Choices {
		values[i] = cmp.Or(g.word(choice.Text()), `""`)
	}
	return around(cmp.Or(when(f.Multiple, "any of "), "one of "), join(", ", values...), "")
}

func (g *page) constraints(f schema.Field) safe {
	fallback := g.message(string(f.Default.Compact()))
	if fallback != "" && secret.Named(f.Name) && f.Default[0] == '"' {
		fallback = secret.Hidden
	}
	return join(", ", around("format ", g.word(f.Format), ""), g.phrase(f.Limits), around("default ", fallback, ""))
}
