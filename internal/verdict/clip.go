package verdict

import (
	"fmt"
	"strings"
)

// Bounds on what a server's text may take up in a verdict, in characters. The
// whole of it stays in Result or Error.
const (
	maxMessage = 4000
	maxCommand = 1000
	maxExcerpt = 200
	maxCode    = 100
	maxListed  = 20 // items
)

// head returns the first n characters of text.
func head(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for i := range text {
		if n--; n < 0 {
			return text[:i]
		}
	}
	return text
}

// clip is head with a mark where it cut.
func clip(text string, n int) string {
	if start := head(text, n); len(start) < len(text) {
		return start + "…"
	}
	return text
}

// excerpt returns the start of text on one line.
func excerpt(text string) string {
	return clip(strings.Join(strings.Fields(head(text, maxMessage)), " "), maxExcerpt)
}

func list(items []string) string {
	var shown []string
	for _, item := range items[:min(len(items), maxListed)] {
		shown = append(shown, clip(item, maxCode))
	}
	if more := len(items) - len(shown); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), more)
	}
	return strings.Join(shown, ", ")
}
