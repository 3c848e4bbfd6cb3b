package render

import (
	"cmp"
	"context"
	"io"
	"strings"

	"mcpdig/internal/ask"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
	"mcpdig/internal/verdict"
)

// A Terminal is where a person reads and types, such as a *tty.Terminal.
type Terminal interface {
	io.Writer
	ReadLine(ctx context.Context, prompt string) (string, error)
	Width() int
}

// Console puts a server's questions on t, whatever stdout and stderr are.
func (p *Printer) Console(t Terminal) ask.Console { return console{p, t} }

type console struct {
	printer  *Printer
	terminal Terminal
}

func (c console) stream() Stream { return Stream{c.terminal, true, c.terminal.Width()} }

func (c console) show(view func(*page)) { c.printer.show(c.stream(), view) }

func (c console) Question(server string, q verdict.Question) {
	c.show(func(g *page) {
		g.line()
		g.flow(g.paint(doubtfulTitle, "?")+" ", indent, g.paint(strong, g.address(server))+" "+request(q.Kind))
		g.quote(g.text(q.Message))
		b := g.block(questionLabel)
		b.subject(q)
		if q.Kind == verdict.Sampling {
			b.row("system", g.text(q.Params.Get("systemPrompt").Str))
			g.messages(q.Params)
		}
	})
}

func request(kind verdict.Kind) safe {
	switch kind {
	case verdict.URL:
		return "asks you to open a page"
	case verdict.Confirmation:
		return "asks you to confirm"
	case verdict.Sampling:
		return "asks for a model's reply"
	case verdict.Roots:
		return "asks which folders it may use"
	}
	return "asks"
}

func (c console) Field(f schema.Field) {
	c.show(func(g *page) {
		g.line()
		g.flow(indent, indent+indent, g.paint(strong, cmp.Or(g.phrase(f.Title), g.word(f.Name))),
			g.paint(faint, g.word(f.Type)), when(f.Required, g.paint(doubtful, "required")))
		g.quote(g.text(f.Description))
		g.paragraph(faint, g.constraints(f))
		for i, choice := range f.Choices {
			label, value := g.phrase(choice.Title), cmp.Or(g.word(choice.Text()), `""`)
			if label != "" && label != value {
				value = label + " (" + value + ")"
			}
			margin := indent + spaces(len(digits(len(f.Choices)))-len(digits(i+1))) + g.paint(accent, digits(i+1)) + gap
			g.hang(margin, spaces(margin.width()), plain, value)
		}
	})
}

func (c console) Review(content rawjson.Value) {
	c.show(func(g *page) {
		g.line()
		b := g.block("answers")
		if b.members("answers", content); len(content.Members()) == 0 {
			b.row("answers", "none")
		}
	})
}

func (c console) Complain(problem string) {
	c.show(func(g *page) { g.hang(indent+g.paint(bad, "✗")+" ", indent+indent, plain, g.text(problem)) })
}

func (c console) ReadLine(ctx context.Context, prompt string) (string, error) {
	c.printer.pauseProgress(true)
	defer c.printer.pauseProgress(false)
	styled := c.printer.draw(c.stream(), func(g *page) { g.line(indent, g.paint(strong, g.word(prompt))) })
	return c.terminal.ReadLine(ctx, strings.TrimSuffix(styled, "\n"))
}
