package verdict

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"mcpdig/internal/mcp"
	"mcpdig/internal/suggest"
)

// The warnings that Judge itself gives.
const (
	warnTruncated    = "truncated"
	warnMismatch     = "content_mismatch"
	warnOutputSchema = "output_schema"
	warnCursorLoop   = "cursor_loop"
	warnDuplicate    = "duplicate_item"
	warnMalformed    = "malformed_result"
	warnMediaOnly    = "media_only"
	warnTextCut      = "text_cut"
	warnErrorCut     = "error_cut"
	warnStackTrace   = "stack_trace"
	warnUnflagged    = "unflagged_error"
	warnJSONAsText   = "json_as_text"
	warnSlow         = "too_slow"
)

var warningCodes = []Meaning{
	{Code: warnTruncated, Meaning: "the server cut the payload short", Hint: hintNarrow},
	{Code: warnMismatch, Meaning: "the text is JSON that differs from structuredContent", Hint: "The server should send the same value in both."},
	{Code: warnOutputSchema, Meaning: "structuredContent is missing, or does not fit the tool's outputSchema", Hint: "Strict clients will reject the result."},
	{Code: warnCursorLoop, Meaning: "a listing gave the same cursor twice, so it was ended there"},
	{Code: warnDuplicate, Meaning: "a listing holds two different items of one name, and only the first is kept"},
	{Code: "revision_changed", Meaning: "the request went out in the revision that the server spoke last time, and it now speaks another"},
	{Code: "not_detached", Meaning: "--detach was given, but the server answered without a task"},
	{Code: warnMalformed, Meaning: "the result lacks the array that its method calls for", Hint: "Strict clients will reject the result."},
	{Code: "secret_echoed", Meaning: "the reply held a credential, which is shown as [hidden]", Hint: "The server should never repeat one."},
	{Code: "stdout_noise", Meaning: "a stdio server wrote something other than JSON-RPC to stdout", Hint: "Its logs belong on stderr."},
	{Code: "redirected", Meaning: "the request followed a 307 or 308 within the origin", Hint: "Use the final URL: some clients follow no redirect."},
	{Code: "sse_unterminated", Meaning: "the reply's event lacked its closing blank line", Hint: "Strict clients will never see the reply."},
	{Code: "line_unterminated", Meaning: "a stdio server's last output had no line break after it", Hint: "Other clients will never see it."},
	{Code: "unclaimed_error", Meaning: "an error with no id came, and may have been for the call or for an earlier message", Hint: "An error should carry its request's id."},
	{Code: warnMediaOnly, Meaning: "the result has attachments and no text, so an agent learns nothing", Hint: "Put the facts in the text."},
	{Code: warnTextCut, Meaning: "the text is longer than an agent gets", Hint: "Return less, or a page at a time."},
	{Code: warnErrorCut, Meaning: "the error is longer than an agent gets", Hint: "Say what to change in a sentence or two."},
	{Code: warnStackTrace, Meaning: "the error holds a stack trace", Hint: "Log the trace, and tell the agent what to change."},
	{Code: warnUnflagged, Meaning: "a failure reaches an agent as a success", Hint: "Set isError."},
	{Code: warnJSONAsText, Meaning: "an API's JSON reaches an agent as text", Hint: "Send Content-Type: application/json."},
	{Code: warnSlow, Meaning: "the answer took longer than the 15 s that an agent waits", Hint: "Answer with a job id, and offer a second tool that reads the result."},
}

var classCodes = []Meaning{
	{Code: string(OK), Class: OK, Meaning: "a result that reports no failure"},
	{Code: string(ToolError), Class: ToolError, Meaning: "a result flagged isError"},
	{Code: string(EnvelopeError), Class: EnvelopeError, Meaning: "a result that is not flagged, but whose payload is a failure envelope",
		Hint: "If the payload is really data, turn recognition off with --envelope none."},
	{Code: string(ProtocolError), Class: ProtocolError, Meaning: "a JSON-RPC error, or JSON that is no valid reply"},
	{Code: string(TransportError), Class: TransportError, Meaning: "no JSON-RPC reply, or HTTP 401, 403 or 429"},
	{Code: string(InputRequired), Class: InputRequired, Next: Answer, Meaning: "the server waits for an answer that was not given",
		Hint: "Answer on a terminal, or with --yes, --decline or --answer FIELD=VALUE."},
}

