package shellword

import (
	"slices"
	"strings"
	"testing"
)

func FuzzSplitAndJoin(f *testing.F) {
	f.Add(`npx -y "a b" 'it'\''s' c\ d "" $HOME`)
	f.Add("a $(b) `c` \x1b[2J \u202e \xff")
	f.Fuzz(func(t *testing.T, line string) {
		if strings.ContainsFunc(Quote(line), unprintable) {
			t.Fatalf("a terminal would act on %q", Quote(line))
		}
		words, _ := split(line, false)
		joined := Join(append(words, line)...)
		if strings.Contains(joined, "$'") { // which only a real shell reads
			return
		}
		if again, err := split(joined, false); !slices.Equal(again, append(words, line)) {
			t.Fatalf("%s splits into %q, %v", joined, again, err)
		}
	})
}
