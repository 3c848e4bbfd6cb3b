package verdict

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
)

// TaskID is the key in Verdict.IDs of the task's id.
const TaskID = "task"

// A Task is work that goes on after the call that began it, as it was last seen.
type Task struct {
	ID        string `json:"id,omitempty"`
	Tool      string `json:"tool,omitempty"`
	Status    string `json:"status,omitempty"`
	Message   string `json:"message,omitempty"`
	CreatedAt string `json:"created_at,omitempty"`
	UpdatedAt string `json:"updated_at,omitempty"`
	TTLMS     int64  `json:"ttl_ms,omitempty"`
	PollMS    int64  `json:"poll_interval_ms,omitempty"`
}

// Pending reports whether the reply told of a task, but not of its outcome.
func (v Verdict) Pending() bool { return v.pending }

// MayNeedTask reports whether the reply is one with which a 2025 server refuses a call that asks for no task.
func (v Verdict) MayNeedTask() bool {
	return v.needsTask || v.RPCCode != nil && (*v.RPCCode == mcp.MethodNotFound || *v.RPCCode == mcp.InvalidRequest)
}

var (
	taskCancelled = Meaning{Code: "task_cancelled", Class: ToolError, Ran: Maybe, Next: Check,
		Meaning: "the task was cancelled, perhaps with part of its work done"}
	taskFailed = Meaning{Code: "task_failed", Class: ToolError, Ran: Maybe, Next: Check,
		Meaning: "the task failed, perhaps with part of its work done"}
)

// taskIn finds the task in a result, in either form. created is set if it
// stands in place of a call's result. A pasted reply has no method.
func taskIn(method string, result object) (task object, created bool) {
	kind, nested := result.get("resultType"), result.get("task")
	switch {
	case method == mcp.GetTask, method == mcp.CancelTask:
		return result, false
	case method != mcp.CallTool && method != "":
	case kind.Str == "task":
		return result, true
	case !present(kind) && nested.IsObject() && nested.Get("taskId").Str != "" && len(elements(result.get("content"))) == 0:
		return readObject(nested.Raw), true
	case method == "" && result.get("taskId").Exists() && mcp.IsTask(gjson.Parse(result.raw)):
		return result, false
	}
	return object{}, false
}

// noteTask brings the verdict's task up to date with what e says of it.
func (j *judge) noteTask(e exchange.Exchange, state object) {
	var t Task
	if j.v.Task != nil {
		t = *j.v.Task
	}
	if e.Request.Method == mcp.CallTool {
		t.Tool = e.Request.Name
	} else {
		t.ID = cmp.Or(t.ID, e.Request.Name)
	}
	t.ID = cmp.Or(t.ID, state.get("taskId").Str)
	if status := state.get("status").Str; status != "" {
		t.Status, t.Message = excerpt(status), clip(state.get("statusMessage").Str, maxMessage)
		t.CreatedAt, t.UpdatedAt = excerpt(state.get("createdAt").Str), excerpt(state.get("lastUpdatedAt").Str)
		t.TTLMS = cmp.Or(state.get("ttlMs").Int(), state.get("ttl").Int())
		t.PollMS = cmp.Or(state.get("pollIntervalMs").Int(), state.get("pollInterval").Int(), t.PollMS)
	}
	j.v.Task = &t
}

// recallTask finds what was known of a task before the last reply.
func (j *judge) recallTask() {
	if j.Tasks.Known != nil {
		j.v.Task = new(*j.Tasks.Known)
	}
	for _, e := range j.earlier {
		if e.Setup || mcp.ListField[e.Request.Method] != "" {
			continue
		}
		result := readObject(bodyJSON(e).Get("result").Raw)
		if state, _ := taskIn(e.Request.Method, result); state.exists() {
			j.noteTask(e, state)
		}
		if e.Request.Method == mcp.UpdateTask && result.exists() {
			for _, m := range readObject(gjson.Get(e.Request.Body, "params.inputResponses").Raw).members {
				j.answered = append(j.answered, m.key)
			}
		}
	}
	if mcp.AboutTask(j.last.Request.Method) {
		j.noteTask(j.last, object{})
	}
}

