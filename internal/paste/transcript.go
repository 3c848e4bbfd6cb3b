package paste

import (
	"cmp"

	"github.com/tidwall/gjson"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
)

// A transcript pairs the messages of both sides, which a paste does not label.
type transcript struct {
	done     []exchange.Exchange
	requests map[string]exchange.Request // the client's, by id
	protocol string

	// open gathers what the server sent since its last reply, and question is
	// its own request that still waits.
	open     exchange.Exchange
	question rawjson.Value
}

func (t *transcript) add(message rawjson.Value) {
	id := message.Get("id").Raw
	switch method := message.Get("method").Str; method {
	case "":
		if message.Get("jsonrpc").Exists() && !t.answersQuestion(id, message) {
			t.reply(id, message)
		}
	case mcp.Elicit, mcp.Sample, mcp.ListRoots:
		t.question = message
		fallthrough
	case mcp.Progress:
		t.open.AtWork = true
		fallthrough
	case mcp.Log:
		t.open.Events = append(t.open.Events, string(message))
	default:
		if id != "" {
			t.request(id, method, message)
		}
	}
}

func (t *transcript) request(id, method string, message rawjson.Value) {
	if t.requests == nil {
		t.requests = map[string]exchange.Request{}
	}
	params := message.Get("params")
	t.requests[id] = exchange.Request{Method: method, ID: id, Name: cmp.Or(params.Get("name").Str, params.Get("uri").Str), Body: string(message)}
	t.protocol = cmp.Or(params.Get("_meta."+gjson.Escape(mcp.MetaRevision)).Str, t.protocol)
}

// answersQuestion takes the client's answer to the server's request. Each side
// numbers its own requests, so the id alone does not tell.
func (t *transcript) answersQuestion(id string, message rawjson.Value) bool {
	if t.question == "" {
		return false
	}
	result := message.Get("result")
	isAnswer := result.Get("action").Exists() || result.Get("model").Exists() || result.Get("roots").Exists()
	if !isAnswer || t.question.Get("id").Raw != id {
		return false
	}
	if result.Get("action").Str == "cancel" {
		t.open.Unanswered = append(t.open.Unanswered, string(t.question))
	}
	t.question = ""
	return true
}

func (t *transcript) reply(id string, message rawjson.Value) {
	e := t.open
	e.Request, e.Response.Body, e.Sent = t.requests[id], string(message), true
	if e.Request.Method == mcp.Initialize {
		t.protocol = cmp.Or(message.Get("result.protocolVersion").Str, t.protocol)
	}
	e.Protocol = t.protocol
	t.done, t.open, t.question = append(t.done, e), exchange.Exchange{}, ""
}

// finish returns the exchanges. A transcript that stops at a question of the
// server's ends in an exchange that waits for the answer.
func (t *transcript) finish() []exchange.Exchange {
	if t.question != "" {
		t.open.Unanswered = append(t.open.Unanswered, string(t.question))
	}
	if len(t.open.Unanswered) > 0 {
		t.reply("", "")
	}
	return t.done
}
