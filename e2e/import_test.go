package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpdig/internal/mcp"
)

func importSample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", "import", name))
	must(t, err)
	return string(text)
}

func TestImportAHARThatChromiumSaved(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("ticket.har", importSample(t, "chromium.har"))
	first := u.run("import", "ticket.har", "--json").exits(0).has("added", "4", "skipped", "2", "files.0.format", "har",
		"calls.#.name", `["renew_domain","delete_email","export_mailbox"]`, "calls.0.code", "api_error", "calls.1.code", "user_declined", "calls.3.class", "ok")
	u.run("export", first.get("calls.1.request_id").Str, first.get("calls.3.id").Str).exits(0).
		has("records.0.exchanges.#", "2", "records.1.exchanges.0.at_work", "true", "records.1.verdict.protocol", mcp.Legacy).
		hides("demo-token-0123456789", "cookie-value-0123456789")
	u.run("import", "ticket.har").exits(0).shows("0 calls added, 4 in the history already", "skipped 1: not an MCP request")
}

func TestImportALogThatGrows(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.stdin = importSample(t, "desktop.log")
	short := u.stdin
	u.run("import", "-", "--json").exits(0).has("added", "4", "skipped", "4", "calls.#.server", `["mail","mail","files","mail"]`,
		"calls.#.code", `["conflict","no_answer","no_answer"]`, "calls.1.request_id", "", "calls.3.ran", "maybe")
	u.run("export", "up-9").has("records.0.verdict.elapsed_ms", "250", "records.0.verdict.protocol", "2025-06-18")

	u.stdin += `2026-04-08T07:56:01.000Z [mail] [info] Message from server: {"jsonrpc":"2.0","id":3,"result":{"content":[]}}
2026-04-08T07:57:00.000Z [mail] [info] Message from client: {"method":"ping","jsonrpc":"2.0","id":4}`
	done := u.run("import", "-", "--json").has("added", "1", "completed", "1", "known", "3").get("calls.3.id").Str
	u.stdin = short
	u.run("import", "-", "--json").has("added", "0", "completed", "0")
	u.run("export", done).has("records.0.verdict.class", "ok")
}

func TestImportABundle(t *testing.T) {
	t.Parallel()
	u, v1 := newUser(t), importSample(t, "bundle-v1.json")
	u.write("v1.json", strings.Replace(v1, `"address": "demo"`, `"address": "stdio:other", "token_env": "HOME", "header": {"X-A": ["b"]}`, 1))
	u.run("import", "v1.json", "--json").exits(0).has("added", "1", "calls.0.code", "api_error")
	u.run("export", "last").has("version", "1", "records.0.origin", "import", "records.0.source", "v1.json").hides("stdio:other", "token_env", "X-A")

	u.write("v2.json", strings.Replace(v1, `"version": 1`, `"version": 2`, 1))
	u.run("import", "v2.json").exits(2).shows("format version 2", "upgrade")
}

func TestImportNamesWhatIsWrongAndKeepsNothing(t *testing.T) {
	t.Parallel()
	u, har := newUser(t), importSample(t, "chromium.har")
	u.write("good.har", har)
	for text, cause := range map[string]string{
		"":                                       "empty",
		"Dear support,":                          "no MCP call",
		har[:len(har)/2]:                         "cut short",
		importSample(t, "bundle-v1.json")[:1000]: "damaged",
	} {
		u.write("bad", text)
		u.run("import", "good.har", "bad").exits(2).shows("bad: ", cause)
	}
	u.run("export", "last").exits(2).shows("the history is empty")
}