// taskState judges a result that describes a task.
func (j *judge) taskState(state object, created bool) {
	id, asked := state.get("taskId").Str, j.last.Request.Name
	if j.last.Request.Method == mcp.GetTask && id != "" && asked != "" && id != asked {
		j.invalid("the result is about the task " + excerpt(id) + ", but the request was about " + excerpt(asked))
		return
	}
	j.noteTask(j.last, state)
	j.v.Data, j.v.Payload = j.v.Result, string(j.v.Result)
	// The extension puts the outcome in the task; 2025-11-25 keeps it for tasks/result.
	whole := !created && (j.v.typed || mcp.IsModern(j.last.Protocol))
	switch status := state.get("status").Str; {
	case j.last.Request.Method == mcp.CancelTask:
		j.succeed("the server took the request to cancel")
	case j.v.Task.ID == "":
		j.invalid("the result is a task with no taskId")
	case created && j.Agent:
		j.invalid("the result is a task, which an agent has not declared and does not follow")
	case status == mcp.TaskCancelled:
		j.taskEnded(taskCancelled)
	case status == mcp.TaskFailed:
		j.taskFailure(state, whole)
	case status == mcp.TaskCompleted:
		j.taskCompletion(state.child("result"), whole)
	case status == mcp.TaskInputRequired && !created:
		j.taskQuestions(state, whole)
	case status == mcp.TaskWorking, created:
		j.underWay()
	default:
		j.invalid("the task has the unknown status " + cmp.Or(excerpt(state.get("status").Raw), "(none)"))
	}
}

func (j *judge) underWay() {
	j.conclude(Meaning{Class: OK, Ran: Maybe, Next: Check, Meaning: "the task is under way"})
	j.v.pending = true
}

func (j *judge) taskEnded(m Meaning) {
	j.conclude(m)
	j.v.Message = cmp.Or(j.v.Task.Message, "the server gives no reason")
}

func (j *judge) taskFailure(state object, whole bool) {
	if f, ok := faultOf(state.get("error")); ok {
		j.v.Result, j.v.Data, j.v.Payload = "", "", ""
		j.noteFault(f)
		j.conclude(j.faultMeaning(f))
		j.v.Hint = hintReport
		return
	}
	if result := state.child("result"); result.exists() {
		j.taskOutcome(result)
		return
	}
	j.taskEnded(taskFailed)
	j.v.pending = !whole
}

func (j *judge) taskCompletion(result object, whole bool) {
	switch {
	case result.exists():
		j.taskOutcome(result)
	case whole:
		j.invalid("the task is completed, but has no result")
	default:
		j.underWay()
		j.v.Because = "the task has ended, and its result is still to be fetched"
	}
}

// taskOutcome judges the result that a task ended in, as if the call had returned it.
func (j *judge) taskOutcome(result object) {
	j.v.Result = rawjson.Value(result.raw)
	if kind := result.get("resultType"); present(kind) && kind.Str != "complete" {
		j.invalid("the task ended in a result of the type " + excerpt(kind.Raw))
		return
	}
	j.toolResult(result)
	switch t := j.v.Task; {
	case t.Status == mcp.TaskFailed && j.v.Class == OK:
		j.taskEnded(taskFailed)
	case t.Status == mcp.TaskCancelled && j.v.Class == OK:
		j.taskEnded(taskCancelled)
	case mcp.TaskEnded(t.Status):
	case j.tool.flagged: // tasks/result answers only at the end
		t.Status, t.Message = mcp.TaskFailed, ""
	default:
		t.Status, t.Message = mcp.TaskCompleted, ""
	}
}

// taskQuestions leaves out what was answered: a server may go on listing that for a while.
func (j *judge) taskQuestions(state object, whole bool) {
	questions := slices.DeleteFunc(questionsIn(state), func(q Question) bool { return slices.Contains(j.answered, q.Key) })
	if j.underWay(); whole && len(questions) == 0 {
		return
	}
	if !j.Tasks.Fleeting {
		j.Command = j.taskCommand("wait")
	}
	j.await("", questions)
	j.v.Ran, j.v.Because = Maybe, "the task had begun when it asked"
	if len(questions) == 0 {
		j.v.Message, j.v.Hint = cmp.Or(j.v.Task.Message, "the task has a question, which it asks of a client that waits for it"), ""
	}
}
