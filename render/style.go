package render

import (
	"io"
	"strings"
	"sync"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
)

// A style is the part that some text plays.
type style int

const (
	plain style = iota
	strong
	faint
	accent
	good
	doubtful
	bad
	goodTitle
	doubtfulTitle
	badTitle
	accentTitle
	literal
	number
	styleCount
)

// palette uses the 16 ANSI colors, which follow the user's theme. Its renderer
// is told everything that it would otherwise ask the terminal.
var palette = sync.OnceValue(func() [styleCount]lipgloss.Style {
	renderer := lipgloss.NewRenderer(io.Discard)
	renderer.SetColorProfile(termenv.ANSI)
	renderer.SetHasDarkBackground(true)
	base := renderer.NewStyle()
	color := func(c termenv.ANSIColor) lipgloss.Style { return base.Foreground(lipgloss.ANSIColor(c)) }
	return [styleCount]lipgloss.Style{
		strong:        base.Bold(true),
		faint:         base.Faint(true),
		accent:        color(termenv.ANSICyan),
		good:          color(termenv.ANSIGreen),
		doubtful:      color(termenv.ANSIYellow),
		bad:           color(termenv.ANSIRed),
		goodTitle:     color(termenv.ANSIGreen).Bold(true),
		doubtfulTitle: color(termenv.ANSIYellow).Bold(true),
		badTitle:      color(termenv.ANSIRed).Bold(true),
		accentTitle:   color(termenv.ANSICyan).Bold(true),
		literal:       color(termenv.ANSIMagenta),
		number:        color(termenv.ANSIYellow),
	}
})

// codes returns what turns a style on and off.
func (s style) codes() [2]string {
	on, off, _ := strings.Cut(palette()[s].Render("|"), "|")
	return [2]string{on, off}
}

// paint styles one line of text.
func (g *page) paint(s style, text safe) safe {
	if !g.color || s == plain || text == "" {
		return text
	}
	return safe(palette()[s].Render(string(text)))
}
