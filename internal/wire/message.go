package wire

import (
	"iter"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
)

// A Message is the outline of a JSON-RPC message: enough to route it. Whether
// it is well formed is for the verdict to say.
type Message struct {
	Text string
	// ID is the id as JSON, or "" if it is absent or null.
	ID     string
	Method string
	Params rawjson.Value

	versioned, hasResult, hasError bool
}

// ReadMessage outlines text.
func ReadMessage(text string) Message {
	// Where the id comes first, the start of a large result says all that routing needs.
	const start = 128
	m, routed := readMembers(text[:min(len(text), start)])
	if !routed && len(text) > start {
		m, _ = readMembers(text)
	}
	m.Text = text
	return m
}

func readMembers(text string) (m Message, routed bool) {
	object := gjson.Parse(text)
	if !object.IsObject() {
		return m, false
	}
	for key, value := range object.All() {
		switch key.Str {
		case "jsonrpc":
			m.versioned = true
		case "id":
			if value.Raw != "null" {
				m.ID = value.Raw
			}
		case "method":
			m.Method = value.Str
		case "params":
			m.Params = rawjson.Value(value.Raw)
		case "result":
			if m.hasResult = true; m.versioned && m.ID != "" && value.IsObject() {
				return m, true
			}
		case "error":
			m.hasError = value.Raw != "null"
		}
	}
	return m, false
}

// unbatch outlines each message in text, which in 2025-03-26 may be an array.
func unbatch(text string) iter.Seq[Message] {
	return func(yield func(Message) bool) {
		if !isBatch(text) {
			yield(ReadMessage(text))
			return
		}
		for element := range gjson.Parse(text).Values() {
			if !yield(ReadMessage(element.Raw)) {
				return
			}
		}
	}
}

func isBatch(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "[") && rawjson.Valid(text)
}

// isReply wants more than a key named error, since servers print JSON logs too.
func (m Message) isReply() bool {
	if m.hasResult || m.hasError {
		return m.versioned || m.ID != ""
	}
	return m.versioned && m.Method == "" && m.ID != ""
}

// isCall reports whether m is a request or a notification.
func (m Message) isCall() bool {
	return m.versioned && m.Method != "" && !m.hasResult && !m.hasError
}

// answers also takes "7" for 7, so that the verdict can point the slip out
// instead of waiting for a reply that will never come.
func (m Message) answers(request exchange.Request) bool {
	return m.ID != "" && gjson.Parse(m.ID).String() == gjson.Parse(request.ID).String()
}

// standing reports whether a request is meant to stay open: only each of its
// events has a limit of size, and giving it up says nothing of the server.
func standing(request exchange.Request) bool { return request.Method == mcp.Listen }

// awaitsReply is false for a notification and for our own replies. A malformed
// body is due an error.
func awaitsReply(request exchange.Request) bool {
	if request.Method != "" {
		return request.ID != ""
	}
	return !rawjson.Valid(request.Body) || !ReadMessage(request.Body).isReply()
}
