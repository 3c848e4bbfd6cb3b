package render

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/verdict"
)

// Verdict prints a verdict on stderr: a block for a failure, one quiet line for ok.
func (p *Printer) Verdict(v verdict.Verdict) { p.err(func(g *page) { g.verdict(v) }) }

func (g *page) verdict(v verdict.Verdict) {
	b := g.block("request")
	if slices.ContainsFunc(v.Questions, func(q verdict.Question) bool { return q.Kind == verdict.Confirmation }) {
		b = g.block(questionLabel)
	}
	if v.Class == verdict.OK {
		g.flow(g.paint(good, "✓")+" ", indent, append([]safe{g.paint(good, "ok")}, g.trail(v, faint)...)...)
		b.task(v)
		b.warnings(v)
		b.hint(v.Hint)
		return
	}
	g.headline(v)
	if len(v.Questions) == 0 || v.Questions[0].Message != v.Message { // else it is shown below
		g.quote(g.text(v.Message))
	}
	for _, q := range v.Questions {
		b.question(q)
	}
	b.row("details", g.details(v.Details))
	b.task(v)
	b.ran(v.Ran, v.Because)
	b.row("next", g.next(v.Next, v.RetryAfter))
	b.hint(v.Hint)
	b.warnings(v)
	b.phrases("request", g.trail(v, plain)...)
}

func (g *page) headline(v verdict.Verdict) {
	mark, title := safe("✗"), badTitle
	if v.Class == verdict.InputRequired {
		mark, title = "?", doubtfulTitle
	}
	var rpcCode safe
	if v.RPCCode != nil {
		rpcCode = digits(*v.RPCCode)
	}
	status := digits(v.HTTPStatus)
	g.flow(g.paint(title, mark)+" ", indent,
		g.paint(title, g.word(string(v.Class))),
		when(v.Code != string(v.Class), g.paint(strong, g.word(v.Code))),
		rpcCode,
		when(v.HTTPStatus >= 300 && g.word(v.Code) != "http_"+status, "HTTP "+status),
		when(v.UpstreamStatus != 0, "upstream "+digits(v.UpstreamStatus)),
	)
}

// trail is what support will ask for.
func (g *page) trail(v verdict.Verdict, ids style) []safe {
	return []safe{
		g.paint(ids, g.word(v.AnyID())),
		g.paint(ids, around("(upstream ", g.word(v.UpstreamRequestID), ")")),
		g.paint(faint, milliseconds(v.ElapsedMS)),
		g.paint(faint, g.word(v.Protocol)),
	}
}

func (b block) ran(ran verdict.Ran, because string) {
	s := plain
	if ran == verdict.Maybe {
		s = doubtful
	}
	b.styledRow(faint, "ran", s, join(", ", b.word(string(ran)), b.phrase(because)))
}

func (g *page) next(next verdict.Next, wait *float64) safe {
	switch next {
	case verdict.Fix:
		return "fix the cause; the same call will fail again"
	case verdict.Login:
		return "login: the token's owner can resolve this"
	case verdict.Permission:
		return "permission: an administrator can grant it"
	case verdict.Answer:
		return "answer the question"
	case verdict.Narrow:
		return "narrow the request; the same call will be cut again"
	case verdict.Check:
		return "check the state before trying again"
	case verdict.Wait:
		if wait != nil {
			return "wait " + decimal(*wait) + " s, then try again"
		}
		return "wait, then try again"
	}
	return g.word(string(next))
}

// hint never breaks a `command`, so that it can be pasted. One that is too
// long is left for the terminal to wrap.
func (b block) hint(hint string) {
	if !b.terminal() {
		b.row("hint", b.text(hint))
		return
	}
	first, rest := b.margins(faint, "hint")
	for line := range strings.Lines(string(b.text(hint).clip(screenful))) {
		var words []safe
		for _, word := range hintWord().FindAllString(line, -1) {
			s := plain
			if strings.HasPrefix(word, "`") {
				s = accent
			}
			words = append(words, b.paint(s, safe(word)))
		}
		b.fill(first, rest, " ", words)
		first = rest
	}
}

var hintWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?:`[^`]*`|\\S)+") })

func (b block) warnings(v verdict.Verdict) {
	for _, w := range v.Warnings {
		b.styledRow(doubtful, "warning", plain, join(": ", b.word(w.Code), b.text(w.Message)))
	}
}

// details gives each member of an object, or each element of a list, a line.
func (g *page) details(details rawjson.Value) safe {
	parsed := gjson.Parse(string(details))
	if !parsed.IsObject() && !parsed.IsArray() {
		return when(parsed.Type != gjson.Null, g.value(details))
	}
	var lines []safe
	for key, value := range parsed.All() {
		name := around("", g.word(key.Str), ":")
		if !value.IsArray() || !value.Get("0").IsObject() {
			lines = append(lines, join(" ", name, g.detail(value)))
			continue
		}
		lines = append(lines, name)
		for element := range value.Values() {
			lines = append(lines, indent+g.detail(element))
		}
	}
	return join("\n", lines...)
}

// detail spares a small object its braces and quotes.
func (g *page) detail(value gjson.Result) safe {
	var parts []safe
	for _, m := range rawjson.Value(value.Raw).Members() {
		parts = append(parts, g.word(m.Key)+": "+g.value(m.Value))
	}
	return cmp.Or(join(", ", parts...), g.value(rawjson.Value(value.Raw)))
}
