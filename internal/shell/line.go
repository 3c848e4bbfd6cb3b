// Package shell reads the lines of an interactive session or a script. It knows
// nothing of what they mean.
package shell

import (
	"errors"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpdig/internal/shellword"
)

// An outline is the shape of a line, as far as its comment.
type outline struct {
	text string
	// lastWord is where the word at the end starts; that is the end itself after a space.
	lastWord int
	// quote is the one that is still open, if any.
	quote byte
	// continued is set if the line ends in a backslash of its own.
	continued bool
}

func outlineOf(line string) outline {
	o := outline{text: line}
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && o.quote != '\'' && runtime.GOOS != "windows":
			i++
			o.continued = i == len(line)
		case o.quote != 0:
			if c == o.quote {
				o.quote = 0
			}
		case c == '\'' || c == '"':
			o.quote = c
		case c == ' ' || c == '\t':
			o.lastWord = i + 1
		case c == '#' && i == o.lastWord:
			o.text = line[:i]
			return o
		}
	}
	return o
}

// Words cuts a line into words, leaving out its comment. An error does not
// quote the line, whose secrets cannot be told from the rest.
func Words(line string) ([]string, error) {
	o := outlineOf(line)
	if o.quote != 0 {
		return nil, errors.New("a quote is not closed")
	}
	words, err := shellword.Split(o.text)
	if err != nil {
		return nil, errors.New("there are no pipes, redirections or brackets here\nquote a word that holds | & ; < > ( ) or `")
	}
	return words, nil
}

// joinContinued returns the next line, with those that a final backslash joins to it.
func joinContinued(next func(first bool) (string, error)) (string, error) {
	var whole strings.Builder
	for first := true; ; first = false {
		part, err := next(first)
		if err != nil {
			return "", err
		}
		if whole.Len()+len(part) > maxLine {
			return "", errLongLine
		}
		if !strings.HasSuffix(part, `\`) || !outlineOf(whole.String()+part).continued {
			return whole.String() + part, nil
		}
		whole.WriteString(strings.TrimSuffix(part, `\`))
	}
}

// A Completer returns the words that can stand in place of the last one, which
// may be empty. open is set if more is to follow within the word, as after "name=".
type Completer func(words []string) (candidates []string, open bool)

// Complete returns head with its last word as long as the candidates agree on it.
func Complete(head string, completer Completer) string {
	o := outlineOf(head)
	closed := head
	if o.quote != 0 {
		closed += string(o.quote)
	}
	words, err := shellword.Split(closed)
	if err != nil || o.text != head {
		return head
	}
	if o.lastWord == len(head) || len(words) == 0 {
		words = append(words, "")
	}
	typed := words[len(words)-1]
	candidates, open := completer(words)
	common := commonPrefix(candidates)
	switch {
	case !strings.HasPrefix(common, typed) || strings.ContainsFunc(common, func(r rune) bool { return !unicode.IsGraphic(r) }):
	case len(candidates) == 1 && !open:
		return head[:o.lastWord] + quote(common) + " "
	case common != typed:
		return head[:o.lastWord] + quote(common)
	}
	return head
}

// quote leaves the brackets of a[b]=v bare, since nothing expands them here.
func quote(word string) string {
	if bare := strings.NewReplacer("[", "", "]", "", "{", "", "}", "").Replace(word); bare != "" && shellword.Quote(bare) == bare {
		return word
	}
	return shellword.Quote(word)
}

func commonPrefix(words []string) string {
	if len(words) == 0 {
		return ""
	}
	common := words[0]
	for _, word := range words[1:] {
		for !strings.HasPrefix(word, common) {
			_, size := utf8.DecodeLastRuneInString(common)
			common = common[:len(common)-size]
		}
	}
	return common
}
