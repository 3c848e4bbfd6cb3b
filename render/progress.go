package render

import (
	"io"
	"math"
	"strings"
	"time"
)

const (
	barWidth    = 20
	barInterval = 50 * time.Millisecond
)

// barState is guarded by the Printer's lock.
type barState struct {
	// width is that of the bar on the screen, or 0 if there is none.
	width   int
	drawnAt time.Time
	// paused is set while the person types an answer.
	paused bool
}

// Progress draws a bar on stderr, if that is a terminal. Whatever is printed
// next erases it. A total that makes no sense counts as unknown.
func (p *Printer) Progress(done, total float64, message string) {
	p.drawBar(func(g *page) safe { return g.bar(done, total, message) })
}

func (p *Printer) drawBar(view func(*page) safe) {
	if !p.stderr.Terminal {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar.paused || p.bar.width > 0 && time.Since(p.bar.drawnAt) < barInterval {
		return
	}
	// The last column is left free: writing to it moves some cursors down a line.
	bar := safe(p.draw(p.stderr, func(g *page) { g.b.WriteString(string(view(g).fit(g.width - 1))) }))
	// Spaces, unlike an escape code, also erase on a dumb terminal.
	_, _ = io.WriteString(p.stderr.Writer, string("\r"+bar+spaces(p.bar.width-bar.width())))
	p.bar.width, p.bar.drawnAt = max(bar.width(), p.bar.width), time.Now()
}

// ClearProgress erases the bar.
func (p *Printer) ClearProgress() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.eraseBar()
}

func (p *Printer) pauseProgress(paused bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.eraseBar()
	p.bar.paused = paused
}

func (p *Printer) eraseBar() {
	if p.bar.width > 0 {
		_, _ = io.WriteString(p.stderr.Writer, string("\r"+spaces(p.bar.width)+"\r"))
		p.bar.width = 0
	}
}

func (g *page) bar(done, total float64, message string) safe {
	gauge := g.paint(accent, "⋯") + " " + decimal(done)
	if share := done / total; total > 0 && !math.IsInf(total, 0) && share >= 0 && share <= 1 {
		width := min(barWidth, g.width/4)
		full := int(share * float64(width))
		gauge = g.paint(accent, safe(strings.Repeat("█", full))) + g.paint(faint, safe(strings.Repeat("░", width-full))) +
			" " + digits(int(share*100)) + "%"
	}
	return join(gap, gauge, g.phrase(message))
}
