package render

import (
	"cmp"
	"net/url"
	"strings"
	"unicode"

	"mcpdig/internal/loopback"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
	"mcpdig/internal/secret"
	"mcpdig/internal/verdict"
)

// questionLabel is the widest label that a question has.
const questionLabel = "operation"

// question adds an unanswered question to a verdict.
func (b block) question(q verdict.Question) {
	b.row("asks", cmp.Or(b.text(q.Message), b.word(string(q.Kind))))
	var fields []safe
	for _, f := range schema.New(q.Schema).Fields() {
		facts := join(", ", b.word(f.Type), when(f.Required, "required"), b.constraints(f), b.choices(f))
		fields = append(fields, b.word(f.Name)+" ("+facts+")")
	}
	b.row("fields", join("\n", fields...))
	b.subject(q)
}

// subject adds what the person would be agreeing to.
func (b block) subject(q verdict.Question) {
	if q.URL != "" {
		b.link(q.URL)
	}
	b.row("operation", b.word(q.Operation))
	safety := b.options(q.Safety)
	if !strings.HasPrefix(string(q.Safety), "{") {
		safety = b.details(q.Safety)
	}
	b.styledRow(faint, "safety", doubtful, safety)
	b.row("expires", b.word(q.ExpiresAt))
	b.members("arguments", q.Arguments)
}

// members gives each member of an object a line. A long value is cut on its
// own, so that it cannot push another out of sight.
func (b block) members(label safe, object rawjson.Value) {
	for _, m := range rawjson.Value(secret.JSON(string(object))).Members() {
		b.row(label, b.word(m.Key)+": "+b.message(string(m.Value.Compact())).clip(screenful/8))
		label = ""
	}
}

// link shows the whole address, unbroken, and where it really leads. Its
// parameters are not hidden by name: the person must be able to check and copy it.
func (b block) link(address string) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		b.phrases("url", b.word(address))
		b.styledRow(doubtful, "warning", plain, "this is not a web address")
		return
	}
	shown, host := b.word(address), b.word(u.Host)
	// The host follows the last "@" of the authority; what precedes it may be a decoy.
	scheme, rest, _ := strings.Cut(string(shown), "//")
	authority := rest[:strings.IndexAny(rest+"/", "/?#")]
	at := strings.LastIndexByte(authority, '@') + 1
	b.phrases("url", safe(scheme+"//"+authority[:at])+b.paint(accentTitle, safe(authority[at:]))+safe(rest[len(authority):]))
	b.styledRow(faint, "host", accentTitle, host)

	warn := func(applies bool, text safe) { b.styledRow(doubtful, "warning", plain, when(applies, text)) }
	name := strings.ToLower(u.Hostname())
	warn(strings.Contains(name, "xn--") || strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }),
		"the host is in punycode or another alphabet, and may imitate one that you know")
	warn(u.User != nil, "what comes before the @ is not the host")
	warn(u.Scheme == "http" && !loopback.Host(name), "plain http: others can read and change this page")
	warn(u.Scheme != "http" && u.Scheme != "https", "this is not a web address")
}
