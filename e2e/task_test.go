package e2e

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"mcpdig/internal/mcp"
)

// taskJSON is the task t-1 in either form, with more members if any.
func taskJSON(status string, more ...string) string {
	const times = `"createdAt":"2026-01-01T00:00:00Z","lastUpdatedAt":"2026-01-01T00:00:00Z","pollIntervalMs":1,"pollInterval":1`
	return "{" + strings.Join(append([]string{fmt.Sprintf(`"taskId":"t-1","status":%q`, status), times}, more...), ",") + "}"
}

func replyTask(status string, more ...string) act {
	return replyResult(taskJSON(status, append(more, `"resultType":"complete"`)...))
}

func replyTaskResult(text string) act { return replyTask("completed", `"result":`+textResult(text)) }

// tasking returns a 2026 server whose tool makes a task, with the given acts for its polls.
func tasking(t *testing.T, polls ...act) *scripted {
	return newScripted(t, mcp.Modern).on(mcp.CallTool, replyResult(taskJSON("working", `"resultType":"task"`))).
		on(mcp.GetTask, polls...).on(mcp.UpdateTask, replyResult(`{"resultType":"complete"}`))
}

// taskingLegacy returns a 2025 server whose task is done at the first poll.
func taskingLegacy(t *testing.T, support string) *scripted {
	return newScripted(t, mcp.Legacy).lists(taskTool(support)).on(mcp.Initialize, func(x *turn) {
		x.setHeader(mcp.HeaderSession, fmt.Sprint("s-", len(x.server.got(mcp.Initialize))))
		x.result(`{"protocolVersion":"2025-11-25","capabilities":{"tools":{},"tasks":{"requests":{"tools":{"call":{}}}}}}`)
	}).on(mcp.CallTool, taskIfAsked(replyText("at once"))).
		on(mcp.GetTask, replyResult(taskJSON("completed"))).on(mcp.TaskResult, replyText("later"))
}

func taskTool(support string) string {
	return fmt.Sprintf(`{"name":"t","inputSchema":{"type":"object"},"execution":{"taskSupport":%q}}`, support)
}

func taskIfAsked(otherwise act) act {
	return func(x *turn) {
		if x.get("params.task").Exists() {
			x.result(`{"task":` + taskJSON("working") + `}`)
		} else {
			otherwise(x)
		}
	}
}

func taskAsks(key, message string) act {
	return replyTask("input_required", fmt.Sprintf(`"inputRequests":{%q:{"method":"elicitation/create","params":{"message":%q,`+
		`"requestedSchema":{"type":"object","properties":{}}}}}`, key, message))
}

func TestTaskOfTheDemo(t *testing.T) {
	t.Parallel()
	for _, revision := range []string{mcp.Modern, mcp.Legacy} {
		u := newUser(t)
		url := u.serve("demo", "--listen", "127.0.0.1:0")
		run := func(args ...string) result { return u.run(append(args, "--protocol", revision)...) }
		audit := func(args ...string) result {
			return run(append([]string{"call", url, "audit_mailbox", "delay_ms=1"}, args...)...)
		}
		audit().exits(0).prints(`{"checked":5,"failed":1}` + "\n")
		audit("confirm=true", "--yes", "--json").exits(0).has("ran", "yes", "task.status", "completed", "result.structuredContent.failed", "1")
		audit("confirm=true", "--decline", "--json").exits(3).has("code", "user_declined")
		audit("ending=error", "--json").exits(3).has("code", "conflict")
		audit("ending=crash", "--json").exits(5).has("code", "internal_error", "ran", "maybe", "task.status", "failed")

		id := strings.TrimSpace(audit("confirm=true", "--detach").exits(0).stdout)
		u.run("task", "get", url, id, "--json").exits(7).has("task.status", "input_required", "protocol", revision).shows("task wait " + url + " " + id)
		u.run("task", "wait", url, id, "--yes", "--get", "data.failed").exits(0).prints("1\n")
		u.run("task", "get", url, id, "--json").exits(0).has("ran", "yes", "task.tool", "audit_mailbox")

		id = strings.TrimSpace(run("call", url, "audit_mailbox", "delay_ms=60000", "--detach").stdout)
		run("task", "get", url, id, "--no-history").exits(0).shows("working", "Step 1 of 3")
		run("task", "cancel", url, id).exits(0).prints("")
		run("task", "wait", url, id, "--json").exits(3).has("code", "task_cancelled", "ran", "maybe")
		run("task", "wait", url, "task_0", "--json").exits(5).has("ran", "maybe").shows("does not know the task")
		run("call", url, "stats", "--get", "data.ran.audit_mailbox").prints("7\n")
	}
}

