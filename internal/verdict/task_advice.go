package verdict

import (
	"strings"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/shellword"
)

// TaskOptions hold what Judge cannot learn of a task from the exchanges.
type TaskOptions struct {
	// Known is the task that the exchanges are about, if an earlier command began it.
	Known *Task
	// Fleeting is set when the server, and its tasks with it, ends with the command.
	Fleeting bool
	// Command, if set, spells the command that gets, waits for or cancels a task.
	Command func(verb, id string) string
}

func (j *judge) taskCommand(verb string) string {
	id := clip(j.v.Task.ID, maxCommand)
	if j.Tasks.Command != nil {
		return j.Tasks.Command(verb, id)
	}
	return j.aboutServer("mcpdig task "+verb+" SERVER ") + shellword.Quote(id)
}

// settleTask is settle for a call that became a task. The advice is to go back
// to the task, since sending the call again would begin a second one.
func (j *judge) settleTask() {
	v := &j.v
	j.noteID(TaskID, v.Task.ID)
	method, broke := j.last.Request.Method, v.Class == TransportError || v.Class == ProtocolError
	if broke && method != mcp.CancelTask {
		v.Ran, v.Because = Maybe, "the call had become a task"
	}
	if method == mcp.TaskResult && (v.Result != "" || v.Error != "") && !mcp.TaskEnded(v.Task.Status) {
		v.Task.Status, v.Task.Message = "", "" // the last poll is out of date
	}
	switch {
	case method == mcp.CancelTask && v.Class == OK && !mcp.TaskEnded(v.Task.Status):
		v.Hint = "The server may still finish the task; `" + j.taskCommand("get") + "` shows what became of it."
	case method == mcp.CancelTask && v.Code == invalidParams:
		v.Hint = "The task has ended, or the server does not know it; `" + j.taskCommand("get") + "` shows which."
	case method == mcp.CancelTask:
		v.Next, v.Hint = advise(v.Ran, v.Next, v.Hint)
	case v.Class == InputRequired:
		v.Hint = j.taskQuestionHint()
	case j.taskUnknown():
		v.Next, v.Hint = advise(v.Ran, v.Next, "The server does not know the task: the id is wrong, or the task has expired or belongs to another session or user.")
	case v.pending, v.Class == TransportError, broke && !j.taskOver():
		if j.last.Failure != nil && j.last.Failure.Code == exchange.Timeout {
			v.Hint = "--timeout allows a longer outage, and --max-time a longer wait."
		} else if v.Next == Wait {
			v.Hint = ""
		}
		v.Next, v.Hint = Check, strings.TrimSpace(v.Hint+" "+j.resumeHint())
	default:
		v.Next, v.Hint = advise(v.Ran, v.Next, v.Hint)
	}
}

// taskOver reports whether there is nothing left to wait for.
func (j *judge) taskOver() bool {
	return mcp.TaskEnded(j.v.Task.Status) || j.v.Task.ID == "" || j.last.Request.Method == mcp.TaskResult && j.v.RPCCode != nil
}

func (j *judge) taskUnknown() bool {
	return j.v.Code == invalidParams && j.last.Request.Method == mcp.GetTask && !j.taskOver()
}

func (j *judge) resumeHint() string {
	switch {
	case j.Tasks.Fleeting:
		return "The server ends with this command, and its task with it: look at the state before you send the call again. `" +
			j.aboutServer("mcpdig shell SERVER") + "` keeps a server running."
	case mcp.TaskEnded(j.v.Task.Status):
		return "`" + j.taskCommand("wait") + "` fetches the task's outcome."
	}
	return "Do not send the call again: `" + j.taskCommand("wait") + "` follows the task, and `" + j.taskCommand("cancel") + "` stops it."
}

func (j *judge) taskQuestionHint() string {
	v := &j.v
	switch {
	case len(j.last.Unanswered) > 0 && j.Tasks.Known != nil:
		return "The question was cancelled, and cannot be answered now; `" + j.taskCommand("get") + "` shows what became of the task."
	case len(j.last.Unanswered) > 0:
		return "The task went on with its question cancelled, so look at the state before you begin another. " + v.Hint
	case !v.pending:
		return "The task has ended in a request for confirmation. To give it, make the call again with the token in data as the argument " +
			v.Questions[0].TokenArgument + "."
	case !j.Tasks.Fleeting && strings.Contains(v.Hint, j.Command):
		return v.Hint
	}
	return strings.TrimSpace(v.Hint + " " + j.resumeHint())
}