// Explain returns every meaning of a code: a JSON-RPC number, an HTTP status, or
// the name of an error, a class or a warning. If there is none, near is a code
// that may have been meant.
func Explain(code string) (meanings []Meaning, near string) {
	code = strings.ToLower(strings.TrimSpace(code))
	var names []string
	if number, err := strconv.ParseInt(strings.TrimPrefix(code, "http_"), 10, 64); err == nil {
		meanings, near = explainNumber(number)
	} else {
		for _, m := range glossary() {
			if names = append(names, m.Code); m.Code == code {
				meanings = append(meanings, m)
			}
		}
	}
	for i := range meanings {
		if m := &meanings[i]; m.Ran != "" {
			m.Next, m.Hint = advise(m.Ran, m.Next, m.Hint)
		}
	}
	if len(meanings) == 0 {
		near = cmp.Or(near, suggest.Near(code, names))
	}
	return meanings, near
}

func explainNumber(number int64) (meanings []Meaning, near string) {
	switch {
	case number >= 300 && number <= 599:
		return explainStatus(int(number)), ""
	case number >= 32000 && number <= 32768:
		return nil, strconv.FormatInt(-number, 10)
	case number > -32000 || number < -32768:
		return nil, ""
	}
	meanings = from(rpcSource(number), rpcMeaning(number))
	switch number {
	case mcp.InvalidParams:
		meanings = slices.Concat(meanings, from("JSON-RPC -32602 about a result", invalidResult),
			from("JSON-RPC -32602 to resources/read on "+mcp.Modern, rpcMeaning(mcp.ResourceNotFound)))
	case mcp.HeaderMismatch, mcp.MissingCapability, mcp.UnsupportedRevision:
		meanings[0].Source += " on " + mcp.Modern
		meanings = append(meanings, from(rpcSource(number)+" on earlier revisions", serverError)...)
	}
	return meanings, ""
}

func rpcSource(number int64) string { return "JSON-RPC " + strconv.FormatInt(number, 10) }

func explainStatus(status int) []Meaning {
	name := "HTTP " + strconv.Itoa(status)
	own := statusMeaning(status)
	meanings := from(name, own)
	own.Ran, own.Next, own.Meaning, own.Hint = No, Wait, turnedAway, hintWait
	switch status {
	case http.StatusTooManyRequests:
		meanings = append(meanings, from(name+" with an error envelope", own)...)
	case http.StatusServiceUnavailable:
		meanings = append(meanings, from(name+" with "+tooManyRequests, own)...)
	}
	if status >= 400 {
		wrapped := upstreamMeaning(status)
		wrapped.Code, wrapped.Class = apiError.Code, EnvelopeError
		meanings = append(meanings, from(name+" from an API that a tool wraps", wrapped)...)
	}
	return meanings
}

// glossary lists every code that has a name.
func glossary() []Meaning {
	all := from("class", classCodes...)
	for _, row := range rpcCodes {
		if row.Code != serverError.Code {
			all = append(all, from(rpcSource(row.number), rpcMeaning(row.number))...)
		}
	}
	all = slices.Concat(all, from("JSON-RPC", serverError, invalidReply), from("transport", failureCodes...), from("task", taskFailed, taskCancelled),
		from("HTTP 3xx", statusMeaning(http.StatusFound)), from("HTTP 303", statusMeaning(http.StatusSeeOther)))
	for _, d := range slices.Backward(builtIn) {
		all = append(all, from(d.Name+" envelope", d.meanings()...)...)
	}
	for _, m := range from("any envelope", commonCodes...) {
		if _, listed := lookup(all, m.Code); !listed {
			all = append(all, m)
		}
	}
	return append(all, from("warning", warningCodes...)...)
}

// meanings lists a dialect's codes and shapes, in the class that they usually have.
func (d *Dialect) meanings() []Meaning {
	var all []Meaning
	for _, m := range d.Codes {
		m.Class = ToolError
		all = append(all, m)
	}
	for _, shape := range d.Shapes {
		m := shape.Means
		if _, listed := lookup(all, m.Code); listed || m.Code == "" {
			continue
		}
		switch m.Class = EnvelopeError; {
		case shape.OK:
			m.Class, m.Next = OK, None
		case shape.Token != "":
			m.Class, m.Next, m.Hint = InputRequired, Answer, known(classCodes, string(InputRequired)).Hint
		}
		all = append(all, m)
	}
	return all
}

// from returns a copy of meanings with their source set.
func from(source string, meanings ...Meaning) []Meaning {
	meanings = slices.Clone(meanings)
	for i := range meanings {
		meanings[i].Source = source
	}
	return meanings
}
