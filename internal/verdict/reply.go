package verdict

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
)

// reply judges a whole answer, from the outside in: HTTP, JSON-RPC, the result.
func (j *judge) reply() {
	outline := bodyOutline(j.last)
	body, message := outline.Value, objectOf(outline)
	fault, isFault := readFault(message)
	request, status := j.last.Request, j.last.Response.Status
	switch {
	case isFault && !belongsToHTTP(status):
		j.protocolError(fault)
	case isFault:
		j.noteFault(fault)
		j.httpError(object{})
	case !succeeded(status):
		j.httpError(message)
	case j.accepted():
		j.succeed("the server accepted the message, which needs no reply")
	case body == "":
		j.notJSON()
	case request.ID == "" && request.Method == "" && body[0] == '[' && body.Get("0.jsonrpc").Exists():
		j.batch(body)
	default:
		j.message(message)
	}
}

func bodyOutline(e exchange.Exchange) rawjson.Outline {
	return rawjson.Read(strings.TrimPrefix(e.Response.Body, "\ufeff"))
}

func bodyJSON(e exchange.Exchange) rawjson.Value { return bodyOutline(e).Value }

// succeeded reports whether a status leaves the word to the body. Where there
// is no HTTP, it is 0.
func succeeded(status int) bool { return status == 0 || status/100 == 2 }

// belongsToHTTP reports whether a status outranks a JSON-RPC error in its body.
func belongsToHTTP(status int) bool {
	return status == http.StatusUnauthorized || status == http.StatusForbidden || status == http.StatusTooManyRequests
}

// accepted reports whether the message needed no reply, and got none.
func (j *judge) accepted() bool {
	request, response := j.last.Request, j.last.Response
	switch {
	case request.ID != "":
		return false
	case strings.HasPrefix(request.Method, "notifications/"):
		return true
	}
	return strings.TrimSpace(response.Body) == "" && (request.Body != "" || response.Status == http.StatusAccepted)
}

func (j *judge) notJSON() {
	response := j.last.Response
	body := strings.TrimSpace(response.Body)
	if isContainer(rawjson.Value(body)) && rawjson.TooDeep(body) {
		j.invalid(fmt.Sprintf("the reply nests more than %d deep", rawjson.MaxDepth))
		return
	}
	j.conclude(known(failureCodes, exchange.NotMCP))
	j.v.Message = "the answer is empty"
	if body != "" {
		j.v.Message = fmt.Sprintf("the answer is not JSON (%s): %s",
			excerpt(cmp.Or(response.Header.Get("Content-Type"), "no content type")), excerpt(body))
	}
}

func (j *judge) invalid(why string) {
	j.conclude(invalidReply)
	j.v.Message = why
}

// message judges JSON that is not a JSON-RPC error.
func (j *judge) message(m object) {
	result, id, want := m.get("result"), m.get("id"), j.last.Request.ID
	j.v.Result, j.v.Error = rawOf(result), rawOf(m.get("error"))
	switch {
	case m.get("jsonrpc").Str != "2.0":
		j.invalid(`the answer is JSON without "jsonrpc": "2.0": ` + excerpt(j.last.Response.Body))
	case j.v.Error != "" && j.v.Result != "":
		j.invalid("the reply has both a result and an error")
	case j.v.Error != "":
		j.invalid("the reply's error has no whole number as its code: " + excerpt(string(j.v.Error)))
	case !result.Exists():
		j.invalid("the reply has neither a result nor an error: " + excerpt(m.raw))
	case want != "" && !rawjson.Equal(rawjson.Value(want), rawjson.Value(id.Raw)):
		j.invalid(fmt.Sprintf("the result has the id %s, but the request had %s", cmp.Or(excerpt(id.Raw), "(none)"), excerpt(want)))
	case !result.IsObject():
		j.invalid("the result is not an object: " + excerpt(result.Raw))
	default:
		j.result(m.child("result"))
	}
}

// batch judges the replies to a batch: the first failure speaks for them all.
func (j *judge) batch(replies rawjson.Value) {
	blank, someRan := *j, false
	j.succeed("the server answered every request of the batch")
	for reply := range gjson.Parse(string(replies)).Values() {
		one := blank
		one.last.Response.Body = reply.Raw
		one.v.IDs = nil
		if reply.IsObject() {
			one.reply()
		} else {
			one.invalid("the batch holds something that is no reply: " + excerpt(reply.Raw))
		}
		someRan = someRan || one.v.Ran != No
		if j.v.Class == OK && one.v.Class != OK {
			j.v, j.v.IDs = one.v, blank.v.IDs
		}
	}
	if j.v.Ran == No && someRan {
		j.v.Ran, j.v.Because = Maybe, "other requests of the batch were not refused"
	}
	j.v.Data, j.v.Payload = replies, string(replies)
}

// A fault is a JSON-RPC error.
type fault struct {
	code    int64
	message string
	data    gjson.Result
	raw     rawjson.Value
}

func readFault(m object) (fault, bool) {
	if m.get("jsonrpc").Str != "2.0" || present(m.get("result")) {
		return fault{}, false
	}
	return faultOf(m.get("error"))
}

func faultOf(e gjson.Result) (fault, bool) {
	fields := readObject(e.Raw)
	code, err := strconv.ParseInt(fields.get("code").Raw, 10, 64)
	return fault{code, fields.get("message").String(), fields.get("data"), rawOf(e)}, err == nil
}

func (j *judge) noteFault(f fault) {
	j.v.RPCCode, j.v.Message, j.v.Details, j.v.Error = &f.code, f.message, rawOf(f.data), f.raw
	j.noteUpstreamID(readObject(f.data.Raw))
}

func (j *judge) protocolError(f fault) {
	j.noteFault(f)
	m := j.faultMeaning(f)
	if status := j.last.Response.Status; !succeeded(status) {
		if outer := statusMeaning(status); outer.Ran == Maybe {
			m.Ran, m.Next, m.Meaning = Maybe, outer.Next, outer.Meaning
		} else if m.Ran == Maybe && f.code != mcp.InternalError {
			m.Ran, m.Meaning = No, outer.Meaning
		}
	}
	j.conclude(m)
	j.v.Hint = cmp.Or(j.faultHint(f), j.v.Hint)
}

// faultMeaning reads an error's code in the light of the method and the revision.
func (j *judge) faultMeaning(f fault) Meaning {
	method, revision := j.last.Request.Method, j.last.Protocol
	modern := revision == "" || mcp.IsModern(revision)
	switch f.code {
	case mcp.InvalidParams:
		if method == mcp.ReadResource && modern {
			return rpcMeaning(mcp.ResourceNotFound)
		}
		if method != mcp.ReadResource && faultsResult(f.message) {
			return invalidResult
		}
	case mcp.ResourceNotFound:
		// A pasted reply names no method, so it has to speak for itself.
		aboutResource := f.data.Get("uri").Exists() || strings.Contains(strings.ToLower(excerpt(f.message)), "resource")
		if method != mcp.ReadResource && (method != "" || !aboutResource) {
			return serverError
		}
	case mcp.HeaderMismatch, mcp.MissingCapability, mcp.UnsupportedRevision:
		if !modern {
			return serverError
		}
	}
	return rpcMeaning(f.code)
}
