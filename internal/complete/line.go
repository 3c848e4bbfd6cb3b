package complete

import (
	"os"
	"strings"
	"unicode"
)

// A Line is a command line up to the cursor, so it may end anywhere: after a
// space, which makes its last word empty, or inside quotes.
type Line struct {
	words []string
	// quote is the one that is still open, or 0.
	quote byte
}

// ReadLine splits text as a shell would. It puts in the values of the
// environment's variables and of a leading ~, and runs nothing.
func ReadLine(text string) Line {
	var line Line
	var word strings.Builder
	begun, depth := false, 0 // depth counts the brackets of $(...), within which a space ends no word
	for i := 0; i < len(text); i++ {
		switch c, rest := text[i], text[i+1:]; {
		case c == line.quote:
			line.quote = 0
		case line.quote == '\'':
			word.WriteByte(c)
		case c == '\\' && strings.HasPrefix(rest, "\n"):
			i++
			continue
		case c == '\\' && (line.quote == 0 || strings.IndexAny(rest, "$`\"\\") == 0):
			word.WriteString(rest[:min(1, len(rest))])
			i++
		case c == '$':
			value, length := variable(rest)
			word.WriteString(value)
			i += length
		case line.quote != 0:
			word.WriteByte(c)
		case c == '\'' || c == '"':
			line.quote = c
		case c == '~' && !begun && strings.HasPrefix(rest, "/"):
			home, _ := os.UserHomeDir()
			word.WriteString(home)
		case depth == 0 && (c == ' ' || c == '\t' || c == '\n'):
			if begun {
				line.words = append(line.words, word.String())
			}
			word.Reset()
			begun = false
			continue
		default:
			depth = max(0, depth+strings.Count(text[i:i+1], "(")-strings.Count(text[i:i+1], ")"))
			word.WriteByte(c)
		}
		begun = true
	}
	line.words = append(line.words, word.String())
	return line
}

// variable reads NAME or {NAME} after a dollar sign. Anything else, and a name
// that is not set, stays as it was typed: an empty text might mean another server.
func variable(text string) (value string, length int) {
	name := text[:len(text)-len(strings.TrimLeftFunc(text, inName))]
	length = len(name)
	if inner, braced := strings.CutPrefix(text, "{"); braced && strings.Contains(inner, "}") {
		name, _, _ = strings.Cut(inner, "}")
		length = len(name) + len("{}")
	}
	if value, set := os.LookupEnv(name); set {
		return value, length
	}
	return "$", 0
}

func inName(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func (l Line) last() string { return l.words[len(l.words)-1] }

// Arguments returns the words after the program's name. There is one at least.
func (l Line) Arguments() []string {
	words := l.words
	for len(words) > 2 && strings.Contains(words[0], "=") { // NAME=value before the program
		words = words[1:]
	}
	return words[min(1, len(words)-1):]
}
