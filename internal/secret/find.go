package secret

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// No spelling of a value is shorter than minLength, so a window that moves by
// stride lands whole within the first minLength bytes of each one.
const (
	window = 4
	stride = minLength - window + 1
)

// maxBackslashes allows for JSON that was put in a string five times over.
const maxBackslashes = 32

// A finder searches for all its values in one pass that skips most of the
// text. It looks closer only where a window is made of byte pairs that occur
// near the start of some spelling.
type finder struct {
	values []string
	pairs  [1 << 14]bool
}

type span struct{ start, end int }

// pair ignores case, as hexadecimal digits do.
func pair(a, b byte) uint { return uint(a&0x5f)<<7 | uint(b&0x5f) }

func (f *finder) add(value string) {
	if slices.Contains(f.values, value) {
		return
	}
	f.values = append(f.values, value)
	var before []string
	for at, n := 0, 0; n < minLength; n++ {
		_, size := utf8.DecodeRuneInString(value[at:])
		current := spellings(value[at : at+size])
		for _, spelling := range current {
			for i := 1; i < len(spelling); i++ {
				f.pairs[pair(spelling[i-1], spelling[i])] = true
			}
			for _, previous := range before {
				f.pairs[pair(previous[len(previous)-1], spelling[0])] = true
			}
		}
		before, at = current, at+size
	}
}

// spellings holds every byte pair that spelled accepts for a character.
func spellings(char string) []string {
	r, _ := utf8.DecodeRuneInString(char)
	var unicode, percent string
	for _, unit := range utf16.AppendRune(nil, r) {
		unicode += `\\u` + hex.EncodeToString([]byte{byte(unit >> 8), byte(unit)})
	}
	for i := range len(char) {
		digits := hex.EncodeToString([]byte{char[i]})
		percent += "%" + digits + "%25" + digits
	}
	all := []string{char, `\` + char, unicode, percent + percent}
	if short := shortForm(r); short != "" {
		all = append(all, short)
	}
	return all
}

func shortForm(r rune) string {
	if i := strings.IndexRune("\b\f\n\r\t", r); i >= 0 {
		return `\b\f\n\r\t`[2*i : 2*i+2]
	}
	if r == ' ' {
		return "+"
	}
	return ""
}

// find returns the places of the values in text, in order and apart.
func (f *finder) find(text string) []span {
	if f == nil {
		return nil
	}
	var spans []span
	done := 0
	for at := 0; at+window <= len(text); at += stride {
		w := text[at : at+window]
		if !f.pairs[pair(w[0], w[1])] || !f.pairs[pair(w[1], w[2])] || !f.pairs[pair(w[2], w[3])] {
			continue
		}
		for start := max(at-stride+1, done); start <= at; start = max(start+1, done) {
			if size := f.longest(text[start:]); size > 0 {
				done = start + size
				spans = append(spans, span{start, done})
			}
		}
	}
	return spans
}

func (f *finder) longest(text string) int {
	size := 0
	for _, value := range f.values {
		if c := text[0]; c == value[0] || c == '\\' || c == '%' {
			size = max(size, match(text, value))
		}
	}
	return size
}

// match measures the spelling of value that text starts with, or returns 0.
func match(text, value string) int {
	at := 0
	for rest := value; rest != ""; {
		_, size := utf8.DecodeRuneInString(rest)
		n := spelled(text[at:], rest[:size], at == 0)
		if n == 0 {
			if strings.HasPrefix(text, value) { // a value that itself looks escaped
				return len(value)
			}
			return 0
		}
		at, rest = at+n, rest[size:]
	}
	return at
}

// spelled measures the spelling of one character that text starts with, or
// returns 0. Backslashes may come before any character but the first, whose
// backslashes may as well belong to what precedes it.
func spelled(text, char string, first bool) int {
	r, _ := utf8.DecodeRuneInString(char)
	if n := max(unicodeEscaped(text, r), percentEncoded(text, char)); n > 0 {
		return n
	}
	if strings.HasPrefix(text, char) {
		return len(char)
	}
	n := backslashes(text)
	if !first && strings.HasPrefix(text[n:], char) {
		return n + len(char)
	}
	n = max(n-1, 0)
	if short := shortForm(r); short != "" && strings.HasPrefix(text[n:], short) {
		return n + len(short)
	}
	return 0
}

func backslashes(text string) int {
	n := 0
	for n < len(text) && n < maxBackslashes && text[n] == '\\' {
		n++
	}
	return n
}

func unicodeEscaped(text string, r rune) int {
	at := 0
	for _, unit := range utf16.AppendRune(make([]uint16, 0, 2), r) {
		n := backslashes(text[at:])
		if at += n; n == 0 || !strings.HasPrefix(text[at:], "u") || !hasHex(text[at+1:], 4, uint64(unit)) {
			return 0
		}
		at += len("u0000")
	}
	return at
}

// percentEncoded also reads a character that was encoded twice, as in a URL inside a URL.
func percentEncoded(text, char string) int {
	at := 0
	for i := range len(char) {
		switch rest := text[at:]; {
		case strings.HasPrefix(rest, "%25") && char[i] != '%' && hasHex(rest[3:], 2, uint64(char[i])):
			at += len("%2500")
		case strings.HasPrefix(rest, "%") && hasHex(rest[1:], 2, uint64(char[i])):
			at += len("%00")
		default:
			return 0
		}
	}
	return at
}

func hasHex(text string, digits int, want uint64) bool {
	if len(text) < digits {
		return false
	}
	got, err := strconv.ParseUint(text[:digits], 16, 16)
	return err == nil && got == want
}
