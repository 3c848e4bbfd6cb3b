package schema

import (
	"regexp"
	"regexp/syntax"
)

// Matching takes time in step with a pattern's size times the text's, and a few
// bytes of counted repeats make a pattern of any size.
const (
	// maxPatterns bounds the size of a schema's patterns together.
	maxPatterns = 1 << 20
	// MaxMatch bounds the cost of matching a name or a value outside validation.
	MaxMatch = 4 << 20

	// A step of a rehearsal pays for this much matching, or for quoting this many bytes.
	matchPerStep = 256
	bytesPerStep = 32
)

// Matches reports whether a schema's pattern finds text. One that is invalid,
// or far too costly, finds nothing.
func Matches(pattern, text string) bool {
	if MatchCost(pattern, text) > MaxMatch {
		return false
	}
	matched, _ := regexp.MatchString(pattern, text)
	return matched
}

// MatchCost estimates the work of Matches, of which compiling is like 16 more bytes of text.
func MatchCost(pattern, text string) int { return (patternSize(pattern) + 16) * (len(text) + 16) }

// patternSize estimates the instructions that pattern compiles to.
func patternSize(pattern string) int {
	const maxLength = 16 << 10 // even parsing is costly: \pL stands for 600 ranges
	if len(pattern) > maxLength {
		return maxPatterns + 1
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return 0
	}
	return programSize(parsed)
}

func programSize(re *syntax.Regexp) int {
	size := len(re.Rune)
	if re.Op == syntax.OpCharClass {
		size /= 16
	}
	for _, sub := range re.Sub {
		size += programSize(sub)
	}
	return (1 + size) * max(1, re.Min, re.Max)
}

// weight is about the length of a decoded value's text.
func weight(value any) int {
	total := 4
	switch value := value.(type) {
	case string:
		total += len(value)
	case []any:
		for _, element := range value {
			total += weight(element)
		}
	case map[string]any:
		for key, member := range value {
			total += len(key) + weight(member)
		}
	}
	return total
}
