package e2e

import (
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	savedError = `{"jsonrpc":"2.0","id":1,"error":{"code":-32602,"message":"Grüße"}}`
	savedLines = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t"}}` + "\n" + savedError + "\n"
	savedHead  = "HTTP/1.1 200 OK\nContent-Type: application/json\n\n"
	savedCurl  = "> POST /mcp HTTP/1.1\n> Host: a.example\n>\n< HTTP/1.1 200 OK\n< Content-Type: application/json\n<\n{ [66 bytes data]\n"
)

func replacing(old, with string) func(string) string {
	return func(text string) string { return strings.ReplaceAll(text, old, with) }
}

// Ways in which people save any file, and further ones in which they copy a reply or a log.
var (
	savings = map[string]func(string) string{
		"clean":            func(text string) string { return text },
		"Notepad":          func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"CR":               replacing("\n", "\r"),
		"trailing spaces":  replacing("\n", "  \n"),
		"blank lines":      func(text string) string { return "\n\n" + text + "\n \n" },
		"no final newline": func(text string) string { return strings.TrimRight(text, "\n") },
		"PowerShell": func(text string) string {
			text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
			return text
		},
	}
	copyings = map[string]func(string) string{
		"fence":   func(text string) string { return "```json\n" + text + "\n```\n" },
		"colours": func(text string) string { return regexp.MustCompile(`.+`).ReplaceAllString(text, "\x1b[1m$0\x1b[0m") },
	}
)

func TestAFileAsPeopleSaveItGivesTheCleanResult(t *testing.T) {
	t.Parallel()
	const explain, imports = "explain f --get [code,message]", "import f --get calls.#.[name,class]"
	const refused = `["invalid_params","Grüße"]`
	for name, kind := range map[string]struct {
		clean, command, want string
		copied               bool
	}{
		"--args":       {"{\n\"message\": \"Grüße\"\n}\n", "call demo echo --args @f", "Grüße", false},
		"k:=@":         {"\"Grüße\"\n", "call demo echo message:=@f", "Grüße", false},
		"schema":       {"{\n\"const\": \"Grüße\"\n}\n", "call demo echo message=Grüße --expect data~schema~f", "Grüße", false},
		"config":       {"{\n\"mcpServers\": {\"Grüße\": {\"command\": \"a\"}}\n}\n", "servers --config f --get servers.0.name", "Grüße", false},
		"suite":        {"# hi\nserver: demo\ntests:\n  - name: Grüße\n    call: list_emails\n", "test f --get suites.0.cases.#.[name,status]", `[["Grüße","passed"]]`, false},
		"contract":     {snapshotV1(t), "diff f clean --get changes", "[]", false},
		"script":       {"# hi\ncall echo message=Grüße\ncall echo message=2\n", "shell demo", "Grüße\n2", false},
		"reply":        {savedError + "\n", explain, refused, true},
		"event stream": {"event: message\ndata: " + savedError + "\n\n", explain, refused, true},
		"curl -i":      {savedHead + savedError + "\n", explain, refused, true},
		"curl -v":      {savedCurl + savedError + "\n", explain, refused, true},
		"curl -vi":     {savedCurl + savedHead + savedError + "\n", explain, refused, true},
		"lines":        {savedLines, imports, `[["t","protocol_error"]]`, true},
		"log":          {importSample(t, "desktop.log"), "import f --get [files.0.format,skipped]", `["claude-desktop",4]`, true},
		"HAR":          {importSample(t, "chromium.har"), "import f --get [files.0.format,skipped]", `["har",2]`, true},
		"bundle":       {importSample(t, "bundle-v1.json"), "import f --get calls.#.code", `["api_error"]`, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, args := newUser(t), strings.Fields(kind.command)
			args[len(args)-1] = strings.ReplaceAll(args[len(args)-1], "~", " ")
			u.write("clean", kind.clean)
			try := func(ways map[string]func(string) string) {
				for way, save := range ways {
					u.stdin = save(kind.clean)
					u.write("f", u.stdin)
					if r := u.run(args...); r.stdout != kind.want+"\n" {
						r.failf("saved as %s, it does not give %s", way, kind.want)
					}
				}
			}
			if try(savings); kind.copied {
				try(copyings)
			}
		})
	}
}

func TestAFileThatCannotBeReadNamesTheCause(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	exact := [][]string{{"call", "demo", "echo", "--args", "@f.snap.json"}, {"diff", "f.snap.json", "demo"}, {"test", "f.yaml"},
		{"call", "demo", "echo", "--expect", "data schema f.snap.json"}}
	u.write("f.yaml", "server: demo\ntests:\n  - {call: list_emails, snapshot: true}\n")
	refuse := func(content, cause string, commands [][]string) {
		u.write("f.snap.json", content)
		for _, args := range commands {
			u.run(args...).exits(2).shows(cause)
		}
	}
	for content, cause := range map[string]string{
		"{\"log\": {\n\u00a0\"a\": 1}}": "line 2: the space U+00A0",
		"{\"log\": {\n“a”: 1}}":         "line 2: a curly quote",
		"{\"log\": {\"a\": 1,\n}}":      "line 2: a comma before }",
		"{\"log\": {\n// a\n}}":         "line 2: a comment",
		"{\"log\": {\n\"a\": 1":         "stops before its end",
	} {
		refuse(content, cause, append(exact, []string{"explain", "f.snap.json"}, []string{"import", "f.snap.json"}))
	}
	refuse("```json\n{}\n```\n", "line 1: a Markdown fence", exact)
	refuse("{\n\"a\": \"Gr\xfc\xdfe\"}", "line 2 is not UTF-8", append(exact, []string{"servers", "--config", "f.snap.json"}))
}

func TestImportKeepsTheTimeInEachSpelling(t *testing.T) {
	t.Parallel()
	for _, at := range []string{"2027-01-04T10:30:00.5+01:00", "2027-01-04T10:30:00.5+0100", "2027-01-04 10:30:00.5+01:00"} {
		u := newUser(t)
		u.write("f.har", regexp.MustCompile(`("startedDateTime": ?")[^"]+`).ReplaceAllString(importSample(t, "chromium.har"), "${1}"+at))
		if r := u.run("import", "f.har", "--json"); r.get("calls.0.time").Time().UnixMilli() != 1799055000500 {
			r.failf("the time %s was lost", at)
		}
	}
}
