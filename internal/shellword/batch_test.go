package shellword

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpdig/internal/seeded"
)

const npx = `C:\Program Files (x86)\nodejs\npx.cmd`

func TestIsBatch(t *testing.T) {
	for path, want := range map[string]bool{
		npx: true, `C:\a\RUN.BAT`: true, `C:\a\run.cmd. .`: true, `C:\a\node.exe`: false, `C:\a.cmd\node`: false, `C:\a\cmd`: false,
	} {
		if isBatch(path) != want {
			t.Errorf("isBatch(%q) is not %v", path, want)
		}
	}
}

func TestBatchLine(t *testing.T) {
	for arg, want := range map[string]string{
		`-y`:              `-y`,
		`@scope/pkg@1`:    `@scope/pkg@1`,
		`C:\data\`:        `C:\data\`,
		``:                `""`,
		`C:\My Files\`:    `"C:\My Files\\"`,
		`a=b,c;d`:         `"a=b,c;d"`,
		`?a=1&b=2`:        `"?a=1&b=2"`,
		`a|b>c<(d)`:       `"a|b>c<(d)"`,
		`pkg@^1`:          `"pkg@^1"`,
		`!PATH!`:          `"!PATH!"`,
		`%PATH%`:          `"%%cd:~,%PATH%%cd:~,%"`,
		`"&echo x&"`:      `"""&echo x&"""`,
		`{"a":"b\"c"}`:    `"{""a"":""b\\""c""}"`,
		"fullwidth\uff06": "\"fullwidth\uff06\"",
	} {
		want = `cmd.exe /d /v:off /e:on /s /c ""` + npx + `" ` + want + `"`
		if got, err := batchLine(npx, []string{arg}); got != want || err != nil {
			t.Errorf("%s gives\n%s, %v; want\n%s", arg, got, err, want)
		}
	}
}

func TestBatchLineRefusesWhatWouldBeCut(t *testing.T) {
	for arg, cause := range map[string]string{
		"a\nb": "line break", "a\rb": "line break", "a\x00b": "NUL", strings.Repeat("%", 1100): "8191 characters",
	} {
		if _, err := batchLine(npx, []string{arg}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.9q fails with %v, want %q", arg, err, cause)
		}
	}
}

// The readers below are models of the documented rules, so that this runs everywhere.
func TestBatchArgumentsStayText(t *testing.T) {
	pieces := rapid.SampledFrom([]string{`"`, `\`, "%", "%A%", "A", "%cd%", ":~,", "!", "^", "&", "|", "<", ">", "(", ")", " ", "\t", "=", "é"})
	argument := rapid.Map(rapid.SliceOfN(pieces, 0, 8), func(p []string) string { return strings.Join(p, "") })
	seeded.Check(t, func(t *rapid.T) {
		words := append([]string{`C:\R&D %A%\run.cmd`}, rapid.SliceOfN(argument, 0, 5).Draw(t, "args")...)
		line, err := batchLine(words[0], words[1:])
		if err != nil {
			t.Fatal(err)
		}
		command := expandAsCmd(line[len(cmdOptions)+1 : len(line)-1]) // /s drops the outer quotes
		for i, stretch := range strings.Split(command, `"`) {
			if i%2 == 0 && strings.ContainsAny(stretch, "&|<>^()") {
				t.Fatalf("cmd.exe would act on %s in %s", stretch, command)
			}
		}
		if got := splitAsProgram(command); !slices.Equal(got, words) {
			t.Fatalf("%s gives %q", line, got)
		}
	})
}

// expandAsCmd replaces the variables that are set, and leaves any other % as it is.
func expandAsCmd(line string) string {
	return strings.NewReplacer("%A%", "expanded", "%cd%", `C:\`, "%cd:~,%", "").Replace(line)
}

// splitAsProgram follows Microsoft's C runtime, as node and python do.
func splitAsProgram(line string) (words []string) {
	var word string
	var quoted bool
	for line += " "; line != ""; line = line[1:] {
		rest := strings.TrimLeft(line, `\`)
		slashes := line[:len(line)-len(rest)]
		if line = rest; line[0] == '"' {
			word += slashes[:len(slashes)/2]
		} else {
			word += slashes
		}
		switch {
		case line[0] == '"' && len(slashes)%2 == 1:
			word += `"`
		case quoted && strings.HasPrefix(line, `""`):
			word, line = word+`"`, line[1:]
		case line[0] == '"':
			quoted = !quoted
		case !quoted && (line[0] == ' ' || line[0] == '\t'):
			words, word = append(words, word), ""
		default:
			word += line[:1]
		}
	}
	return words
}
