// Package render is the only code that styles or prints.
//
// A view builds a page and the Printer writes it in one piece. Text from a
// server or a user reaches a page only through the functions of text.go, which
// hide credentials and spell out whatever a terminal would act on.
package render

import (
	"cmp"
	"io"
	"sync"
	"sync/atomic"

	"mcpdig/internal/secret"
)

// A Stream is somewhere to print. Width counts only on a terminal.
type Stream struct {
	io.Writer
	Terminal bool
	Width    int
}

// A Printer shows things on stdout and stderr. It is safe for concurrent use.
type Printer struct {
	stdout, stderr Stream
	color          bool
	secrets        *secret.Set

	mu     sync.Mutex
	failed error
	bar    barState
	// editor, if set, takes what is meant for the terminal.
	editor io.Writer
	// columns, if set, is the terminal's width since it was resized.
	columns atomic.Int32
}

// New returns a Printer that uses color on those streams that are terminals.
func New(out, err Stream, color bool, secrets *secret.Set) *Printer {
	return &Printer{stdout: out, stderr: err, color: color, secrets: secrets}
}

// Err reports the first write to stdout that failed.
func (p *Printer) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failed
}

// out shows a view on stdout.
func (p *Printer) out(view func(*page)) { p.writeOut(p.draw(p.stdout, view)) }

// err shows a view on stderr.
func (p *Printer) err(view func(*page)) { p.show(p.stderr, view) }

// show is for streams whose failure leaves nowhere to report it.
func (p *Printer) show(s Stream, view func(*page)) {
	text := p.draw(s, view)
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.write(s, text)
}

func (p *Printer) draw(s Stream, view func(*page)) string {
	g := &page{secrets: p.secrets}
	if s.Terminal {
		g.color, g.width = p.color, defaultWidth
		if width := cmp.Or(int(p.columns.Load()), s.Width); width > 0 {
			g.width = max(width, minWidth)
		}
	}
	if view(g); s.Terminal || g.workflow {
		return g.b.String()
	}
	return defuse(g.b.String())
}

func (p *Printer) writeOut(parts ...string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, part := range parts {
		if p.failed == nil {
			p.failed = p.write(p.stdout, part)
		}
	}
}

func (p *Printer) write(s Stream, text string) error {
	if text == "" {
		return nil
	}
	p.eraseBar()
	if p.editor != nil && s.Terminal {
		s.Writer = p.editor
	}
	_, err := io.WriteString(s.Writer, text)
	return err
}
