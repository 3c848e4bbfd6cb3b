package complete

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpdig/internal/seeded"
)

func TestArgumentsOfAnUnfinishedLine(t *testing.T) {
	t.Setenv("URL", "http://a b")
	for line, want := range map[string][]string{
		`mcpdig `:                          {""},
		`A=1 mcpdig call 'stdio:a "b"' to`: {"call", `stdio:a "b"`, "to"},
		`mcpdig $URL "${URL}/x" '$URL' `:   {"http://a b", "http://a b/x", "$URL", ""},
		`mcpdig $NOT_SET $(a b) 'x y`:      {"$NOT_SET", "$(a b)", "x y"},
		"mcpdig a\\\n \"\\a\\$\" b\\ c\\":  {"a", `\a$`, "b c"},
	} {
		if got := ReadLine(line).Arguments(); !slices.Equal(got, want) {
			t.Errorf("%s has %q, want %q", line, got, want)
		}
	}
}

// Bash inserts what its entries have in common, so every start of one must stay inside the word.
func TestBashEntriesStayOneWord(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		value := "k=" + rapid.StringOf(rapid.RuneFrom([]rune("a é'\"\\$!();~`"))).Draw(t, "value")
		kept := rapid.SampledFrom([]string{"mcpdig ", "mcpdig k=", "mcpdig 'k=", `mcpdig k="`}).Draw(t, "kept")
		for _, entry := range ForBash(Words(value), kept, "9", 80) {
			for end := range len(entry) + 1 {
				got := ReadLine(kept + entry[:end]).Arguments()
				if len(got) != 1 || !strings.HasPrefix(value, strings.TrimSuffix(got[0], `\`)) || end == len(entry) && got[0] != value {
					t.Fatalf("%s%s reads as %q", kept, entry[:end], got)
				}
			}
		}
	})
}
