package mcp

import (
	"github.com/tidwall/gjson"
)

// TasksExtension is what became of the tasks of 2025-11-25 in later revisions.
const TasksExtension = "io.modelcontextprotocol/tasks"

// The methods of tasks. UpdateTask is the extension's alone, and TaskResult that of 2025-11-25.
const (
	GetTask    = "tasks/get"
	UpdateTask = "tasks/update"
	TaskResult = "tasks/result"
	CancelTask = "tasks/cancel"
)

// MetaRelatedTask ties a message of 2025-11-25 to its task.
const MetaRelatedTask = "io.modelcontextprotocol/related-task"

// The statuses of a task.
const (
	TaskWorking       = "working"
	TaskInputRequired = "input_required"
	TaskCompleted     = "completed"
	TaskFailed        = "failed"
	TaskCancelled     = "cancelled"
)

// The values of Execution.TaskSupport that allow a task.
const (
	TaskRequired = "required"
	TaskOptional = "optional"
)

// Execution says whether a tool of 2025-11-25 is called as a task.
type Execution struct {
	TaskSupport string `json:"taskSupport,omitempty"`
}

// AboutTask reports whether a method's params name a task.
func AboutTask(method string) bool {
	return method == GetTask || method == UpdateTask || method == TaskResult || method == CancelTask
}

// TaskEnded reports whether a status is final.
func TaskEnded(status string) bool {
	return status == TaskCompleted || status == TaskFailed || status == TaskCancelled
}

// IsTask reports whether a value has all that either form demands of a task.
func IsTask(value gjson.Result) bool {
	return value.Get("taskId").Type == gjson.String && value.Get("status").Type == gjson.String &&
		value.Get("createdAt").Exists() && value.Get("lastUpdatedAt").Exists()
}
