package render

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"mcpdig/internal/bundle"
	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/record"
	"mcpdig/internal/verdict"
)

// Bundle prints records as a bundle.
func (p *Printer) Bundle(records []record.Record) {
	var text strings.Builder
	_ = bundle.Write(&text, records) // what was stored as JSON can be written as JSON
	p.out(func(g *page) { g.line(visible(g.hide(strings.TrimSuffix(text.String(), "\n")), "\n", escapeJSON)) })
}

// Ticket prints records as Markdown. Whatever a server or a user wrote stands
// in a code span or a fence, where it can be neither markup nor a link.
func (p *Printer) Ticket(records []record.Record) {
	p.out(func(g *page) {
		for i, r := range records {
			if i > 0 {
				g.line()
			}
			g.ticketFacts(r)
			g.fenced("Message", "text", g.text(r.Verdict.Message))
			g.fencedBody("Details", string(r.Verdict.Details))
			first, _ := r.First()
			g.fencedBody("Arguments", rawjson.Value(first.Request.Body).Get("params.arguments").Raw)
			for n, ex := range r.Exchanges {
				g.ticketRound(n, len(r.Exchanges), ex)
			}
			g.ticketSteps(r)
		}
	})
}

func (g *page) ticketFacts(r record.Record) {
	v := r.Verdict
	fact := func(label, value safe) {
		if value != "" {
			g.line("- **", label, ":** ", value)
		}
	}
	g.line("## ", join(": ", g.span(cmp.Or(r.Name, r.Method)), g.span(cmp.Or(v.Code, string(v.Class)))))
	g.line()
	fact("Verdict", join(", ", g.span(string(v.Class)), when(v.Code != string(v.Class), g.span(v.Code)),
		when(v.HTTPStatus != 0, "HTTP "+digits(v.HTTPStatus)), when(v.UpstreamStatus != 0, "upstream "+digits(v.UpstreamStatus))))
	fact("Ran", g.span(string(v.Ran))+around(" (", g.span(r.Because), ")"))
	fact("Next", when(v.Next != verdict.None, g.span(string(v.Next))))
	fact("Request id", g.span(v.RequestID))
	fact("Upstream request id", g.span(v.UpstreamRequestID))
	for _, source := range slices.Sorted(maps.Keys(v.IDs)) {
		if id := v.IDs[source]; id != v.RequestID && id != v.UpstreamRequestID && id != r.ID {
			fact("Other id", g.span(id)+" from "+g.span(source))
		}
	}
	fact("Time", join(", ", utcTime(r.Time), around("took ", duration(time.Duration(v.ElapsedMS*float64(time.Millisecond))), "")))
	fact("Server", g.span(hideAddress(cmp.Or(r.Settings.Address, r.Server))))
	fact("Call", join(" ", g.span(r.Method), g.span(r.Name)))
	fact("Revision", g.span(v.Protocol))
	fact("Token", join(", ", g.span(r.Token.Kind), around("jti ", g.span(r.Token.JTI), "")))
	for _, w := range v.Warnings {
		fact("Warning", join(" ", g.span(w.Code), g.span(w.Message)))
	}
	fact("Record", g.span(r.ID))
}

func utcTime(t time.Time) safe {
	return when(!t.IsZero(), safe(t.UTC().Format("2006-01-02T15:04:05.000Z")))
}

func (g *page) ticketRound(n, of int, ex exchange.Exchange) {
	g.line()
	g.line("### ", cmp.Or(when(ex.Setup, "Handshake"), when(of == 1, "Exchange"), "Round "+digits(n+1)))
	if facts := join(", ", utcTime(ex.Timing.Start), when(ex.Response.Status != 0, "HTTP "+digits(ex.Response.Status)), duration(ex.Timing.Total)); facts != "" {
		g.line()
		g.line(facts)
	}
	g.fencedBody("Request"+when(ex.Request.CutFrom > 0, ", cut"), ex.Request.Body)
	for _, question := range ex.Unanswered {
		g.fencedBody("Unanswered question", question)
	}
	g.fencedBody("Reply"+when(ex.Response.CutFrom > 0, ", cut"), ex.Response.Body)
	if ex.Failure != nil {
		g.fenced("Failure", "text", g.text(ex.Failure.Code+": "+ex.Failure.Message))
	}
}

func (g *page) ticketSteps(r record.Record) {
	first, _ := r.First()
	if !rawjson.Valid(first.Request.Body) || r.Method == "" {
		return
	}
	server := "SERVER"
	if r.Origin != record.Imported && !record.Withheld(r.Settings.Address) {
		server = cmp.Or(r.Settings.Address, server)
	}
	params := rawjson.Value(rawjson.Value(first.Request.Body).Get("params").Raw).With("_meta", "").With("requestState", "").With("inputResponses", "")
	words := []string{"mcpdig", "rpc", server, "--args", string(params)}
	subject := r.Method
	if r.Method == mcp.CallTool {
		words[1], words[4], subject = "call", cmp.Or(params.Get("arguments").Raw, "{}"), r.Name
	}
	if strings.HasPrefix(subject, "-") { // it must not pass for a flag
		words = append(words, "--", subject)
	} else {
		words = slices.Insert(words, 3, subject)
	}
	g.line()
	g.line("### To reproduce")
	if command := g.command(words...); len(command) <= screenful {
		g.fenced("Run this", "sh", command)
	}
	if record.Withheld(string(params)) {
		g.line()
		g.line("Fill in the values that are marked hidden or cut.")
	}
	if r.Verdict.Ran != verdict.No {
		g.line()
		g.line("The call may take effect again.")
	}
	g.fenced("With the bundle of this call", "sh", "mcpdig import bundle.json\n"+g.command("mcpdig", "replay", r.ID, "--server", server))
}

// span puts text in a code span, on one line.
func (g *page) span(text string) safe {
	if strings.TrimSpace(text) == "" {
		return ""
	}
	content := g.word(text).clip(screenful)
	ticks := fenceFor(content, 1)
	padding := when(len(ticks) > 1, " ")
	return ticks + padding + content + padding + ticks
}

func (g *page) fencedBody(title safe, body string) {
	if !rawjson.Valid(body) {
		g.fenced(title, "text", g.text(body))
		return
	}
	g.fenced(title, "json", visible(string(rawjson.Value(g.hide(body)).Indent(defaultWidth)), "\n", escapeJSON))
}

func (g *page) fenced(title, language, content safe) {
	if content == "" {
		return
	}
	content = safe(strings.TrimRight(string(content), "\n")).clip(2 * screenful)
	fence := fenceFor(content, 3)
	g.line("\n", title, ":\n\n", fence, language, "\n", content, "\n", fence)
}

// fenceFor returns more backticks than content has in a row.
func fenceFor(content safe, least int) safe {
	run := 0
	for _, c := range []byte(content) {
		if run++; c != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return safe(strings.Repeat("`", least))
}
