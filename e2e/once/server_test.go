package once

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"mcpdig/internal/mcp"
)

// A server has one tool, and counts how often it runs. It shares no code with
// the client, and does nothing to spot a call that comes twice.
type server struct {
	shape
	executions atomic.Int32
	// answered tells a tool that asked during its call that the answer is in.
	answered chan struct{}
	// polled and taskAnswered are the state of the task.
	polled, taskAnswered atomic.Bool
	// replies holds the reply to each request id, for streams that are resumed.
	replies sync.Map
	// seen holds the hits that only the server can tell.
	seen sync.Map
}

func newServer(s shape) *server { return &server{shape: s, answered: make(chan struct{}, 1)} }

// A turn is one message, and the ways to answer it.
type turn struct {
	*server
	ctx     context.Context
	message string
	// header is nil over stdio.
	header http.Header
	// send is nil where nothing can come before the reply.
	send func(message string)
}

func (x *turn) get(path string) gjson.Result { return gjson.Get(x.message, path) }
func (x *turn) id() string                   { return x.get("id").Raw }

func (x *turn) speaksModern() bool {
	return x.get("params._meta." + gjson.Escape(mcp.MetaRevision)).Exists()
}

func (x *turn) result(members string) string {
	if x.modern() {
		return x.typed("complete", members)
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{%s}}`, x.id(), members)
}

func (x *turn) typed(kind, members string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{"resultType":%q,%s}}`, x.id(), kind, members)
}

func failure(id string, code int, message string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`, id, code, message)
}

func unsupported(id string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":{"code":-32022,"message":"which revision?","data":{"supported":[%q]}}}`, id, mcp.Modern)
}

// handle returns the reply, or "" if none is due.
func (x *turn) handle() string {
	switch method := x.get("method").Str; {
	case method == "":
		select {
		case x.answered <- struct{}{}:
		default:
		}
		return ""
	case x.id() == "":
		return ""
	case x.modern() && !x.speaksModern():
		return unsupported(x.id())
	case !x.modern() && x.speaksModern() && !x.Lenient:
		return failure(x.id(), -32600, "initialize first")
	case method == "server/discover" && x.modern():
		return x.result(fmt.Sprintf(`"supportedVersions":[%q],"capabilities":{"tools":{}}`, x.Revision))
	case method == "initialize":
		return x.result(fmt.Sprintf(`"protocolVersion":%q,"capabilities":{"tools":{},"tasks":{"requests":{"tools":{"call":{}}}}}`, x.Revision))
	case method == "tools/list":
		return x.listing()
	case method == "tools/call":
		return x.call()
	case method == "tasks/get":
		return x.poll()
	case method == "tasks/update":
		x.taskAnswered.Store(true)
		return x.result(`"_meta":{}`)
	case method == "tasks/result":
		return x.result(paid)
	}
	return failure(x.id(), -32601, "no such method")
}

func (x *turn) listing() string {
	mirror, support := "", "forbidden"
	if x.Mirrored {
		mirror = `,"x-mcp-header":"Account"`
	}
	if x.Tool == taskTool {
		support = "required"
	}
	return x.result(fmt.Sprintf(`"ttlMs":60000,"tools":[{"name":"pay","execution":{"taskSupport":%q},
		"inputSchema":{"type":"object","properties":{"account":{"type":"string"%s}}}}]`, support, mirror))
}

const (
	paid         = `"content":[{"type":"text","text":"paid"}]`
	confirmation = `"content":[],"structuredContent":{"status":"confirmation_required","operationId":"pay","confirmationToken":"go-ahead"}`
)

func question(text string) string {
	return fmt.Sprintf(`"method":"elicitation/create","params":{"message":%q,
		"requestedSchema":{"type":"object","properties":{"sure":{"type":"boolean"}},"required":["sure"]}}`, text)
}

func (x *turn) inputRequired(state string) string {
	return x.typed("input_required", fmt.Sprintf(`"requestState":%q,"inputRequests":{%[1]q:{%s}}`, state, question(state)))
}

func (x *turn) call() string {
	state := x.get("params.requestState").Str
	switch {
	case x.modern() && x.Mirrored && x.header != nil && x.header.Get("Mcp-Param-Account") == "":
		return failure(x.id(), -32020, "Mcp-Param-Account is missing")
	case x.Tool == confirmingTool && !x.get("params.arguments.confirmationToken").Exists():
		return x.result(confirmation)
	case x.Tool == taskTool && !x.modern() && !x.get("params.task").Exists():
		return failure(x.id(), -32601, "the tool must be called as a task")
	case (x.Tool == askingTool || x.Tool == askingTwice) && x.modern() && state == "":
		return x.inputRequired("pay?")
	case state == "receipt?":
		return x.result(paid)
	}
	x.executions.Add(1)
	if x.speaksModern() && !x.modern() {
		x.seen.Store(hitOutdated, true)
	}
	if x.Progress {
		x.reportProgress()
	}
	return x.outcome()
}

func (x *turn) outcome() string {
	switch {
	case x.Tool == askingTwice:
		return x.inputRequired("receipt?")
	case (x.Tool == taskTool || x.Tool == askingTask) && x.modern():
		return x.typed("task", task("working"))
	case x.Tool == taskTool:
		return x.result(`"task":{` + task("working") + "}")
	case x.Tool == askingTool && !x.speaksModern() && x.send != nil:
		x.send(`{"jsonrpc":"2.0","id":"q",` + question("receipt?") + "}")
		select {
		case <-x.answered:
		case <-x.ctx.Done():
		}
	}
	return x.result(paid)
}

// reportProgress reports false if there is no way to.
func (x *turn) reportProgress() bool {
	token := x.get("params._meta.progressToken").Raw
	if x.send == nil || token == "" {
		return false
	}
	x.send(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progress":1,"progressToken":` + token + "}}")
	return true
}

func task(status string) string {
	return fmt.Sprintf(`"taskId":"t1","status":%q,"pollInterval":1,"pollIntervalMs":1`, status)
}

func (x *turn) poll() string {
	switch {
	case !x.polled.Swap(true):
		return x.result(task("working"))
	case x.Tool == askingTask && !x.taskAnswered.Load():
		return x.result(task("input_required") + `,"inputRequests":{"q":{` + question("receipt?") + "}}")
	case x.modern():
		return x.result(task("completed") + `,"result":{` + paid + "}")
	}
	return x.result(task("completed"))
}
