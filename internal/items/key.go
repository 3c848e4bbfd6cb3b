package items

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"mcpdig/internal/schema"
)

// maxSteps is the deepest nesting that one key may ask for.
const maxSteps = 100

// An item is one word, cut at its separator.
type item struct {
	key, value string
	isJSON     bool
}

func cut(word string) (item, bool) {
	for i := 0; i < len(word); i++ {
		switch {
		case escapes(word, i):
			i++
		case word[i] == '=':
			return item{word[:i], word[i+1:], false}, true
		case strings.HasPrefix(word[i:], ":="):
			return item{word[:i], word[i+2:], true}, true
		}
	}
	return item{}, false
}

// escapes reports whether text[i] is a backslash that makes the next byte plain.
func escapes(text string, i int) bool {
	return text[i] == '\\' && i+1 < len(text) && strings.IndexByte(schema.KeySyntax, text[i+1]) >= 0
}

// parseKey splits a[b][] into "a", "b" and "".
func parseKey(key string) ([]string, error) {
	name, rest := scanName(key)
	switch {
	case !utf8.ValidString(key):
		return nil, errors.New("the key is not UTF-8 text")
	case name == "":
		return nil, errors.New("the key has no name; write KEY=VALUE, with no space around the =")
	}
	path := []string{name}
	for rest != "" {
		inner, opened := strings.CutPrefix(rest, "[")
		name, inner = scanName(inner)
		after, closed := strings.CutPrefix(inner, "]")
		if !opened || !closed {
			return nil, errors.New(`its brackets do not pair up; nest with a[b], append with a[], or write \[ and \] for the characters`)
		}
		if path, rest = append(path, name), after; len(path) > maxSteps {
			return nil, fmt.Errorf("it nests deeper than %d levels", maxSteps)
		}
	}
	return path, nil
}

// scanName reads up to the next bracket.
func scanName(text string) (name, rest string) {
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		if escapes(text, i) {
			i++
		} else if text[i] == '[' || text[i] == ']' {
			return plain.String(), text[i:]
		}
		plain.WriteByte(text[i])
	}
	return plain.String(), ""
}
