package shellword

import (
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpdig/internal/seeded"
)

func TestSplit(t *testing.T) {
	for line, want := range map[string][]string{
		"  npx\t-y  server ":     {"npx", "-y", "server"},
		`a 'b c' "d e" f\ g`:     {"a", "b c", "d e", "f g"},
		`a '' ""`:                {"a", "", ""},
		`--x="a b"'c'd`:          {"--x=a bcd"},
		`a $HOME ~ * "$(id)"`:    {"a", "$HOME", "~", "*", "$(id)"},
		`a 'x|y' "x;y" x\&y`:     {"a", "x|y", "x;y", "x&y"},
		`a "\d+\n" "\"\\" '\n'`:  {"a", `\d+\n`, `"\`, `\n`},
		`a \t\n`:                 {"a", "tn"},
		"a \\\n  b":              {"a", "b"},
		`a http://example.org#x`: {"a", "http://example.org#x"},
	} {
		if got, err := split(line, false); err != nil || !slices.Equal(got, want) {
			t.Errorf("Split(%q) = %q, %v; want %q", line, got, err, want)
		}
	}
}

func TestSplitRefuses(t *testing.T) {
	for line, cause := range map[string]string{
		`a 'b`: "not closed", `a "b`: "not closed",
		"a | b": "needs a shell", "cd x && a": "needs a shell", "a 2>log": "needs a shell", "a; b": "needs a shell",
	} {
		if _, err := Split(line); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("Split(%q) fails with %v, want %q", line, err, cause)
		}
	}
}

func TestWindowsPathsKeepTheirBackslashes(t *testing.T) {
	want := []string{`C:\tools\node.exe`, `C:\My Files\`, `\\host\new`, `C:\O'Neil`}
	if got, err := split(`C:\tools\node.exe "C:\My Files\" '\\host\new' 'C:\O'\''Neil'`, true); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestSplitUndoesJoin(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		words := rapid.SliceOf(rapid.StringMatching(`[ -~é]{0,8}`)).Draw(t, "words")
		if got, err := split(Join(words...), rapid.Bool().Draw(t, "windows")); err != nil || !slices.Equal(got, words) {
			t.Fatalf("%s gives %q, %v", Join(words...), got, err)
		}
	})
}

func TestBashReadsJoinedWordsAsText(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil || runtime.GOOS == "windows" {
		t.Skip("no bash")
	}
	seeded.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringMatching(`[\x01-\x7fé\x{202e}]{0,8}`), 1, 8).Draw(t, "words")
		line := Join(words...)
		if strings.ContainsFunc(line, unprintable) {
			t.Fatalf("a terminal would act on %q", line)
		}
		shell := exec.Command("bash", "-c", `printf '%s\0' `+line)
		if got, err := shell.Output(); err != nil || string(got) != strings.Join(words, "\x00")+"\x00" {
			t.Fatalf("%s gives %q, %v", line, got, err)
		}
	})
}
