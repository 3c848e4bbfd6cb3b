package render

import (
	"cmp"
	"time"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/record"
	"mcpdig/internal/verdict"
)

// trafficLine is the JSON form of one call that passed. Scripts depend on it.
type trafficLine struct {
	Time      time.Time     `json:"time"`
	Method    string        `json:"method"`
	Name      string        `json:"name,omitempty"`
	Class     verdict.Class `json:"class"`
	Code      string        `json:"code,omitempty"`
	Ran       verdict.Ran   `json:"ran"`
	RequestID string        `json:"request_id,omitempty"`
	ElapsedMS float64       `json:"elapsed_ms"`
	ID        string        `json:"id,omitempty"`
	Note      string        `json:"note,omitempty"`
}

// Traffic prints one line on stderr for a call that was proxied or played back.
func (p *Printer) Traffic(r record.Record, note string, asJSON bool) {
	v := r.Verdict
	p.err(func(g *page) {
		if asJSON {
			line := rawjson.Marshal(trafficLine{r.Time, r.Method, r.Name, v.Class, v.Code, v.Ran, v.RequestID, v.ElapsedMS, r.ID, note})
			g.line(visible(g.hide(string(line)), "", escapeJSON))
			return
		}
		mark, tone := safe("✓"), good
		switch v.Class {
		case verdict.OK:
		case verdict.InputRequired:
			mark, tone = "?", doubtful
		default:
			mark, tone = "✗", bad
		}
		const longest = 200
		g.line(join("  ",
			g.paint(faint, safe(r.Time.Local().Format(time.TimeOnly))),
			join(" ", g.paint(tone, mark), g.word(r.Method).clip(longest), g.paint(strong, g.word(r.Name).clip(longest))),
			g.paint(tone, join(" ", g.word(string(v.Class)), when(v.Code != string(v.Class), g.word(v.Code).clip(longest)))),
			"ran "+g.word(string(v.Ran)),
			g.word(cmp.Or(v.RequestID, r.ID)),
			g.paint(faint, duration(time.Duration(v.ElapsedMS*float64(time.Millisecond)))),
			g.paint(doubtful, around("(", g.word(note), ")")),
		))
	})
}
