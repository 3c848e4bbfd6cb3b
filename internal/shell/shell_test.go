package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpdig/internal/seeded"
	"mcpdig/internal/shellword"
)

func TestACommentLeavesTheWords(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringMatching(`[a-c#'" \\|é]{1,6}`), 1, 4).Draw(t, "words")
		if got, err := Words(shellword.Join(words...) + " # it's a comment"); !slices.Equal(got, words) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestComplete(t *testing.T) {
	known := []string{"get_domain", "get_email", "name=", "to[]=", "two words", "évé", "évè", "bad\x1b"}
	completer := func(words []string) (found []string, open bool) {
		for _, word := range known {
			if strings.HasPrefix(word, words[len(words)-1]) {
				found, open = append(found, word), strings.HasSuffix(word, "=")
			}
		}
		return found, open
	}
	for head, want := range map[string]string{
		"call g": "call get_", "call get_e": "call get_email ", "call n": "call name=", "call to": "call to[]=",
		"call 'two w": "call 'two words' ", "é": "év", "call b": "call b", "call ": "call ", "x # g": "x # g", "call z": "call z",
	} {
		if got := Complete(head, completer); got != want {
			t.Errorf("%q gives %q, want %q", head, got, want)
		}
	}
}

func TestHistoryOfFormatOneOpens(t *testing.T) {
	if got, err := (History{Path: "testdata/history-1.json", Server: "demo"}).Lines(); !slices.Equal(got, []string{"tools", "call echo message=hi"}) {
		t.Error(got, err)
	}
}

func TestHistoryThatIsNotOursStaysUntouched(t *testing.T) {
	for _, content := range []string{`{"format":2,"entries":{}}`, `{"form`} {
		h := History{Path: filepath.Join(t.TempDir(), "h")}
		_ = os.WriteFile(h.Path, []byte(content), 0o600)
		err := h.Keep("tools")
		if after, _ := os.ReadFile(h.Path); err == nil || string(after) != content {
			t.Errorf("%s became %s, %v", content, after, err)
		}
	}
}

func TestHistoryIsBounded(t *testing.T) {
	h := History{Path: filepath.Join(t.TempDir(), "h")}
	var entries []string
	for i := range maxEntries {
		entries = append(entries, `{"line":"rpc m`+strconv.Itoa(i)+`"}`)
	}
	_ = os.WriteFile(h.Path, []byte(`{"format":1,"entries":[`+strings.Join(entries, ",")+`]}`), 0o600)
	err := h.Keep("tools")
	if got, _ := h.Lines(); len(got) != maxEntries || got[0] != "rpc m1" || got[maxEntries-1] != "tools" {
		t.Error(len(got), got[0], err)
	}
}
