package render

import (
	"io"
	"strings"

	"mcpdig/internal/mcp"
)

const (
	maxPromptWidth = 24
	maxChoices     = 60
)

// A Choice is a word that can be typed, and what it is for.
type Choice struct{ Word, Meaning string }

// Editing sends what is printed on the terminal through editor, which keeps it
// clear of the line being typed, until done is called.
func (p *Printer) Editing(editor io.Writer) (done func()) {
	set := func(w io.Writer) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.eraseBar()
		p.editor, p.bar.paused = w, w != nil
	}
	set(editor)
	return func() { set(nil) }
}

// Resize has later views fit a terminal of that many columns.
func (p *Printer) Resize(columns int) { p.columns.Store(int32(columns)) }

// ShellPrompt returns the prompt of a shell on server.
func (p *Printer) ShellPrompt(server string) string {
	return p.draw(Stream{Terminal: true}, func(g *page) {
		g.b.WriteString(string(g.paint(accentTitle, g.address(server).fit(maxPromptWidth)+">") + " "))
	})
}

// ShellGreeting says on stderr whom a shell is connected to.
func (p *Printer) ShellGreeting(server mcp.Server) {
	p.err(func(g *page) {
		g.flow("", indent, g.paint(strong, join(" ", g.phrase(server.Name), g.phrase(server.Version))),
			g.word(server.Protocol), g.word(server.Transport))
		g.hang("", "", faint, "Type help for the commands. Tab completes, Ctrl-C cancels a call, Ctrl-D leaves.")
	})
}

// ShellHelp lists the commands of a shell on stdout.
func (p *Printer) ShellHelp(commands []Choice) {
	p.out(func(g *page) {
		g.list(g.choiceRows(commands))
		g.line()
		g.hang("", "", plain, "`help COMMAND` shows its flags and examples. Leave out the SERVER that they name.")
	})
}

// Choices lists on the terminal what Tab found.
func (p *Printer) Choices(terminal io.Writer, width int, choices []Choice) {
	p.show(Stream{terminal, true, width}, func(g *page) {
		g.list(g.choiceRows(choices[:min(len(choices), maxChoices)]))
		if more := len(choices) - maxChoices; more > 0 {
			g.line(indent, g.paint(faint, "and "+digits(more)+" more"))
		}
	})
}

func (g *page) choiceRows(choices []Choice) []row {
	rows := make([]row, len(choices))
	for i, choice := range choices {
		rows[i] = row{[]safe{g.word(strings.TrimSpace(choice.Word))}, g.paint(faint, g.phrase(choice.Meaning))}
	}
	return rows
}
