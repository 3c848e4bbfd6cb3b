// Package paste turns what people copy from logs, tickets and terminals into
// exchanges, so that it gets the same verdict as a live call.
package paste

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/sse"
)

const accepted = "paste a JSON-RPC message, a tool's JSON payload, an SSE transcript, or the output of curl -i or curl -v"

// Parse reads JSON-RPC messages, a bare result or payload, an SSE transcript,
// or the output of curl -i or curl -v. It returns an exchange for each reply, in
// order, and at least one.
func Parse(text string) ([]exchange.Exchange, error) {
	text = Clean(strings.TrimPrefix(text, "\ufeff"))
	start := strings.TrimSpace(text)
	if start == "" {
		return nil, errors.New("the text is empty; " + accepted)
	}
	if e, ok := parseCurl(text); ok {
		return []exchange.Exchange{e}, nil
	}
	switch {
	case start[0] == '{' || start[0] == '[':
		return parseJSON(start)
	case isSSE(start):
		return parseSSE(trimLines(start)), nil
	}
	return nil, errors.New("the text is no reply that mcpdig can read; " + accepted)
}

var colour = lazyRegexp(`\x1b\[[\d;]*m`)

// Clean undoes what copying does to text: it drops a terminal's colours and the
// fence of a Markdown code block, and ends lines with LF where all end with CR.
func Clean(text string) string {
	if strings.Contains(text, "\x1b") {
		text = colour().ReplaceAllString(text, "")
	}
	if !strings.Contains(text, "\n") { // beside LF, a lone CR is curl's progress meter
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	inner, fenced := strings.CutPrefix(strings.TrimSpace(text), "```")
	if !fenced {
		return text
	}
	_, inner, _ = strings.Cut(inner, "\n")
	return strings.TrimSuffix(inner, "```")
}

func parseJSON(text string) ([]exchange.Exchange, error) {
	values, err := splitJSON(text)
	if err != nil {
		return nil, err
	}
	var t Transcript
	for _, value := range values {
		if value[0] == '[' && value.Get("0.jsonrpc").Exists() {
			for message := range gjson.Parse(string(value)).Values() {
				t.addPasted(rawjson.Value(message.Raw))
			}
		} else {
			t.addPasted(asMessage(value))
		}
	}
	if exchanges := t.replies(); len(exchanges) > 0 {
		return exchanges, nil
	}
	return nil, errors.New("the text holds a request or a notification, but no reply; paste what the server answered")
}

// splitJSON cuts text into the JSON values that follow each other in it.
func splitJSON(text string) ([]rawjson.Value, error) {
	if rawjson.TooDeep(text) {
		return nil, fmt.Errorf("the JSON nests more than %d deep", rawjson.MaxDepth)
	}
	if gjson.Valid(text) {
		return []rawjson.Value{rawjson.Value(text)}, nil
	}
	var values []rawjson.Value
	for decoder := json.NewDecoder(strings.NewReader(text)); ; {
		var value rawjson.Value
		var syntax *json.SyntaxError
		switch err := decoder.Decode(&value); {
		case err == nil:
			values = append(values, value)
		case errors.Is(err, io.EOF):
			return values, nil
		case errors.As(err, &syntax):
			// A decoder's offset leaves out the space between values.
			whole := int(decoder.InputOffset())
			return nil, fmt.Errorf("the JSON is broken: %w", rawjson.Check(strings.Repeat("\n", strings.Count(text[:whole], "\n"))+text[whole:]))
		default:
			return nil, errors.New("the JSON stops before its end; paste the whole reply")
		}
	}
}

// asMessage puts back the layers that were left off a bare error, result or payload.
func asMessage(value rawjson.Value) rawjson.Value {
	reply := func(key string, inner rawjson.Value) rawjson.Value {
		return rawjson.Object(rawjson.Member{Key: "jsonrpc", Value: `"2.0"`}, rawjson.Member{Key: key, Value: inner})
	}
	switch {
	case value.Get("jsonrpc").Exists():
		return value
	case isError(value):
		return reply("error", value)
	case isResult(value):
		return reply("result", value)
	case hasOnly(value, "id", "error") && isError(rawjson.Value(value.Get("error").Raw)),
		hasOnly(value, "id", "result") && isResult(rawjson.Value(value.Get("result").Raw)):
		return value.With("jsonrpc", `"2.0"`)
	}
	block := rawjson.Object(rawjson.Member{Key: "type", Value: `"text"`}, rawjson.Member{Key: "text", Value: rawjson.Quote(string(value))})
	result := []rawjson.Member{{Key: "content", Value: rawjson.Array(block)}}
	if value[0] == '{' {
		result = append(result, rawjson.Member{Key: "structuredContent", Value: value})
	}
	return reply("result", rawjson.Object(result...))
}

// isError looks for a code in the range that JSON-RPC reserves.
func isError(value rawjson.Value) bool {
	code := value.Get("code")
	return code.Type == gjson.Number && code.Int() >= -32768 && code.Int() <= -32000 && hasOnly(value, "code", "message", "data")
}

func isResult(value rawjson.Value) bool {
	if kind := value.Get("resultType").Str; kind == "complete" || kind == "input_required" || kind == "task" || mcp.IsTask(value.Get("task")) {
		return true
	}
	content := value.Get("content")
	return value.Get("structuredContent").Exists() ||
		content.IsArray() && (value.Get("isError").Exists() || hasOnly(value, "content", "resultType", "_meta"))
}

func hasOnly(value rawjson.Value, keys ...string) bool {
	members := value.Members()
	return len(members) > 0 && !slices.ContainsFunc(members, func(m rawjson.Member) bool { return !slices.Contains(keys, m.Key) })
}

func (t *Transcript) addPasted(message rawjson.Value) {
	if message.Get("jsonrpc").Exists() {
		t.Add(Unlabelled, message, time.Time{})
	}
}

// trimLines drops the padding that a terminal gives the lines that are copied from it.
func trimLines(text string) string {
	var trimmed strings.Builder
	for line := range strings.Lines(text) {
		trimmed.WriteString(strings.TrimSpace(line) + "\n")
	}
	return trimmed.String()
}

// IsStream reports whether a body is server-sent events. Its content type may be missing.
func IsStream(contentType, body string) bool {
	return strings.HasPrefix(strings.ToLower(contentType), "text/event-stream") || contentType == "" && isSSE(body)
}

func isSSE(text string) bool {
	return strings.HasPrefix(text, "data:") || strings.Contains(text, "\ndata:")
}

// Events returns the events of a stream that was saved as text.
func Events(text string) []sse.Event {
	var all []sse.Event
	for events := sse.NewReader(strings.NewReader(text+"\n\n"), math.MaxInt32); ; {
		event, err := events.Next()
		if err != nil {
			return all
		}
		event.Data = strings.TrimSpace(event.Data)
		all = append(all, event)
	}
}

// parseSSE returns the replies in a stream or, if it has none, one exchange that says so.
func parseSSE(text string) []exchange.Exchange {
	var t Transcript
	for _, event := range Events(text) {
		if event.Type == "" && rawjson.Valid(event.Data) {
			t.addPasted(rawjson.Value(event.Data))
		}
	}
	broken := *t.current()
	if exchanges := t.replies(); len(exchanges) > 0 {
		return exchanges
	}
	broken.Failure = &exchange.Failure{Code: exchange.ConnectionLost, Message: "the stream ends before a whole reply"}
	return []exchange.Exchange{broken}
}
