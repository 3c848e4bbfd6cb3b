package verdict

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/mcp"
	"mcpdig/internal/shellword"
	"mcpdig/internal/suggest"
)

// The functions here improve on a table's hint with the particulars of a reply.
// Each returns "" when it has nothing to add.

func (j *judge) faultHint(f fault) string {
	method := j.last.Request.Method
	switch {
	case j.last.Response.Status == http.StatusRequestEntityTooLarge:
		return j.sizeHint()
	case f.code == mcp.URLRequired && f.data.Get("elicitations.0.url").Str != "":
		return "Open " + clip(f.data.Get("elicitations.0.url").Str, maxMessage) + " in a browser and finish the step there."
	case j.v.Ran != No:
		return ""
	case j.sessionEnded():
		return hintSessionEnded
	case j.v.Code == rpcMeaning(mcp.UnsupportedRevision).Code:
		return revisionHint(f.data.Get("supported"))
	case j.v.Code == rpcMeaning(mcp.MissingCapability).Code:
		return capabilityHint(f.data.Get("requiredCapabilities"))
	case f.code == mcp.InvalidParams && method == mcp.GetPrompt:
		return j.aboutServer("Compare the name and the arguments with `mcpdig prompts SERVER`.")
	case f.code == mcp.InvalidParams && method == mcp.CallTool:
		return cmp.Or(j.unknownToolHint(), j.argumentsHint())
	case f.code == mcp.InvalidParams && method != "" && j.v.Code == invalidParams:
		return "Check the parameters of " + excerpt(method) + "; -v shows what was sent."
	case f.code == mcp.MethodNotFound:
		return j.unknownToolHint()
	}
	return ""
}

func (j *judge) httpHint(challenge AuthChallenge) string {
	response := j.last.Response
	location := response.Header.Get("Location")
	switch {
	case j.v.Next == Login && challenge.Scope != "" && response.Status != http.StatusUnauthorized,
		challenge.Error == insufficientScope && challenge.Scope != "":
		scope := shellword.Quote(clip(challenge.Scope, maxCommand))
		return "The token lacks the scope " + scope + ". Its owner can add it with " + j.aboutServer("`mcpdig login SERVER --scope ") +
			scope + "`, or pass a personal token with --token-env VAR."
	case challenge.Error == insufficientScope:
		return j.aboutServer(hintScope)
	case j.v.Next == Login && challenge.Scope != "":
		return j.v.Hint + " The server asks for the scope " + shellword.Quote(clip(challenge.Scope, maxCommand)) + "."
	case response.Status == http.StatusRequestEntityTooLarge:
		return j.sizeHint()
	case j.v.Code == redirect && j.v.Ran == No && location != "":
		return "If " + clip(location, maxCommand) + " is the endpoint's new address, use that as the URL. If it is a sign-in page, pass credentials with --token-env or -H."
	case j.sessionEnded():
		return hintSessionEnded
	case j.v.Next == Wait && (j.v.Ran == No || j.v.RetryAfter != nil):
		return j.waitHint()
	}
	return ""
}

func (j *judge) envelopeHint() string {
	if j.v.Next == Wait {
		return j.waitHint()
	}
	if j.v.Code != validationFailed && j.v.UpstreamStatus != http.StatusUnprocessableEntity {
		return ""
	}
	if fields := fieldNames(gjson.Parse(string(j.v.Details))); len(fields) > 0 {
		return strings.TrimSpace("Mend these fields: " + list(fields) + ". " + j.argumentsHint())
	}
	return ""
}

const hintSessionEnded = "The server no longer knows the session. Run the command again to start a new one."

func (j *judge) sessionEnded() bool {
	methodUnknown := j.v.RPCCode != nil && *j.v.RPCCode == mcp.MethodNotFound
	return j.last.Response.Status == http.StatusNotFound && j.last.Request.Header.Get(mcp.HeaderSession) != "" && !methodUnknown
}

func (j *judge) waitHint() string {
	wait := "a moment"
	if j.v.RetryAfter != nil {
		wait = strconv.FormatFloat(*j.v.RetryAfter, 'f', -1, 64) + " s"
	}
	switch j.v.Ran {
	case No:
		return "Wait " + wait + ", then send it again; --retry N does that for you."
	case Yes:
		return "Wait " + wait + ", then send it again."
	}
	return "The server asks you to wait " + wait + "."
}

