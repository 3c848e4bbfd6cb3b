package render

import (
	"strings"
	"time"

	"mcpdig/internal/call"
	"mcpdig/internal/rawjson"
)

// Event prints one line on stdout.
func (p *Printer) Event(e call.Event) { p.out(func(g *page) { g.event(e) }) }

// EventNotice prints one line on stderr.
func (p *Printer) EventNotice(e call.Event) { p.err(func(g *page) { g.event(e) }) }

// EventJSON prints one object on one line of stdout, even on a terminal.
func (p *Printer) EventJSON(e call.Event) {
	p.out(func(g *page) { g.line(g.oneLine(rawjson.Marshal(e))) })
}

func (g *page) event(e call.Event) {
	tone, detail := accent, g.word(e.Message)
	switch e.Kind {
	case call.EventListChanged:
		detail = g.word(strings.TrimSuffix(strings.TrimPrefix(e.Method, "notifications/"), "/list_changed"))
	case call.EventResourceUpdated:
		detail = g.word(e.URI)
	case call.EventLog:
		data := e.Params.Get("data")
		text := g.word(data.Str)
		if text == "" {
			text = g.oneLine(rawjson.Value(data.Raw))
		}
		tone, detail = faint, join(" ", around("[", g.word(e.Params.Get("level").Str), "]"), around("", g.word(e.Params.Get("logger").Str), ":"), text)
	case call.EventNotification:
		params := g.oneLine(e.Params.With("_meta", ""))
		detail = join(" ", g.word(e.Method), when(params != "{}", params), detail)
	case call.EventListening:
		tone = good
	default:
		tone = doubtful
	}
	if g.terminal() {
		detail = detail.clip(screenful)
	}
	kind := g.word(e.Kind)
	g.line(g.paint(faint, safe(e.Time.Local().Format(time.TimeOnly))), gap,
		g.paint(tone, kind), spaces(len(call.EventResourceUpdated)-len(kind)), gap, detail)
}

func (g *page) oneLine(v rawjson.Value) safe {
	return visible(g.hide(string(v.Compact())), "", escapeJSON)
}