func TestTaskPollsSurviveAnOutage(t *testing.T) {
	t.Parallel()
	polls := slices.Concat(slices.Repeat([]act{replyTask("working")}, 5), []act{
		replyHTTP(429, `{}`, "Retry-After", "0"), replyTask("working"), (*turn).cut, replyHTTP(502, "down"), replyTaskResult("9007199254740993"),
	})
	u, s := newUser(t), tasking(t, polls...)
	u.run("call", s.http(), "t", "--json").exits(0).has("ran", "yes", "ids.task", "t-1").shows(`"data":9007199254740993`)
	s.gotTimes(mcp.CallTool, 1)
	if name := s.gotTimes(mcp.GetTask, len(polls))[0].header.Get(mcp.HeaderName); name != "t-1" {
		t.Errorf("Mcp-Name is %q", name)
	}
	u.run("show", "t-1").exits(0).shows("Round 2").hides("Round 3")
}

func TestTaskThatIsBornEndedIsNotSentAgain(t *testing.T) {
	t.Parallel()
	s := tasking(t).on(mcp.CallTool, replyResult(taskJSON("failed", `"resultType":"task"`, `"error":{"code":-32020,"message":"m"}`)))
	newUser(t).run("call", s.http(), "t", "--json").exits(5).has("ran", "maybe")
	s.gotTimes(mcp.CallTool, 1)
}

func TestTaskEndings(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		poll      act
		exit      int
		code, ran string
	}{
		"envelope":           {replyTaskResult(`{"ok":false,"error":"rate_limited"}`), 4, "rate_limited", "yes"},
		"refusal at the end": {replyTaskResult(`{"status":"declined","operationId":"o"}`), 4, "declined", "no"},
		"token":              {replyTaskResult(`{"status":"confirmation_required","operationId":"o","confirmationToken":"c"}`), 7, "confirmation_required", "no"},
		"failed":             {replyTask("failed", `"error":{"code":-32020,"message":"m"}`), 5, "header_mismatch", "maybe"},
		"failed, no error":   {replyTask("failed"), 3, "task_failed", "maybe"},
		"cancelled":          {replyTask("cancelled"), 3, "task_cancelled", "maybe"},
		"no result":          {replyTask("completed"), 5, "invalid_reply", "maybe"},
		"unknown status":     {replyTask("paused"), 5, "invalid_reply", "maybe"},
		"another task":       {replyResult(`{"taskId":"t-2","status":"completed","result":{"content":[]}}`), 5, "invalid_reply", "maybe"},
		"expired":            {replyError(200, `{"code":-32602,"message":"gone"}`), 5, "invalid_params", "maybe"},
		"forbidden":          {replyHTTP(403, ""), 6, "http_403", "maybe"},
		"long outage":        {replyHTTP(429, `{"error":{"code":"rate_limited","message":"m"}}`, "Retry-After", "600"), 6, "rate_limited", "maybe"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := tasking(t, c.poll)
			newUser(t).run("call", s.http(), "t", "--json", "--yes", "--retry", "2").exits(c.exit).has("code", c.code, "ran", c.ran, "task.id", "t-1")
			s.gotTimes(mcp.CallTool, 1)
			s.gotTimes(mcp.GetTask, 1)
		})
	}
}

func TestTaskQuestions(t *testing.T) {
	t.Parallel()
	u, first := newUser(t), taskAsks("a", "Go on?")
	s := tasking(t, first, first, first, taskAsks("b", "Really?"), replyTaskResult("done"))
	u.run("call", s.http(), "t", "--yes").exits(0).prints("done\n")
	for i, update := range s.gotTimes(mcp.UpdateTask, 2) {
		if keys := update.get("params.inputResponses.@keys").Raw; keys != []string{`["a"]`, `["b"]`}[i] {
			t.Errorf("update %d answers %s", i, keys)
		}
	}

	s = tasking(t, first, taskAsks("b", "Go on?"))
	url := s.http()
	u.run("call", url, "t", "--yes").exits(7).shows("never answer twice", "mcpdig task wait "+url+" t-1")
	s.gotTimes(mcp.UpdateTask, 1)

	s = tasking(t, first)
	url = s.http()
	u.run("call", url, "t", "-H", "X-Team: a", "--json").exits(7).has("ran", "maybe").shows("`mcpdig task wait " + url + " t-1 --header 'X-Team: a' --yes`")
	s.gotTimes(mcp.UpdateTask, 0)
}

