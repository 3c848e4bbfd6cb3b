package render

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/secret"
	"mcpdig/internal/shellword"
)

// safe is text that can be printed: it holds no credential, and no control
// code but our own. A constant is safe as it is; a string variable does not
// compile where safe is wanted.
type safe string

func (g *page) hide(text string) string {
	text, _ = g.secrets.Hide(text)
	return text
}

// word makes a name or an id safe. A line break in it is spelled out.
func (g *page) word(text string) safe { return visible(g.hide(text), "", escapeText) }

// address makes a URL, a stdio command or a server's name safe.
func (g *page) address(text string) safe { return g.word(g.secrets.Address(hideAddress(text))) }

func hideAddress(text string) string {
	if strings.HasPrefix(text, "stdio:") {
		return secret.Words([]string{text})[0]
	}
	return secret.URL(text)
}

// command spells words as a line that is ready to paste.
func (g *page) command(words ...string) safe {
	hidden := make([]string, len(words))
	for i, word := range words {
		hidden[i] = g.hide(word)
	}
	return g.word(shellword.Join(hidden...))
}

// phrase makes prose safe, and puts it on one line.
func (g *page) phrase(text string) safe {
	return safe(strings.Join(strings.Fields(string(g.text(text))), " "))
}

// text makes text safe and keeps its lines.
func (g *page) text(text string) safe {
	return visible(strings.ReplaceAll(g.hide(text), "\r\n", "\n"), "\n\t", escapeText)
}

// message makes a JSON message safe, on one line and with its secret-named
// values hidden. It may be malformed.
func (g *page) message(text string) safe {
	return visible(g.hide(secret.JSON(text)), "", escapeJSON)
}

// value makes JSON safe for a person to read: a string loses its quotes.
func (g *page) value(v rawjson.Value) safe {
	if parsed := gjson.Parse(string(v)); parsed.Type == gjson.String {
		return g.text(parsed.Str)
	}
	return visible(g.hide(string(v.Compact())), "", escapeJSON)
}

// visible escapes the characters, other than those in keep, that act on a
// terminal or that disguise the text around them.
func visible(text, keep string, escape func(char string) string) safe {
	var b strings.Builder
	var done, size int
	for at := 0; at < len(text); at += size {
		if size = 1; text[at] >= ' ' && text[at] <= '~' {
			continue
		}
		var r rune
		r, size = utf8.DecodeRuneInString(text[at:])
		if invalid := r == utf8.RuneError && size == 1; invalid || deceptive(r) && !strings.ContainsRune(keep, r) {
			b.WriteString(text[done:at])
			b.WriteString(escape(text[at : at+size]))
			done = at + size
		}
	}
	if done == 0 {
		return safe(text)
	}
	b.WriteString(text[done:])
	return safe(b.String())
}

func deceptive(r rune) bool {
	const firstTag, lastTag = 0xE0000, 0xE007F // unseen by people, read by models
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) ||
		r == '\u200b' || r == '\ufeff' || firstTag <= r && r <= lastTag
}

func escapeText(char string) string {
	quoted := fmt.Sprintf("%+q", char)
	return quoted[1 : len(quoted)-1]
}

func escapeJSON(char string) string {
	r, _ := utf8.DecodeRuneInString(char)
	if r == '\n' || r == '\r' || r == '\t' { // in valid JSON, these lie between tokens
		return " "
	}
	var escaped []byte
	for _, unit := range utf16.AppendRune(nil, r) {
		escaped = fmt.Appendf(escaped, `\u%04x`, unit)
	}
	return string(escaped)
}

func (s safe) width() int { return ansi.StringWidth(string(s)) }

func (s safe) trimmed() safe { return safe(strings.TrimRight(string(s), " ")) }

// fit cuts s to a number of columns.
func (s safe) fit(width int) safe { return safe(ansi.Truncate(string(s), max(width, 1), "…")) }

// clip cuts s to a number of bytes, and says how large it was.
func (s safe) clip(limit int) safe {
	if len(s) <= limit {
		return s
	}
	return safe(strings.ToValidUTF8(string(s[:limit]), "")) + cutFrom(len(s))
}

func cutFrom(bytes int) safe { return "… (" + size(bytes) + " in all)" }

// join leaves out the empty parts.
func join(separator safe, parts ...safe) safe {
	var b strings.Builder
	for _, part := range parts {
		if b.Len() > 0 && part != "" {
			b.WriteString(string(separator))
		}
		b.WriteString(string(part))
	}
	return safe(b.String())
}

// around returns text between two others, or nothing if text is empty.
func around(before, text, after safe) safe {
	if text == "" {
		return ""
	}
	return before + text + after
}

// when returns text if it applies.
func when(applies bool, text safe) safe {
	if !applies {
		return ""
	}
	return text
}

func spaces(n int) safe { return safe(strings.Repeat(" ", max(n, 0))) }

func digits[N int | int64](n N) safe { return safe(strconv.FormatInt(int64(n), 10)) }

func decimal(n float64) safe { return safe(strconv.FormatFloat(n, 'g', 10, 64)) }

func count(n int, noun safe) safe { return digits(n) + " " + noun + when(n != 1, "s") }

func size(bytes int) safe { return safe(humanize.Bytes(uint64(bytes))) }

func duration(d time.Duration) safe {
	switch ms := d.Seconds() * 1000; {
	case d <= 0:
		return ""
	case ms < 10:
		return safe(fmt.Sprintf("%.1f ms", ms))
	case ms < 1000:
		return safe(fmt.Sprintf("%.0f ms", ms))
	}
	return safe(fmt.Sprintf("%.1f s", d.Seconds()))
}
