package rawjson

import (
	"iter"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// gjson decodes every string that it passes, through two copies. A tool's reply
// is mostly one huge string, so its outline is read here, with none.

// children yields the texts inside a container: an array's elements, or an
// object's keys and values in turn. On malformed text it gets as far as it can.
func children(container string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := 1; i < len(container); {
			switch c := container[i]; {
			case c == '}' || c == ']':
				return
			case c <= ' ' || c == ',' || c == ':':
				i++
			default:
				end := valueEnd(container, i)
				if !yield(container[i:end]) {
					return
				}
				i = end
			}
		}
	}
}

func valueEnd(text string, start int) int {
	switch text[start] {
	case '"':
		return stringEnd(text, start)
	case '{', '[':
		end, _ := containerEnd(text, start)
		return end
	}
	if size := strings.IndexAny(text[start+1:], ",]} \t\r\n"); size >= 0 {
		return start + 1 + size
	}
	return len(text)
}

// containerEnd also says how deep the container nests.
func containerEnd(text string, start int) (end, deepest int) {
	for i, depth := start, 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = stringEnd(text, i) - 1
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1, deepest
			}
		}
	}
	return len(text), deepest
}

func stringEnd(text string, start int) int {
	for i := start + 1; i < len(text); i++ {
		if c := text[i]; c == '"' {
			return i + 1
		} else if c == '\\' {
			// JSON inside a string has its quotes close together; prose has long runs with none.
			if i++; i < len(text) && text[i] != '"' {
				i += plainRun(text[i+1:])
			}
		}
	}
	return len(text)
}

// plainRun measures the text that surely does not end a string, less the backslashes at its end.
func plainRun(text string) int {
	return len(strings.TrimRight(text[:max(strings.IndexByte(text, '"'), 0)], `\`))
}

// Parse is gjson.Parse, with one copy of a string that has escapes.
func (v Value) Parse() gjson.Result {
	if len(v) < 2 || v[0] != '"' || v[len(v)-1] != '"' {
		return gjson.Parse(string(v))
	}
	return gjson.Result{Type: gjson.String, Raw: string(v), Str: unescape(string(v[1 : len(v)-1]))}
}

func unescape(text string) string {
	run, rest, escaped := strings.Cut(text, `\`)
	if !escaped {
		return text
	}
	var b strings.Builder
	for b.Grow(len(text)); escaped && rest != ""; run, rest, escaped = strings.Cut(rest, `\`) {
		b.WriteString(run)
		if rest[0] != 'u' {
			b.WriteByte(escapes[rest[0]])
			rest = rest[1:]
			continue
		}
		r, size := unicodeEscape(rest)
		b.WriteRune(r)
		rest = rest[size:]
	}
	b.WriteString(run)
	return b.String()
}

var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unicodeEscape reads uXXXX, and a second escape with it where the two are a surrogate pair.
func unicodeEscape(text string) (r rune, size int) {
	const one, two = len(`u0000`), len(`u0000\u0000`)
	unit := func(at int) rune {
		n, _ := strconv.ParseUint(text[at:min(at+4, len(text))], 16, 16)
		return rune(n)
	}
	if r = unit(1); utf16.IsSurrogate(r) && len(text) >= two && text[one:one+2] == `\u` {
		if pair := utf16.DecodeRune(r, unit(one+2)); pair != utf8.RuneError {
			return pair, two
		}
	}
	return r, min(one, len(text))
}
