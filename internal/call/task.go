package call

import (
	"context"

	"mcpdig/internal/client"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/verdict"
)

// Tasks says what is done about a call that becomes a task.
type Tasks struct {
	// Detach ends the call as soon as the task exists.
	Detach bool
	// Watch, if set, sees each state of a task that is waited for.
	Watch func(verdict.Task)
}

// A Handle names a task that an earlier command began. Only the ID is needed.
type Handle struct {
	ID, Tool string
	// Revision and Session are those of the 2025 session that was left open for it.
	Revision, Session string
}

// Task gives the verdict on a task as it stands, and answers no question.
func (s *Session) Task(ctx context.Context, h Handle) Outcome { return s.revisit(ctx, h, false) }

// Wait follows a task to its end, and gives the verdict on its outcome.
func (s *Session) Wait(ctx context.Context, h Handle) Outcome { return s.revisit(ctx, h, true) }

func (s *Session) revisit(ctx context.Context, h Handle, wait bool) Outcome {
	j := s.taskJob(mcp.GetTask, h)
	j.options.Tasks.Known = &verdict.Task{ID: h.ID, Tool: h.Tool}
	if h.Tool != "" {
		j.options.CheckOutput = func(structured rawjson.Value) error {
			return checkOutput(j.tools(ctx, true).find(h.Tool).Tool, structured)
		}
	}
	switch {
	case s.config.DryRun:
		return j.run(ctx)
	case j.connect(ctx):
		j.follow(ctx, h.ID, wait)
	}
	return j.finish(j.outcome())
}

// Cancel asks the server to stop a task.
func (s *Session) Cancel(ctx context.Context, h Handle) Outcome {
	j := s.taskJob(mcp.CancelTask, h)
	outcome := j.run(ctx)
	if j.last != nil && sessionGone(j.last) { // the task may have outlived its session
		outcome = j.run(ctx)
	}
	return j.finish(outcome)
}

func (s *Session) taskJob(method string, h Handle) *job {
	s.client.Distrust() // the two forms differ too much to go by memory
	if h.Session != "" {
		s.client.Rejoin(h.Revision, h.Session)
		s.tasksLeft.Store(true)
	}
	j := s.newJob(client.Request{Method: method, Params: taskParams(h.ID)})
	j.name = h.ID
	return j
}

func taskParams(id string) rawjson.Value { return rawjson.Value("").With("taskId", rawjson.Quote(id)) }

// becameTask reports whether the server answered the tool call with a task.
// From then on, nothing sends the call again.
func (j *job) becameTask() bool { return j.request.Method == mcp.CallTool && j.verdict.Task != nil }

// pursue follows the task that the call became, unless the user wants only its id.
func (j *job) pursue(ctx context.Context) {
	if !j.verdict.Pending() || j.request.Raw != nil {
		return
	}
	if j.config.Tasks.Detach {
		j.tasksLeft.Store(true)
		return
	}
	if j.config.Recorder != nil { // a killed process must not take the id with it
		j.record(j.outcome(), j.last)
	}
	j.follow(ctx, j.judgeLast().Task.ID, true)
}

// wantsTask reports whether the call must ask for a task, as only 2025-11-25 has it do.
func (j *job) wantsTask() bool {
	support := j.tool.Execution.TaskSupport
	return j.mayAskForTask() && (support == mcp.TaskRequired || support == mcp.TaskOptional && j.config.Tasks.Detach)
}

func (j *job) mayAskForTask() bool {
	server, _ := j.client.Greeting()
	return !j.options.Agent && !mcp.IsModern(server.Protocol) && server.Capabilities.Get("tasks.requests.tools.call").Exists()
}

// mendTask is askForTask after a refusal, which outranks the ttlMs of an earlier listing.
func (j *job) mendTask(ctx context.Context) bool {
	if list := j.knownTools(); j.mayAskForTask() && (list.stored || !list.Fetched.After(j.started)) {
		j.ForgetTools()
	}
	return j.askForTask(ctx)
}

// askForTask goes by a current listing: some servers run a tool that takes no
// task before they refuse the request for one.
func (j *job) askForTask(ctx context.Context) bool {
	if j.request.Params.Get("task").Exists() || !j.mayAskForTask() {
		return false
	}
	if j.useTool(j.tools(ctx, true).find(j.name)) != nil || !j.wantsTask() {
		return false
	}
	j.request.Params = j.request.Params.With("task", "{}")
	return true
}
