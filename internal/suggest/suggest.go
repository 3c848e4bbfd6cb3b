// Package suggest finds the name that was probably meant.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Near returns the name closest to typed, or "" if none is close.
func Near(typed string, names []string) string {
	want := strings.ToLower(typed)
	best, bestDistance := "", max(2, len(want)/3)+1
	for _, name := range names {
		have := strings.ToLower(name)
		if name == typed {
			continue
		}
		distance := bestDistance
		if gap := len(have) - len(want); max(gap, -gap) < bestDistance {
			distance = levenshtein.ComputeDistance(want, have)
		}
		if best == "" && len(want) > 2 && strings.Contains(have, want) {
			best = name
		}
		if distance < bestDistance && distance < len(want) {
			best, bestDistance = name, distance
		}
	}
	return best
}