var statedLimit = lazyRegexp(`(?i)\b(?:limit|max|maximum|exceeds?|over|than)\D{0,20}?(\d[\d,.]*\d|\d) ?(bytes|[kmg]i?b)?`)

func (j *judge) sizeHint() string {
	hint := "The request is larger than the server takes"
	if size := len(j.last.Request.Body); size > 0 {
		hint = fmt.Sprintf("The request was %d bytes, more than the server takes", size)
	}
	details := readObject(string(j.v.Details))
	if limit := cmp.Or(scalarText(details.get("limit")), scalarText(details.loosely("maxbytes").value)); limit != "" {
		hint += " (its limit is " + excerpt(limit) + ")"
	} else if m := statedLimit().FindStringSubmatch(head(j.v.Message, maxMessage)); m != nil {
		hint += " (its limit is " + m[1] + " " + cmp.Or(m[2], "bytes") + ")"
	}
	return hint + ". Send less in one call."
}

// unknownToolHint speaks only if the server's listing lacks the tool.
func (j *judge) unknownToolHint() string {
	request := j.last.Request
	if j.ToolNames == nil || request.Method != mcp.CallTool || request.Name == "" {
		return ""
	}
	names := j.ToolNames()
	if len(names) == 0 || slices.Contains(names, request.Name) {
		return ""
	}
	hint := j.aboutServer("`mcpdig tools SERVER` lists the tools.")
	if near := suggest.Near(request.Name, names); near != "" {
		return "Did you mean " + shellword.Quote(clip(near, maxExcerpt)) + "? " + hint
	}
	return "The server lists no tool named " + shellword.Quote(clip(request.Name, maxExcerpt)) + ". " + hint
}

func (j *judge) argumentsHint() string {
	name := j.last.Request.Name
	if name == "" || len(name) > maxExcerpt {
		return ""
	}
	return j.aboutServer("`mcpdig tools SERVER ") + shellword.Quote(name) + "` shows the tool's arguments."
}

func revisionHint(supported gjson.Result) string {
	var revisions []string
	for _, revision := range elements(supported) {
		revisions = append(revisions, revision.String())
	}
	if len(revisions) == 0 {
		return ""
	}
	if common := mcp.Newest(revisions); common != "" {
		return "The server supports " + list(revisions) + ": try --protocol " + common + "."
	}
	return "The server supports only " + list(revisions) + ", which this version of mcpdig does not speak."
}

func capabilityHint(required gjson.Result) string {
	var names []string
	for _, m := range readObject(required.Raw).members {
		if m.key == "extensions" && m.value.Get(gjson.Escape(mcp.TasksExtension)).Exists() {
			m.key = "tasks"
		}
		names = append(names, m.key)
	}
	if len(names) == 0 {
		return ""
	}
	return "Declare what the server needs with --capabilities " + shellword.Quote(clip(strings.Join(names, ","), maxExcerpt)) + "."
}

// fieldNames finds the fields in the details of a failed validation: the keys of
// an object, or what each entry of a list names.
func fieldNames(details gjson.Result) []string {
	for _, key := range []string{"fields", "fieldErrors", "errors", "issues"} {
		if inner := details.Get(key); details.IsObject() && inner.Type == gjson.JSON {
			details = inner
			break
		}
	}
	if name := details.Get("field").Str; details.IsObject() && name != "" {
		return []string{name}
	}
	var names []string
	for _, m := range readObject(details.Raw).members {
		names = append(names, m.key)
	}
	for _, entry := range elements(details) {
		if name := cmp.Or(entry.Str, namedField(entry)); name != "" {
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}

func namedField(entry gjson.Result) string {
	fields := readObject(entry.Raw)
	for _, key := range []string{"field", "path", "loc", "name", "param", "property", "pointer", "instancePath"} {
		var parts []string
		for _, part := range fields.get(key).Array() {
			parts = append(parts, scalarText(part))
		}
		if name := strings.Join(parts, "."); name != "" {
			return name
		}
	}
	return ""
}