func TestTaskOutlivesItsWait(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		u, s := newUser(t), tasking(t, replyTask("working"))
		url := s.http()
		p := u.start("call", url, "t", "--json")
		s.await(mcp.GetTask)
		must(t, p.Process.Signal(signal))
		if r := p.wait(); signal == os.Interrupt {
			r.exits(6).has("code", "interrupted", "ran", "maybe").shows("task wait "+url+" t-1", "task cancel "+url+" t-1")
		}
		s.gotTimes(mcp.CancelTask, 0)
		u.run("show", "t-1").exits(0).shows("tools/call")
		u.run("task", "wait", url, "t-1", "--max-time", "300ms", "--json").exits(6).has("code", "timeout").shows("did not end within 300ms")
	}
	u := newUser(t)
	u.run("call", "demo", "audit_mailbox", "delay_ms=60000", "--max-time", "2s").exits(6).shows("ends with this command").hides("task wait")
	u.run("call", "demo", "audit_mailbox", "--detach").exits(2).shows("mcpdig shell demo")
}

func TestTaskIDThatLooksLikeAFlag(t *testing.T) {
	t.Parallel()
	u, s := newUser(t), tasking(t, replyResult(`{"taskId":"-x","status":"completed","result":`+textResult("done")+`}`)).
		on(mcp.CallTool, replyResult(`{"resultType":"task","taskId":"-x","status":"working"}`))
	url := s.http()
	u.run("call", url, "t", "--detach").prints("-x\n").shows("task wait " + url + " ' -x'")
	u.run("task", "wait", url, " -x").prints("done\n")
}

func TestTaskCapability(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("info", "demo").exits(0).shows(mcp.TasksExtension)
	u.run("call", "demo", "audit_mailbox", "--capabilities", "elicitation").exits(5).shows("--capabilities tasks")
	u.run("call", "demo", "audit_mailbox", "--agent", "--json").exits(5).has("code", "missing_client_capability", "ran", "no")
	s := tasking(t)
	u.run("call", s.http(), "t", "--agent", "--json").exits(5).has("code", "invalid_reply", "ran", "maybe")
	s.gotTimes(mcp.GetTask, 0)
}

func TestTaskIsAskedForOnlyWhereTheListingSaysSo(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("call", taskingLegacy(t, "required").http(), "t").prints("later\n")
	u.run("call", taskingLegacy(t, "optional").http(), "t").prints("at once\n")
	u.run("call", taskingLegacy(t, "optional").http(), "t", "--detach").prints("t-1\n")
	u.run("call", taskingLegacy(t, "forbidden").http(), "t", "--detach").prints("at once\n").shows("not_detached")

	for _, refusal := range []act{
		replyError(200, `{"code":-32601,"message":"task required"}`),
		replyResult(`{"isError":true,"content":[{"type":"text","text":"MCP error -32601: Tool t requires task augmentation (taskSupport: 'required')"}]}`),
	} {
		s := taskingLegacy(t, "forbidden")
		url := s.http()
		u.run("call", url, "t").prints("at once\n")
		s.lists(taskTool("required")).on(mcp.CallTool, taskIfAsked(refusal))
		u.run("call", url, "t").prints("later\n")
		s.lists(taskTool("forbidden")).on(mcp.CallTool, taskIfAsked(replyText("at once")))
		u.run("call", url, "t").prints("at once\n")
		s.gotTimes(mcp.CallTool, 4)
	}
}

func TestTaskKeepsItsSession(t *testing.T) {
	t.Parallel()
	u, s := newUser(t), taskingLegacy(t, "required")
	url := s.http()
	u.run("call", url, "t", "--detach").prints("t-1\n")
	u.run("task", "wait", url, "t-1").prints("later\n")
	s.gotTimes(mcp.Initialize, 1)
	s.gotTimes(http.MethodDelete, 0)

	s.on(mcp.GetTask, replyHTTP(404, ""), replyResult(taskJSON("failed", `"statusMessage":"out of disk"`)))
	u.run("task", "get", url, "t-1", "--json").exits(3).has("code", "task_failed", "message", "out of disk")
	s.gotTimes(mcp.Initialize, 2)

	other := taskingLegacy(t, "required")
	u.run("task", "wait", other.http(), "t-1").prints("later\n")
	other.gotTimes(mcp.Initialize, 1)
}

func TestTaskExplained(t *testing.T) {
	t.Parallel()
	for result, want := range map[string][]string{
		taskJSON("working", `"resultType":"task"`):                                    {"class", "ok", "ran", "maybe", "task.id", "t-1"},
		`{"task":` + taskJSON("working") + `}`:                                        {"class", "ok", "ran", "maybe", "task.id", "t-1"},
		taskJSON("completed", `"resultType":"complete"`, `"result":`+textResult("7")): {"class", "ok", "ran", "yes", "data", "7"},
		taskJSON("failed", `"statusMessage":"why"`):                                   {"code", "task_failed", "message", "why"},
		textResult(taskJSON("failed")):                                                {"class", "ok", "ran", "yes", "task", ""},
	} {
		u := newUser(t)
		u.stdin = `{"jsonrpc":"2.0","id":1,"result":` + result + `}`
		u.run("explain", "-", "--json").has(want...)
	}
}
