package render

import (
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/drift"
	"mcpdig/internal/rawjson"
)

// Snapshot prints a snapshot. A pipe gets the bytes of its file.
func (p *Printer) Snapshot(file rawjson.Value) {
	if p.stdout.Terminal {
		p.JSON(file)
	} else {
		p.pipe(string(file))
	}
}

// SnapshotTaken says on stderr what a snapshot holds, and where it went if that is a file.
func (p *Printer) SnapshotTaken(s drift.Snapshot, path string) {
	p.err(func(g *page) {
		var counts []safe
		for _, kind := range []drift.Kind{drift.Tool, drift.Prompt, drift.Resource, drift.Template} {
			counts = append(counts, count(s.Count(kind), g.word(string(kind))))
		}
		g.line(g.paint(goodTitle, "✓ snapshot"), gap, join(", ", counts...), around(" in ", g.word(path), ""))
	})
}

// Drift lists the changes between two snapshots.
func (p *Printer) Drift(r drift.Report, failed bool) {
	p.out(func(g *page) {
		for i, c := range r.Changes {
			if i == 0 || c.Level != r.Changes[i-1].Level {
				g.heading(driftHeading(c.Level))
			}
			g.driftChange(c)
		}
		if len(r.Changes) > 0 {
			g.line()
		}
		summary := join(", ", when(r.Breaking > 0, digits(r.Breaking)+" breaking"), when(r.Compatible > 0, digits(r.Compatible)+" compatible"),
			when(r.Description > 0, count(r.Description, "description")), when(len(r.Changes) == 0, "no changes"))
		mark := g.paint(goodTitle, "✓ "+summary)
		if failed {
			mark = g.paint(badTitle, "✗ "+summary)
		}
		g.flow("", indent, mark, when(r.ToolsOnly, "(only tools were compared)"))
	})
}

func driftHeading(level drift.Level) safe {
	switch level {
	case drift.Breaking:
		return "Breaking"
	case drift.Compatible:
		return "Compatible"
	}
	return "Descriptions"
}

func (g *page) driftChange(c drift.Change) {
	tone := doubtful
	switch c.Level {
	case drift.Breaking:
		tone = bad
	case drift.Compatible:
		tone = good
	}
	subject := join(gap, join(" ", g.word(string(c.Kind)), g.paint(strong, g.word(c.Item))), g.paint(accent, g.word(c.Path)))
	message := g.paint(tone, g.word(c.Message))
	was, is := g.driftValue(c.Old), g.driftValue(c.New)
	switch {
	case c.Keyword == "required" || c.Keyword == "" && c.New == "" && c.Level == drift.Breaking:
		was, is = "", "" // the message says it all
	case c.Path == "":
		is = g.driftValue(rawjson.Value(c.New.Get("description").Raw))
	case c.Level != drift.Description && len(was+is) < 40 && !strings.Contains(string(was+is), "\n"):
		message, was, is = join(gap, message, join(" → ", was, is)), "", ""
	case was != "" && is != "":
		if strings.Join(strings.Fields(string(was)), " ") == strings.Join(strings.Fields(string(is)), " ") {
			was, is = g.word(string(c.Old)), g.word(string(c.New)) // as JSON, where spacing and quotes show
		}
		was, is = aroundDifference(was, is)
	}
	g.flow(indent, indent+indent, subject, message)
	g.driftLines(bad, "- ", was)
	g.driftLines(good, "+ ", is)
}

func (g *page) driftValue(v rawjson.Value) safe {
	if parsed := gjson.Parse(string(v)); parsed.Type == gjson.String && strings.TrimSpace(parsed.Str) == "" {
		return g.word(string(v))
	}
	return g.value(v)
}

// driftLines marks every line, so that none can pass for one of ours.
func (g *page) driftLines(s style, mark, text safe) {
	margin := indent + indent + g.paint(s, mark)
	g.hang(margin, margin, s, text)
}

// aroundDifference cuts what two texts share at either end down to a little
// context, so that a sentence slipped into a long one stands out.
func aroundDifference(a, b safe) (was, is safe) {
	const context = 60
	head, tail := 0, 0
	for head < min(len(a), len(b)) && a[head] == b[head] {
		head++
	}
	for tail < min(len(a), len(b))-head && a[len(a)-1-tail] == b[len(b)-1-tail] {
		tail++
	}
	cut := func(text safe) safe {
		from, to := 0, len(text)
		if head > 2*context {
			from = head - context
		}
		if tail > 2*context {
			to = len(text) - tail + context
		}
		return when(from > 0, "…") + safe(strings.ToValidUTF8(string(text[from:to]), "")) + when(to < len(text), "…")
	}
	return cut(a), cut(b)
}
