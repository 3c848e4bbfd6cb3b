package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"mcpdig/internal/mcp"
)

const (
	ownConfig   = "mcpdig-home/config.json"
	entrySecret = "s3cret-value-0123456789"
)

func serversFile(entries string, args ...any) string {
	return `{"mcpServers": {` + fmt.Sprintf(entries, args...) + `}}`
}

func fileText(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}

// inProject returns the user in a folder below their home.
func (u *user) inProject(name string) *user {
	moved := *u
	moved.dir = filepath.Join(u.dir, name)
	must(u.t, os.MkdirAll(moved.dir, 0o700))
	return &moved
}

func sentHeader(t *testing.T, x *turn, name, want string) {
	t.Helper()
	if got := x.header.Get(name); got != want {
		t.Errorf("%s is %q, want %q", name, got, want)
	}
}

func TestNamedServerIsAddedUsedAndRemoved(t *testing.T) {
	t.Parallel()
	s, u := newScripted(t, mcp.Modern), newUser(t, "TOK="+entrySecret, "OTHER=another-token-0123456789")
	url := s.http()
	u.run("servers", "--json").exits(0).has("servers", "[]")
	u.run("servers", "add", "mail", url, "--token-env", "TOK", "-H", "X-Tenant: acme", "-H", "X-Key: ${UNSET}").exits(0).hides("warning")
	u.run("servers", "add", "mail", url+"/other").exits(2).shows("--force")
	u.run("servers", "--json").has("servers.0.name", "mail", "servers.0.address", url, "servers.0.source", "mcpdig")

	u.run("call", "mail", "t").exits(2).shows("UNSET")
	u.run("call", "mail", "t", "-H", "x-key: given").prints("done\n")
	u.run("call", "mail", "t", "-H", "X-Key:", "--token-env", "OTHER").exits(0)
	u.run("call", "mail", "t", "-H", "X-Key:", "-H", "Authorization: Basic eDp5").exits(0)
	calls := s.gotTimes(mcp.CallTool, 3)
	sentHeader(t, calls[0], "Authorization", "Bearer "+entrySecret)
	sentHeader(t, calls[0], "X-Tenant", "acme")
	sentHeader(t, calls[0], "X-Key", "given")
	sentHeader(t, calls[1], "Authorization", "Bearer another-token-0123456789")
	sentHeader(t, calls[2], "Authorization", "Basic eDp5")

	u.run("servers", "add", "mail", url, "--force", "-H", "X-Api-Key: "+entrySecret).exits(0).shows("${VAR}").hides(entrySecret)
	if info, err := os.Stat(filepath.Join(u.dir, ownConfig)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is not private: %v, %v", info, err)
	}
	u.run("servers", "remove", "mial").exits(2).shows("did you mean mail")
	u.run("servers", "remove", "mail").exits(0)
	u.run("call", "mail", "t").exits(2)
}

func TestServersAddRefusesWhatCouldNotWork(t *testing.T) {
	t.Parallel()
	const url = "https://example.org/mcp"
	u := newUser(t)
	for _, args := range [][]string{
		{"demo", url}, {"example.org", url}, {"stdio:x", url}, {url, "mail"}, {"", url},
		{"a", "example.org"}, {"a", "stdio:"}, {"a", url, "--env", "A=b"}, {"a", "stdio:x", "-H", "A: b"},
		{"a", "stdio:x", "--env", entrySecret}, {"a", url, "--token-env", entrySecret}, {"a", url, "--envelope", "nope"},
		{"a", url, "--protocol", "1"}, {"a", url, "--grant", "nope"}, {"a", url, "--token-env", "T", "--client-id", "c"},
	} {
		u.run(append([]string{"servers", "add"}, args...)...).exits(2).hides(entrySecret)
	}
	u.run("servers", "--get", "servers.#").prints("0\n")
}

func TestConfigOfVersionOneIsReadAndKept(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern).on(mcp.CallTool, replyText(`{"fault":"jammed","foreign":1}`))
	u := newUser(t, "MAIL_URL="+s.http(), "MAIL_TOKEN="+entrySecret)
	u.write(ownConfig, fileText(t, "testdata", "config", "version-1.json"))
	u.run("servers", "add", "new", "demo").exits(0)
	u.run("servers", "remove", "local").exits(0)
	u.run("servers", "--json").has("servers.#.name", `["mail","billing","new"]`, "servers.#.problem", "[]")
	u.run("call", "mail", "t", "--json").exits(4).has("envelope", "fault", "code", "jammed")
	u.run("call", "mail", "t", "--envelope", "none").exits(0)
	u.run("tools", "new").exits(0).shows("send_email")
	for _, kept := range []string{"// Written for format", "// the mail server", "a key that mcpdig does not know"} {
		if text := fileText(t, u.dir, ownConfig); !strings.Contains(text, kept) {
			t.Errorf("%q is gone from:\n%s", kept, text)
		}
	}
}

func TestBadConfigIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	for content, cause := range map[string]string{
		`{"version": 2}`:                      "version 2",
		"{\n\"servers\": " + entrySecret:      "line 2",
		`{"servers": []}`:                     "servers must be an object",
		`{"history": {"enable": false}}`:      `"enable"`,
		`{"history": {"max_age": "soon"}}`:    "max_age",
		`{"dialects": {"status": {}}}`:        "built in",
		`{"dialects": {"x": {"code": "id"}}}`: "code must be a list",
		`{"dialects": {"x": {"shapes": [{"when": [{"paths": ["a"], "is": "failed"}]}]}}}`: `"\"failed\""`,
	} {
		u := newUser(t)
		u.write(ownConfig, content)
		u.run("tools", "demo").exits(2).shows("config.json", cause).hides(entrySecret)
		u.run("servers", "add", "a", "demo").exits(2)
		u.run("servers", "remove", "a").exits(2)
		if got := fileText(t, u.dir, ownConfig); got != content {
			t.Errorf("the file became %q", got)
		}
	}
}

func TestServersAddedAtOnceAreAllKept(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	var adding []*process
	for i := range 12 {
		adding = append(adding, u.start("servers", "add", fmt.Sprint("s", i), "demo"))
	}
	for _, p := range adding {
		p.wait().exits(0)
	}
	u.run("servers", "--get", "servers.#").prints("12\n")
}

func TestEditorsServersWorkByName(t *testing.T) {
	t.Parallel()
	settings := ".config"
	if runtime.GOOS == "darwin" {
		settings = "Library/Application Support"
	}
	s := newScripted(t, mcp.Modern)
	u := newUser(t, "URL="+s.http())
	project := u.inProject("project")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(serversFile(`"desktop": {"url": "${URL}"}`))
	must(t, err)
	u.write(settings+"/Claude/claude_desktop_config.json", utf16)
	u.write(settings+"/Code/User/mcp.json", "\ufeff{\r\n\"servers\": {\"code\": {\"type\": \"http\", \"url\": \"${env:URL}\",},},} // mine")
	u.write(".cursor/mcp.json", serversFile(`"odd": 5, "cursor": {"url": "${NONE:-${URL}}"}, "off": {"url": "${URL}", "disabled": true},
		"asks": {"url": "${input:address}"}`))
	u.write(".claude.json", fmt.Sprintf(`{"mcpServers": {"claude": {"url": "${URL}"}}, "projects": {%q: %s, "/elsewhere": %s}}`,
		project.dir, serversFile(`"scoped": {"url": "${URL}"}`), serversFile(`"elsewhere": {"url": "${URL}"}`)))
	project.write(".mcp.json", `{"mcpServers": `)
	project.write(".vscode/mcp.json", serversFile(`"cursor": {"command": "false"}, "plain": {"url": %q}`, s.http()))

	for _, name := range []string{"desktop", "code", "cursor", "claude", "scoped", "plain"} {
		project.run("call", name, "t").exits(0).prints("done\n")
	}
	for name, cause := range map[string]string{"off": "disabled", "asks": "${input:address}", "odd": "must be an object", "elsewhere": ".mcp.json could not be read"} {
		project.run("call", name, "t").exits(2).shows(cause)
	}
	project.run("servers", "--json").exits(0).has("warnings.#", "1", `servers.#(name=="desktop").source`, "Claude Desktop",
		`servers.#(address=="stdio:false").shadowed_by`, filepath.Join(u.dir, ".cursor", "mcp.json"))
	project.run("servers", "remove", "code").exits(2).shows("VS Code")
	project.run("servers", "add", "x", "demo", "--config", ".vscode/mcp.json").exits(2).shows("only read")
	// At home, the user's own file is not taken for the folder's.
	u.run("call", "cursor", "t").exits(0)
	u.run("servers", "--get", `servers.#(name=="cursor")#|#`).prints("1\n")
}

func TestNamedProgramGetsItsFolderAndEnvironment(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("sub/.env", "# mine\r\nexport A=\"from file\"\r\nB=lost\r\nC=plain # why\r\n")
	u.write("m.json", serversFile(`"p": {"command": "sh", "args": ["-c", %q], "cwd": "${workspaceFolder}/sub", "envFile": "sub/.env", "env": {"B": 8080}}`,
		`echo "$A|$B|$C" >seen; exec `+strings.TrimPrefix(newScripted(t, mcp.Modern).stdio(), "stdio:")))
	u.run("call", "p", "t", "--config", "m.json").prints("done\n")
	if got := fileText(t, u.dir, "sub", "seen"); got != "from file|8080|plain\n" {
		t.Errorf("the program saw %q", got)
	}
}

