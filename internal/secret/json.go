package secret

import (
	"iter"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	hiddenJSON  = `"` + Hidden + `"`
	punctuation = "{}[]:,"
	space       = " \t\r\n"
)

// maxNesting bounds how often JSON is unpacked from a string, as each time copies it.
const maxNesting = 5

// JSON returns text with the values of secret-named keys hidden at any depth,
// JSON inside a string included. All else is kept byte for byte. Malformed
// text is redacted as far as it can be read.
func JSON(text string) string { return redactor{}.json(text) }

func (r redactor) json(text string) string { return r.nestedJSON(text, maxNesting) }

func (r redactor) nestedJSON(text string, nesting int) string {
	var (
		out          splicer
		name, parent string // the key that was just read, and the one that opened its object
		parents      []string
		previous     string
	)
	for start, token := range tokens(text) {
		key := name
		name = ""
		switch {
		case start < out.done:
		case token == ":":
			name = unquote(previous)
		case holdsSecret(parent, key, token):
			value := firstValue(text[start:])
			r.learn(value)
			out.replace(text, start, start+len(value), hiddenJSON)
		case token == "{":
			parents, parent = append(parents, parent), key
		case token == "}" && len(parents) > 0:
			parents, parent = parents[:len(parents)-1], parents[len(parents)-1]
		case nesting > 0 && (strings.HasPrefix(token, `"{`) || strings.HasPrefix(token, `"[`)):
			inner := unquote(token)
			if hidden := r.nestedJSON(inner, nesting-1); hidden != inner {
				out.replace(text, start, start+len(token), string(gjson.AppendJSONString(nil, hidden)))
			}
		}
		previous = token
	}
	return out.finish(text)
}

func holdsSecret(parent, key, token string) bool {
	switch token {
	case "true", "false", "null", `""`, ",", "}", "]":
		return false
	case "{":
		if parent == "properties" { // a schema describes a secret without holding one
			return false
		}
	}
	return key != "" && Named(key)
}

// firstValue returns the value that text starts with, or all of text if it never ends.
func firstValue(text string) string {
	depth := 0
	for start, token := range tokens(text) {
		switch token {
		case "{", "[":
			depth++
		case "}", "]":
			depth--
		}
		if depth == 0 {
			return text[:start+len(token)]
		}
	}
	return text
}

// learn adds the strings and numbers of a JSON value, but not its keys.
func (r redactor) learn(value string) {
	previous := ""
	for _, token := range tokens(value) {
		if token != ":" {
			r.found.Add(unquote(previous))
		}
		previous = token
	}
	r.found.Add(unquote(previous))
}

// tokens yields the strings, bare words and punctuation of text, with their
// offsets. Unlike a parser, it does not give up on a malformed body.
func tokens(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for start, end := 0, 0; start < len(text); start = end {
			end = start + 1
			switch c := text[start]; {
			case strings.IndexByte(space, c) >= 0:
				continue
			case c == '"' || c == '\'':
				end = stringEnd(text, start)
			case strings.IndexByte(punctuation, c) < 0:
				for end < len(text) && strings.IndexByte(punctuation+space+`"`, text[end]) < 0 {
					end++
				}
			}
			if !yield(start, text[start:end]) {
				return
			}
		}
	}
}

func stringEnd(text string, start int) int {
	for i := start + 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case text[start]:
			return i + 1
		}
	}
	return len(text)
}

func unquote(token string) string {
	if strings.HasPrefix(token, `"`) {
		return gjson.Parse(token).Str
	}
	return strings.Trim(token, "'")
}

// A splicer replaces ranges of a text from left to right, and copies nothing
// if there is none.
type splicer struct {
	b    strings.Builder
	done int
}

func (s *splicer) replace(text string, start, end int, with string) {
	s.b.WriteString(text[s.done:start])
	s.b.WriteString(with)
	s.done = end
}

func (s *splicer) finish(text string) string {
	if s.done == 0 {
		return text
	}
	s.b.WriteString(text[s.done:])
	return s.b.String()
}
