package verdict

import (
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"strings"
	"time"

	"mcpdig/internal/exchange"
	"mcpdig/internal/rawjson"
)

// AgentTimeout is how long an agent's platform waits for each request.
const AgentTimeout = 15 * time.Second

// What an agent's platform passes on, in characters.
const (
	agentText      = 200_000
	agentError     = 2000
	agentAPIText   = 60_000
	agentAPIError  = 1000
	agentAPIAnswer = 1 << 20 // bytes
)

const mayHaveRun = "It may have run. Check before you try again."

// apiAnswer judges the answer of a plain API, which owes nobody JSON-RPC.
func (j *judge) apiAnswer() {
	response := j.last.Response
	if len(response.Body) > agentAPIAnswer {
		j.conclude(known(failureCodes, exchange.TooLarge))
		j.v.Message = fmt.Sprintf("the answer has %d bytes, and one over 1 MB counts as none", len(response.Body))
		j.v.Hint = "Return less, for example a page at a time."
		return
	}
	body := bodyJSON(j.last)
	if !succeeded(response.Status) {
		j.httpError(readObject(string(body)))
		if response.Status == http.StatusNotFound || response.Status == http.StatusMethodNotAllowed {
			j.v.Hint = "Check the path and the method of the request."
		}
		return
	}
	j.v.Data, j.v.Payload = cmp.Or(body, rawjson.Quote(response.Body)), response.Body
	j.unflagged(readObject(string(body)), response.Body)
}

// agentView returns what a model would get, and warns of what an author should mend.
func (j *judge) agentView() *Agent {
	status := j.last.Response.Status
	if j.last.Timing.Total > AgentTimeout || j.v.Code == exchange.Timeout && j.last.Failure != nil {
		j.warn(warnSlow, "an agent waits 15 s at most; answer with a job id, and offer a second tool that reads the result")
	}
	if j.v.Class == EnvelopeError && !j.Declined {
		j.warn(warnUnflagged, "the payload reports a failure, but an agent gets it as a success; flag it with isError or an error status")
	}
	switch {
	case j.neverLeft():
		return j.agentError(j.v.Message)
	case j.agentGetsNoAnswer(), status >= 500, status == http.StatusRequestTimeout, status == http.StatusTooManyRequests:
		return &Agent{Text: mayHaveRun, IsError: true, MayHaveRun: true}
	case j.API && status != 0:
		return j.agentAPIView()
	case j.tool != nil:
		return j.agentToolView(j.tool)
	case j.v.Class == OK:
		return &Agent{Text: j.agentText(j.v.Payload, agentText)}
	}
	return j.agentError(j.v.Message)
}

func (j *judge) agentGetsNoAnswer() bool {
	if j.last.Failure != nil || j.last.Timing.Total > AgentTimeout {
		return true
	}
	if j.API {
		return len(j.last.Response.Body) > agentAPIAnswer
	}
	return j.tool == nil && (j.v.Code == exchange.NotMCP || j.v.Code == invalidReply.Code)
}

func (j *judge) agentToolView(t *toolResult) *Agent {
	var parts []string
	for _, block := range t.blocks {
		switch kind := block.get("type").Str; kind {
		case "text":
			parts = append(parts, block.get("text").Str)
		case "image", "audio":
			parts = append(parts, "["+kind+" left out]")
		}
	}
	text := strings.Join(parts, "\n")
	if strings.TrimSpace(t.text) == "" && len(j.v.Attachments) > 0 {
		j.warn(warnMediaOnly, "the facts are only in an image or another attachment, which an agent never sees; put them in the text")
	}
	if t.flagged {
		return j.agentError(text)
	}
	return &Agent{Text: j.agentText(text, agentText), Data: rawjson.Value(t.fields.raw)}
}

func (j *judge) agentAPIView() *Agent {
	response := j.last.Response
	if !succeeded(response.Status) {
		start := head(response.Body, agentAPIError)
		if len(start) < len(response.Body) {
			j.warn(warnErrorCut, fmt.Sprintf("an agent gets only the first %d characters of the error's body", agentAPIError))
		}
		return j.agentError(strings.TrimSuffix(fmt.Sprintf("The API answered %d. %s", response.Status, start), " "))
	}
	if isContainer(j.v.Data) {
		if kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); kind == "application/json" {
			return &Agent{Data: j.v.Data}
		}
		j.warn(warnJSONAsText, "the body is JSON, but reaches an agent as text; send Content-Type: application/json")
	}
	return &Agent{Text: j.agentText(response.Body, agentAPIText)}
}

func (j *judge) agentText(text string, limit int) string {
	start := head(text, limit)
	if len(start) < len(text) {
		j.warn(warnTextCut, fmt.Sprintf("an agent gets only the first %d characters of the text; return less, or a page at a time", limit))
	}
	return start
}

// stackTrace matches a frame as Python, JavaScript, Java, .NET, Go, Ruby, PHP or Rust prints it.
var stackTrace = lazyRegexp(`Traceback \(most recent call last\)|File \\?"[^"]+", line \d+|\bat .*[a-z]:\d+:\d+|\bat [\w.$<>]+\(.*(:\d+\)|:line \d+)|` +
	`goroutine \d+ \[|\.go:\d+ \+0x|\.rb:\d+:in |#\d+ \S+\.php\(\d+\)|stack backtrace:`)

func (j *judge) agentError(text string) *Agent {
	start := head(text, agentError)
	if len(start) < len(text) {
		j.warn(warnErrorCut, fmt.Sprintf("an agent gets only the first %d characters of the error; say what to change in a sentence or two", agentError))
	}
	if stackTrace().MatchString(head(text, agentAPIText)) {
		j.warn(warnStackTrace, "the error holds a stack trace, which tells an agent nothing about what to change")
	}
	return &Agent{Text: start, IsError: true}
}
