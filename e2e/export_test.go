package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"mcpdig/internal/mcp"
)

func TestExportRemovesPersonalData(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern).
		lists(`{"name":"t","inputSchema":{"type":"object","properties":{"to":{"type":"string","x-mcp-header":"To"}}}}`).
		on(mcp.CallTool, replyResult(`{"isError":true,"content":[{"type":"text","text":`+
			`"{\"error\":{\"code\":\"conflict\",\"message\":\"zoë@example.org has account 90817\",\"details\":{\"items\":[{\"account\":90817}]}}}"}]}`))
	u := newUser(t)
	id := u.run("call", s.http(), "t", "to=zoë@example.org", "note=kept-words", "--json").exits(3).get("request_id").Str
	personal := []string{"zoë", "em/Dq0BleGFtcGxlLm9yZw", "90817"}
	u.run("export", id).shows(personal...)
	for _, format := range []string{"bundle", "markdown", "curl"} {
		u.run("export", id, "--format", format, "--redact", "arguments.to", "--redact", "items.#.account").
			exits(0).hides(personal...).shows("kept-words", "conflict", id)
		u.run("export", id, "--format", format, "--no-payload").exits(0).hides(personal...).hides("kept-words").shows("conflict", id)
	}
	u.run("export", id, "--redact", "arguments.to", "--redact", "acount").exits(2).prints("").shows("acount matches nothing")

	support := newUser(t)
	support.stdin = u.run("export", id, "--no-payload").stdout
	support.run("import", "-", "--json").has("added", "1", "calls.0.code", "conflict", "calls.0.request_id", id)
	support.stdin = u.run("export", id).stdout
	support.run("import", "-", "--json").has("added", "0", "completed", "1")
}

func TestExportedMarkdownKeepsTextInItsFence(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern).on(mcp.CallTool, replyError(200, "{\"code\":-32000,\"message\":\"a\\n```\\n<b>[x](y)\"}"))
	u := newUser(t)
	u.run("call", s.http(), "`t`").exits(5)
	u.run("export", "last", "--format", "markdown").shows("## `` `t` ``", "````text\na\n```\n<b>[x](y)\n````\n", "To reproduce")
}

func TestExportedScriptSendsTheCallAgain(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not installed")
	}
	shell := func(u *user, env ...string) (string, error) {
		sh := exec.CommandContext(t.Context(), "sh", "-c", u.run("export", "last", "--format", "curl").exits(0).stdout)
		sh.Dir, sh.Env = u.dir, slices.Concat(u.env, env)
		output, err := sh.CombinedOutput()
		return string(output), err
	}
	for _, revision := range []string{mcp.Modern, mcp.Legacy} {
		u := newUser(t)
		for _, server := range []string{u.serve("demo", "--listen", "127.0.0.1:0"), "stdio:mcpdig demo --stdio"} {
			u.run("call", server, "echo", "message=it's $HOME", "--protocol", revision).exits(0)
			if output, err := shell(u); err != nil || !strings.Contains(output, `"text":"it's $HOME"`) {
				t.Errorf("%s in %s: %v\n%s", server, revision, err, output)
			}
		}
	}

	s, u := newScripted(t, mcp.Modern), newUser(t)
	u.run("call", s.http(), "t\necho oops", "password=hunter2", "-H", "Authorization: Bearer old-token").exits(0)
	if output, err := shell(u); err == nil || strings.Contains(output, "oops") {
		t.Errorf("with nothing filled in: %v\n%s", err, output)
	}
	_, err := shell(u, "HIDDEN_AUTHORIZATION=new-token", "HIDDEN_PASSWORD=hunter3")
	must(t, err)
	if again := s.gotTimes(mcp.CallTool, 2)[1]; again.get("params.arguments.password").Str != "hunter3" {
		t.Errorf("the script sent %s", again.body)
	}
}
