package complete

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// bashLists is the COMP_TYPE of a second Tab, which lists and inserts nothing.
const bashLists = "63"

// ForBash returns the entries of COMPREPLY. Unlike other shells, bash inserts
// them unquoted, and in place of only what follows the last = or : or open
// quote; kept is the line before that.
func ForBash(candidates []Candidate, kept, compType string, columns int) []string {
	line := ReadLine(kept)
	if compType == bashLists && len(candidates) > 1 {
		return bashList(candidates, line.last(), columns)
	}
	var entries []string
	for _, c := range candidates {
		if text, ok := line.continued(c.Value); ok {
			entries = append(entries, text)
		}
	}
	return entries
}

func bashList(candidates []Candidate, head string, columns int) []string {
	widest := 0
	for _, c := range candidates {
		widest = max(widest, utf8.RuneCountInString(strings.TrimPrefix(c.Value, head)))
	}
	entries := make([]string, len(candidates))
	for i, c := range candidates {
		entries[i] = strings.TrimPrefix(c.Value, head)
		if room := columns - widest - len("  () "); c.Description != "" && room > 0 {
			entries[i] = fmt.Sprintf("%-*s  (%s)", widest, entries[i], summary(c.Description, room-1))
		}
	}
	return entries
}

// continued returns the text to append to the line so that its last word becomes value.
func (l Line) continued(value string) (text string, ok bool) {
	rest, ok := strings.CutPrefix(value, l.last())
	switch l.quote {
	case '\'': // readline takes a quote in the text for the line's own
		return rest, ok && !strings.Contains(rest, "'")
	case '"':
		return backslashed(rest, func(r rune) bool { return strings.ContainsRune("$`\\", r) }), ok && !strings.ContainsAny(rest, `"!`)
	}
	return backslashed(rest, func(r rune) bool { return r <= unicode.MaxASCII && !inName(r) && !strings.ContainsRune("-./:=@+,%", r) }), ok
}

// backslashed quotes so that any start of the text is quoted too: bash inserts what the entries have in common.
func backslashed(text string, special func(rune) bool) string {
	var b strings.Builder
	for _, r := range text {
		if special(r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}
