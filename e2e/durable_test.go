package e2e

import (
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpdig/internal/mcp"
)

const shellHistory = "mcpdig-home/shell-history.json"

// files returns the content of each file in the user's folder, by its name there.
func (u *user) files() map[string]string {
	found := map[string]string{}
	must(u.t, fs.WalkDir(os.DirFS(u.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			found[name] = fileText(u.t, u.dir, filepath.FromSlash(name))
		}
		return err
	}))
	return found
}

func (u *user) protected() (*issuer, string) {
	s, i := newScripted(u.t, mcp.Modern), &issuer{}
	i.url = strings.TrimSuffix(s.listen(i), "/mcp")
	return i, s.listen(i.protect(s))
}

func (u *user) signsIn() (*issuer, string) {
	i, server := u.protected()
	u.run("login", server, "--grant", "device").exits(0)
	return i, server
}

func (u *user) makesHistoryNewer() {
	u.run("call", "demo", "echo", "message=hi").exits(0)
	db, err := sql.Open("sqlite", u.historyFile())
	must(u.t, err)
	_, err = db.Exec("PRAGMA user_version = 2")
	must(u.t, errors.Join(err, db.Close()))
}

func TestANewerFormatIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	const (
		suite = "server: demo\ntests:\n  - {call: list_emails, snapshot: true}\n"
		// A command that starts with this goes on without the file, and warns.
		warns = "~"
	)
	configCommands := []string{"servers", "servers add b demo", "servers remove a", "tools a", "call demo echo message=hi", "history", "import calls.jsonl"}
	for name, format := range map[string]struct {
		file, content string
		commands      []string
	}{
		"history": {"mcpdig-home/history.db", "", []string{"history", "history clear", "show last", "replay last", "export last",
			"import calls.jsonl", warns + "call demo echo message=hi", warns + "test s.yaml --update"}},
		"config":                  {ownConfig, `{"version": 2, "servers": {"a": {"command": "a"}}}`, configCommands},
		"config like an editor's": {ownConfig, `{"version": 2, "mcpServers": {"a": {"command": "a"}}}`, configCommands},
		"named config":            {"c.json", `{"version": 2}`, []string{"tools demo --config c.json", "servers add b demo --config c.json"}},
		"credentials": {"mcpdig-home/credentials.json", `{"version":2,"credentials":{}}`,
			[]string{"login URL --grant device", "logout URL", "auth status URL", "auth token URL", "call URL t"}},
		"shell history":   {shellHistory, `{"format":2,"entries":{}}`, []string{"history clear"}},
		"bundle":          {"b.json", `{"format":"mcpdig-bundle","version":2,"records":{}}`, []string{"import b.json", "serve b.json"}},
		"suite":           {"s.yaml", "version: 2\nsteps: {}\n", []string{"test s.yaml", "test s.yaml --update"}},
		"shape snapshots": {"s.snap.json", `{"format":"mcpdig-shapes","version":2,"steps":[]}`, []string{"test s.yaml", "test s.yaml --update"}},
		"contract":        {"c.json", `{"mcpdig_snapshot":2}`, []string{"diff c.json demo", "diff demo c.json", "snapshot demo -o c.json"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			_, server := u.protected()
			u.write("s.yaml", suite)
			u.write("calls.jsonl", savedLines)
			if format.content == "" {
				u.makesHistoryNewer()
			} else {
				u.write(format.file, format.content)
			}
			before := fileText(t, u.dir, format.file)
			for _, command := range format.commands {
				command, goesOn := strings.CutPrefix(command, warns)
				r := u.run(strings.Fields(strings.Replace(command, "URL", server, 1))...).shows("upgrade mcpdig")
				if (r.exit == 0) != goesOn || fileText(t, u.dir, format.file) != before {
					r.failf("the command did not refuse the file, or changed it")
				}
			}
		})
	}
}

func TestAShellLeavesANewerHistoryUntouched(t *testing.T) {
	t.Parallel()
	const newer = `{"format":2,"entries":{}}`
	u := newUser(t)
	u.write(shellHistory, newer)
	u.onTerminal("shell", "demo").answer(demoPrompt, "info").answer("\n"+demoPrompt, "exit").wait().exits(0).shows("upgrade mcpdig")
	if got := fileText(t, u.dir, shellHistory); got != newer {
		t.Errorf("the file became %s", got)
	}
}

// A consent is named after the folder that it is for, so its format is spelled out here.
func TestConsentOfVersionOneHoldsAndAnotherDoesNot(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	entry := fmt.Sprintf(`{"url":%q,"headers":{"X-Path":"${HOME}"}}`, newScripted(t, mcp.Modern).http())
	u.write(".mcp.json", serversFile(`"x": %s`, entry))
	file, err := filepath.EvalSymlinks(filepath.Join(u.dir, ".mcp.json"))
	must(t, err)
	consent := fmt.Sprintf("mcpdig-home/consent/%x", sha256.Sum256(fmt.Appendf(nil, `[%q,"x",%s]`, file, entry)))
	u.write(consent, `"x" in `+file+"\n")
	u.run("tools", "x").exits(0)

	const newer = `{"version":2,"allowed":false}`
	u.write(consent, newer)
	u.run("tools", "x").exits(2)
	u.onTerminal("tools", "x").answer("[y/N] ", "y").wait().exits(0).shows("upgrade mcpdig")
	if got := fileText(t, u.dir, consent); got != newer {
		t.Errorf("the file became %s", got)
	}
}

func TestCredentialsOfVersionOneAreRenewedAndRevoked(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	i, server := u.protected()
	kept := fileText(t, "testdata", "credentials", "version-1.json")
	u.write("mcpdig-home/credentials.json", strings.NewReplacer("SERVER", server, "ISSUER", i.url).Replace(kept))
	u.run("auth", "status", server, "--json").shows("not granted: mail:send").
		has("client_id", "registered", "grant", "device", "scopes", `["mail:read"]`, "expires", "2020-01-04T10:30:00Z")
	u.run("tools", server).exits(0)
	u.run("logout", server).exits(0)
	i.saw(t, "refresh_token", "/revoke", "/revoke")
}

func TestSuiteOfVersionOnePasses(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("s.snap.json", fileText(t, "testdata", "suite", "version-1.snap.json"))
	u.suite(fileText(t, "testdata", "suite", "version-1.yaml"), "--json").exits(0).
		has("suites.#", "2", caseStatuses, `["passed","passed","passed","passed","passed","passed","passed","skipped","passed"]`)
}
