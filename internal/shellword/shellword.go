// Package shellword moves between command lines and their words.
package shellword

import (
	"fmt"
	"runtime"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-shellwords"
)

// apostrophe is how one is written between single quotes.
const apostrophe = `'\''`

// Split cuts a line into words as a shell would, but expands nothing. On
// Windows a backslash is part of a path, so it is kept.
func Split(line string) ([]string, error) { return split(line, runtime.GOOS == "windows") }

func split(line string, windows bool) ([]string, error) {
	parser := shellwords.NewParser()
	words, err := parser.Parse(settleBackslashes(line, windows))
	if err != nil {
		return nil, fmt.Errorf("a quote or a bracket is not closed in %q", line)
	}
	if parser.Position >= 0 {
		return nil, fmt.Errorf("%q needs a shell; quote the operator, or wrap the line in sh -c '...'", line)
	}
	return words, nil
}

// settleBackslashes doubles each backslash that is text, and drops those that
// mean nothing. Left to itself the parser reads \n as C does, not as a shell does.
func settleBackslashes(line string, windows bool) string {
	const escapableInQuotes = "$`\"\\\n"
	var b strings.Builder
	var quote byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote == '\'' && strings.HasPrefix(line[i:], apostrophe): // from Quote, so no path on Windows
			b.WriteString(apostrophe)
			i += len(apostrophe) - 1
			continue
		case c == '\\' && quote != '\'':
			if windows || i+1 == len(line) || quote == '"' && strings.IndexByte(escapableInQuotes, line[i+1]) < 0 {
				b.WriteString(`\\`)
				continue
			}
			if i++; line[i] == '\n' {
				continue
			}
			if !unicode.IsLetter(rune(line[i])) {
				b.WriteByte(c)
			}
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case c == quote:
			quote = 0
		}
		b.WriteByte(line[i])
	}
	return b.String()
}

// Join returns a line that a POSIX shell splits back into words.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Quote(word)
	}
	return strings.Join(quoted, " ")
}

// Quote returns word so that a shell reads it as one word of plain text. What a
// terminal would act on is spelled out in $'...', which bash and zsh read.
func Quote(word string) string {
	switch {
	case word != "" && word[0] != '=' && !strings.ContainsFunc(word, needsQuotes):
		return word
	case utf8.ValidString(word) && !strings.ContainsFunc(word, unprintable):
		// In a log, ##[ would start a command to a CI runner.
		return "'" + strings.ReplaceAll(strings.ReplaceAll(word, "'", apostrophe), "##[", "##''[") + "'"
	}
	var b strings.Builder
	for _, c := range []byte(word) {
		if c < ' ' || c > '~' || c == '\'' || c == '\\' || c == '#' {
			fmt.Fprintf(&b, `\x%02x`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return "$'" + b.String() + "'"
}

func needsQuotes(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:=@+,%", r)
}

func unprintable(r rune) bool { return !unicode.IsGraphic(r) }
