package complete

import (
	"slices"
	"strings"
	"testing"

	"mcpdig/internal/shellword"
)

func FuzzReadLine(f *testing.F) {
	f.Add(`A=1 mcpdig call "a b" $(c d) ${E} ~/f 'g`)
	f.Add("mcpdig \\")
	f.Fuzz(func(t *testing.T, text string) {
		if len(ReadLine(text).Arguments()) == 0 {
			t.Fatal("there is no word to complete")
		}
		quoted := shellword.Quote(text)
		if got := ReadLine("mcpdig " + quoted).Arguments(); !strings.HasPrefix(quoted, "$'") && !slices.Equal(got, []string{text}) {
			t.Fatalf("%s reads as %q", quoted, got)
		}
	})
}
