package bundle

import (
	"cmp"
	"encoding/base64"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/secret"
)

const (
	// A value shorter than minWord is too common to be looked for in text, and one
	// shorter than minPart counts only as a word of its own.
	minWord = 2
	minPart = 6
	// headSize is how much of a value gives it away where a message clipped it.
	headSize = 12
)

// A scrubber hides the repetitions of values that were removed.
type scrubber struct {
	removed map[string]bool
	words   map[string]bool
	parts   *strings.Replacer
	heads   map[string]bool
}

func newScrubber(removed map[string]bool) *scrubber {
	s := &scrubber{removed: removed, words: map[string]bool{}, heads: map[string]bool{}}
	parts := map[string]bool{}
	for value := range removed {
		switch value = strings.TrimSpace(value); {
		case len(value) < minWord, value == secret.Hidden, value == "true", value == "false", value == "null":
		case len(value) < minPart && !strings.ContainsFunc(value, isSeparator):
			s.words[strings.ToLower(value)] = true
		default:
			for _, spelling := range spellings(value) {
				parts[spelling] = true
			}
			s.heads[value[:min(len(value), headSize)]] = true
		}
	}
	var pairs []string
	for _, part := range slices.SortedFunc(maps.Keys(parts), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		pairs = append(pairs, part, secret.Hidden)
	}
	s.parts = strings.NewReplacer(pairs...)
	return s
}

// spellings returns the forms that a value takes in messages, URLs, headers and hints.
func spellings(value string) []string {
	quoted := string(rawjson.Quote(value))
	return []string{
		value, strings.ToLower(value), strings.ToUpper(value), strings.Join(strings.Fields(value), " "), quoted[1 : len(quoted)-1],
		url.QueryEscape(value), url.PathEscape(value), strings.ReplaceAll(url.QueryEscape(value), "+", "%20"),
		base64.RawStdEncoding.EncodeToString([]byte(value)), strings.ReplaceAll(value, "'", `'\''`),
	}
}

func isSeparator(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

func (s *scrubber) value(_ []string, value gjson.Result) bool {
	return value.Type == gjson.Number && len(value.Raw) >= minWord && s.removed[value.Raw]
}

func (s *scrubber) text(text string) string {
	text = s.withoutClipped(s.parts.Replace(text))
	if len(s.words) == 0 {
		return text
	}
	var b strings.Builder
	for text != "" {
		end := strings.IndexFunc(text, isSeparator)
		if end == 0 {
			end = strings.IndexFunc(text, func(r rune) bool { return !isSeparator(r) })
		}
		if end < 0 {
			end = len(text)
		}
		if s.words[strings.ToLower(text[:end])] {
			b.WriteString(secret.Hidden)
		} else {
			b.WriteString(text[:end])
		}
		text = text[end:]
	}
	return b.String()
}

// withoutClipped hides the start of a value that an ellipsis cut short.
func (s *scrubber) withoutClipped(text string) string {
	if !strings.Contains(text, "…") && !strings.Contains(text, "...") {
		return text
	}
	for at := 0; at+headSize <= len(text); at++ {
		if s.heads[text[at:at+headSize]] {
			return text[:at] + secret.Hidden
		}
	}
	return text
}

// mirror is for a header that repeats an argument, however short.
func (s *scrubber) mirror(value string) string {
	plain := value
	if encoded, ok := strings.CutPrefix(value, "=?base64?"); ok {
		decoded, _ := base64.StdEncoding.DecodeString(strings.TrimSuffix(encoded, "?="))
		plain = string(decoded)
	}
	if s.removed[plain] || s.text(plain) != plain {
		return secret.Hidden
	}
	return value
}