func TestFolderEntryWithPowersIsRefusedWithoutATerminal(t *testing.T) {
	t.Parallel()
	s, u := newScripted(t, mcp.Modern), newUser(t, "TOK="+entrySecret)
	url := `"url": "` + s.http() + `"`
	for _, entry := range []string{
		`"command": "touch", "args": ["started"]`, url + `, "headers": {"X": "${TOK}"}`, url + `, "headers": {"X": "${userHome}"}`,
		url + `, "token_env": "TOK"`, url + `, "tls": {"insecure": true}`, url + `, "sign_in": {"dpop": true}`, url + `, "oauth": {"clientId": "c"}`,
	} {
		u.write(".mcp.json", serversFile(`"x": {%s}`, entry))
		u.run("call", "x", "t", "--yes").exits(2).shows("--config")
		u.run("servers", "--json").has("servers.0.needs_consent", "true")
	}
	s.gotTimes("", 0)
	if _, err := os.Stat(filepath.Join(u.dir, "started")); err == nil {
		t.Error("the program was started")
	}
}

func TestConsentIsRememberedByContentAndFolder(t *testing.T) {
	t.Parallel()
	s, u := newScripted(t, mcp.Modern), newUser(t, "TOK="+entrySecret)
	url := s.http()
	entry := serversFile(`"x": {"url": %q, "headers": {"Authorization": "Bearer ${TOK}"}}`, url)
	u.write(".mcp.json", entry)
	u.onTerminal("call", "x", "t", "--yes").expect(url, "Bearer ${TOK}").answer("[y/N] ", "").wait().exits(2).hides(entrySecret)
	u.onTerminal("call", "x", "t").expect("[y/N] ").press(ctrlC).wait().exits(2)
	u.onTerminal("call", "x", "t", "--no-input").wait().exits(2).shows("--config")
	s.gotTimes("", 0)
	u.onTerminal("call", "x", "t").answer("[y/N] ", "y").wait().exits(0)
	u.run("call", "x", "t").exits(0)

	clone := u.inProject("clone")
	clone.write(".mcp.json", entry)
	clone.run("call", "x", "t").exits(2)
	u.write(".mcp.json", strings.Replace(entry, "/mcp", "/other", 1))
	u.run("call", "x", "t").exits(2)
	u.run("call", "x", "t", "--config", ".mcp.json").exits(0)
}

func TestExpandedSecretsStayOutOfOutputAndHistory(t *testing.T) {
	t.Parallel()
	const inPath = "path-secret-0123456789"
	s := newScripted(t, mcp.Modern).on(mcp.CallTool, replyText(entrySecret+" "+inPath))
	u := newUser(t, "PLAIN="+entrySecret, "MAIL_TOKEN="+inPath)
	u.write("m.json", serversFile(`"x": {"url": "%s/${MAIL_TOKEN}", "headers": {"X-Thing": "${PLAIN}"}}, "bad": {"url": "${PLAIN}"}`, s.http()))
	u.run("call", "x", "t", "-v", "--config", "m.json").exits(0).hides(entrySecret, inPath)
	u.run("call", "bad", "t", "--config", "m.json").exits(2).hides(entrySecret)
	sentHeader(t, s.gotTimes(mcp.CallTool, 1)[0], "X-Thing", entrySecret)
	must(t, filepath.WalkDir(u.home, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if text := fileText(t, path); strings.Contains(text, entrySecret) || strings.Contains(text, inPath) {
				t.Errorf("%s holds a secret", path)
			}
		}
		return err
	}))
}

func TestConfigTurnsHistoryOff(t *testing.T) {
	t.Parallel()
	for _, enabled := range []bool{true, false} {
		u := newUser(t)
		u.write(ownConfig, fmt.Sprintf(`{"history": {"enabled": %t}}`, enabled))
		u.run("call", newScripted(t, mcp.Modern).http(), "t").exits(0)
		if files, _ := filepath.Glob(filepath.Join(u.home, "history*")); (len(files) > 0) != enabled {
			t.Errorf("with enabled %t there are %q", enabled, files)
		}
	}
}

func TestDocumentedDialectWorks(t *testing.T) {
	t.Parallel()
	blocks := strings.Split(fileText(t, "..", "docs", "config.md"), "```json\n")
	reply, _, _ := strings.Cut(blocks[1], "```")
	dialect, _, _ := strings.Cut(blocks[2], "```")
	u := newUser(t)
	u.write("reply.json", reply)
	u.write("other.json", strings.Replace(reply, "quota_spent", "jammed", 1))
	u.run("explain", "reply.json").exits(0)
	u.write(ownConfig, dialect)
	u.run("explain", "reply.json", "--json").exits(4).
		has("envelope", "outcome", "code", "quota_spent", "ran", "no", "next", "permission", "upstream_request_id", "t-4711")
	u.run("explain", "other.json", "--json", "--envelope", "outcome").exits(4).has("ran", "maybe")
	u.run("explain", "quota_spent").exits(0).shows("larger quota")
	u.run("call", newScripted(t, mcp.Modern).on(mcp.CallTool, replyText(reply)).http(), "t").exits(4)
}
