package render

import (
	"cmp"
	"slices"
	"time"

	"mcpdig/internal/exchange"
	"mcpdig/internal/history"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/record"
	"mcpdig/internal/verdict"
)

// History lists calls. A pipe gets id, time, class, code, ran, server, method and name.
func (p *Printer) History(entries []history.Entry) {
	if len(entries) == 0 {
		p.Notice("no recorded call matches")
	}
	p.out(func(g *page) {
		rows := make([]row, len(entries))
		for i, e := range entries {
			id, class, code := g.word(cmp.Or(e.RequestID, e.ID)), g.word(string(e.Class)), g.word(e.Code)
			if !g.terminal() {
				rows[i] = row{[]safe{id, utc(e.Time), class, code, g.word(string(e.Ran)), g.address(e.Server), g.word(e.Method)}, g.word(e.Name)}
				continue
			}
			rows[i] = row{
				cells: []safe{g.paint(faint, recent(e.Time)), id},
				note: join(gap, g.classMark(e.Class)+" "+g.word(cmp.Or(e.Name, e.Method)), g.paint(strong, code),
					when(e.Ran == verdict.Maybe, g.paint(doubtful, "may have run")), g.paint(faint, g.address(e.Server))),
			}
		}
		g.list(rows)
	})
}

func (g *page) classMark(class verdict.Class) safe {
	switch class {
	case verdict.OK:
		return g.paint(good, "✓")
	case verdict.InputRequired:
		return g.paint(doubtful, "?")
	}
	return g.paint(bad, "✗")
}

func utc(t time.Time) safe {
	return when(!t.IsZero(), safe(t.UTC().Format("2006-01-02T15:04:05.000Z")))
}

func recent(t time.Time) safe { return when(!t.IsZero(), safe(t.Local().Format("Jan _2 15:04:05"))) }

// Record shows a call as a support engineer needs it: first what an audit log is searched by.
func (p *Printer) Record(r record.Record, v verdict.Verdict) {
	p.out(func(g *page) {
		g.flow("", indent, g.paint(accentTitle, g.word(cmp.Or(r.Name, r.Method, "a reply"))), when(r.Name != "", g.paint(faint, g.word(r.Method))))
		b := g.block("arguments")
		b.phrases("server", g.address(r.Server), when(r.Settings.Address != r.Server, g.paint(faint, g.address(r.Settings.Address))))
		b.phrases("time", utc(r.Time), when(!r.Time.IsZero(), g.paint(faint, safe(r.Time.Local().Format("Jan 2 15:04:05 MST")))))
		b.row("duration", elapsed(v))
		b.row("status", join(", ", g.word(cmp.Or(v.Code, string(v.Class))), httpStatus(v.HTTPStatus)))
		b.row("token", g.token(r.Token))
		b.row("origin", g.origin(r))
		b.row("arguments", g.message(string(r.Arguments().Compact())))
		b.row("ids", g.ids(r, v))
		for i, ex := range r.Exchanges {
			g.round(i+1, ex)
		}
		g.heading("Verdict")
		g.verdict(v)
	})
}

func elapsed(v verdict.Verdict) safe {
	return duration(time.Duration(v.ElapsedMS * float64(time.Millisecond)))
}

func httpStatus(status int) safe { return when(status != 0, "HTTP "+digits(status)) }

func (g *page) token(t record.Token) safe {
	kinds := map[string]safe{record.OAuthToken: "from OAuth", record.GivenToken: "given by the user, not from mcpdig's OAuth sign-in"}
	return join(", ", kinds[t.Kind], around("jti ", g.word(t.JTI), ""), around("sub ", g.word(t.Subject), ""))
}

func (g *page) origin(r record.Record) safe {
	if r.Origin == record.Imported {
		return "imported" + around(" from ", g.word(r.Source), "")
	}
	return when(r.Origin == record.Proxied, "seen by the proxy")
}

func (g *page) ids(r record.Record, v verdict.Verdict) safe {
	var lines []safe
	for source, id := range v.IDs {
		if id != r.ID {
			lines = append(lines, g.word(source)+": "+g.word(id))
		}
	}
	slices.Sort(lines)
	return join("\n", append(lines, verdict.HistoryID+": "+g.word(r.ID))...)
}

// roundClip keeps a terminal's view of a call short. A pipe gets all.
const roundClip = 600

func (g *page) round(number int, ex exchange.Exchange) {
	title := "Round " + digits(number)
	if ex.Setup {
		title = "Handshake"
	}
	g.heading(join(gap, title, httpStatus(ex.Response.Status), duration(ex.Timing.Total)))
	message := func(mark safe, body string, cutFrom int) {
		text := g.message(body)
		if g.terminal() {
			text = text.clip(roundClip)
		}
		g.hang(indent+g.paint(faint, mark)+" ", indent+indent, plain, text)
		if cutFrom > 0 {
			g.hang(indent+indent, indent+indent, doubtful, "stored cut; it was "+size(cutFrom))
		}
	}
	message(">", ex.Request.Body, ex.Request.CutFrom)
	for _, event := range ex.Events {
		message("<", event, 0)
	}
	message("<", ex.Response.Body, ex.Response.CutFrom)
	if ex.Failure != nil {
		g.paragraph(doubtful, g.phrase(ex.Failure.Message))
	}
}

// Replay sets a call that was made again beside its record, on stderr.
func (p *Printer) Replay(before record.Record, now verdict.Verdict) {
	p.err(func(g *page) {
		if now.Replay.Same {
			g.line(g.paint(goodTitle, "= the same as before"), when(now.Replay.Partial, " (the payloads were too large to compare)"))
		} else {
			g.line(g.paint(doubtfulTitle, "≠ not the same as before"))
		}
		cell := func(value rawjson.Value) safe {
			text := cmp.Or(g.phrase(string(g.value(value))), "–")
			if g.terminal() {
				return text.fit(g.width / 3)
			}
			return text
		}
		rows := []row{{cells: []safe{"", g.paint(faint, "then"), g.paint(faint, "now")}}}
		add := func(s style, path string, was, is rawjson.Value) {
			if was != "" || is != "" {
				rows = append(rows, row{cells: []safe{g.paint(s, g.word(path)), cell(was), cell(is)}})
			}
		}
		for _, field := range []string{"request_id", "protocol", "class", "code", "ran"} {
			if !slices.ContainsFunc(now.Replay.Differences, func(d verdict.Difference) bool { return d.Path == field }) {
				add(faint, field, rawjson.Value(before.Verdict.Get(field).Raw), rawjson.Value(now.Get(field).Raw))
			}
		}
		for _, d := range now.Replay.Differences {
			add(doubtful, d.Path, d.Was, d.Now)
		}
		g.list(rows)
	})
}
