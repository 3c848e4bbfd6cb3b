package render

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/verdict"
)

// Payload prints the payload of an ok reply: as received in a pipe, and pretty
// on a terminal. Attachments are summarised beside it.
func (p *Printer) Payload(v verdict.Verdict) {
	if v.Class != verdict.OK {
		return
	}
	summary := func(g *page) { g.attachments(v.Attachments) }
	if !p.stdout.Terminal {
		if v.Payload != "" || v.Data != "" {
			p.pipe(v.Payload)
		}
		p.err(summary)
		return
	}
	p.out(func(g *page) {
		// A reply with no text has its blocks as the payload: pages of base64.
		if !holdsBlobs(v) {
			g.payload(v.Payload)
		}
		summary(g)
	})
}

func holdsBlobs(v verdict.Verdict) bool {
	for _, a := range v.Attachments {
		if a.Base64 != "" {
			return len(v.Payload) > len(a.Base64) && rawjson.Valid(v.Payload) && strings.Contains(v.Payload, a.Base64)
		}
	}
	return false
}

// JSON prints a value: on one line in a pipe, and pretty on a terminal.
func (p *Printer) JSON(v rawjson.Value) {
	if p.stdout.Terminal {
		p.out(func(g *page) { g.json(string(v)) })
		return
	}
	if strings.Contains(string(v), "\n") || strings.Contains(string(v), "\r") {
		v = v.Compact()
	}
	p.pipe(defuseJSON(string(v)))
}

// Value prints what --get found: a string bare, and anything else as JSON.
func (p *Printer) Value(r gjson.Result) {
	switch {
	case r.Type != gjson.String:
		p.JSON(rawjson.Value(cmp.Or(r.Raw, r.String(), "null")))
	case p.stdout.Terminal:
		p.out(func(g *page) { g.lines(r.Str) })
	default:
		p.pipe(r.Str)
	}
}

// pipe writes data for a program to read: unchanged but for credentials and a final newline.
func (p *Printer) pipe(data string) {
	if data, _ = p.secrets.Hide(data); strings.HasSuffix(data, "\n") {
		p.writeOut(data)
	} else {
		p.writeOut(data, "\n")
	}
}

func (g *page) payload(payload string) {
	switch {
	case payload == "":
	case strings.IndexAny(strings.TrimSpace(payload), "{[") == 0 && rawjson.Valid(payload):
		g.json(payload)
	default:
		g.lines(payload)
	}
}

// lines adds text with its own line breaks and no others.
func (g *page) lines(text string) { g.line(safe(strings.TrimSuffix(string(g.text(text)), "\n"))) }

// json adds valid JSON, indented and colored.
func (g *page) json(text string) {
	indented := rawjson.Value(g.hide(text)).Indent(g.width)
	shown := []byte(visible(string(indented), "\n", escapeJSON))
	if g.color {
		word := literal.codes()
		shown = pretty.Color(shown, &pretty.Style{
			Key: accent.codes(), String: good.codes(), Escape: word, Number: number.codes(),
			True: word, False: word, Null: faint.codes(),
		})
	}
	g.b.Write(shown)
}

func (g *page) attachments(all []verdict.Attachment) {
	savable := false
	for _, a := range all {
		g.attachment("", a)
		savable = savable || a.Kind != "link" && a.Saved == ""
	}
	if savable {
		g.paragraph(faint, "--save DIR writes attachments to files")
	}
}

func (g *page) attachment(margin safe, a verdict.Attachment) {
	bytes := len(a.Text) + base64.RawStdEncoding.DecodedLen(len(strings.TrimRight(a.Base64, "=")))
	g.flow(margin+g.paint(faint, "+")+" ", margin+indent,
		g.paint(accent, g.word(a.Kind)), g.word(a.MIMEType), when(a.Kind != "link", size(bytes)), g.address(a.URI).clip(512))
}

// Agent prints the text that a model would get on stdout, and the rest of what
// it would be told on stderr.
func (p *Printer) Agent(v verdict.Verdict) {
	a := v.Agent
	if a == nil {
		return
	}
	p.Value(gjson.Result{Type: gjson.String, Str: a.Text})
	p.err(func(g *page) {
		g.line(g.paint(strong, "The model also gets"))
		b := g.block("may have run")
		b.row("data", g.word(string(a.Data.Compact())))
		b.row("is_error", cmp.Or(when(a.IsError, "true"), "false"))
		b.row("may have run", cmp.Or(when(a.MayHaveRun, "yes"), "no"))
	})
}
