package verdict

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/mcp"
)

// HistoryID is the key in Verdict.IDs of the id under which mcpdig recorded the call.
const HistoryID = "history"

// idHeaders carry a request's id, best first. Any other header that ends in
// -request-id comes after them.
var idHeaders = []string{
	"x-request-id", "request-id", "x-server-request-id", "x-correlation-id", "x-amzn-requestid",
	"x-trace-id", "cf-ray", "x-vercel-id", "x-amzn-trace-id", "x-cloud-trace-context", "x-azure-ref",
}

// idKeys carry it inside a payload, spelled as plainKey returns them.
var idKeys = []string{"xserverrequestid", "xrequestid", "requestid", "reqid", "correlationid", "traceid"}

// noteIDs records the ids in the headers. Those of earlier exchanges get the
// exchange's number after their source.
func (j *judge) noteIDs() {
	for i, e := range j.earlier {
		for _, name := range idHeadersOf(e.Response.Header) {
			j.noteID(fmt.Sprintf("%s:%d", name, i+1), e.Response.Header.Get(name))
		}
		j.noteID(fmt.Sprintf("sent:%d", i+1), e.Request.Header.Get(mcp.HeaderRequestID))
	}
	for _, name := range idHeadersOf(j.last.Response.Header) {
		j.v.RequestID = cmp.Or(j.v.RequestID, j.noteID(name, j.last.Response.Header.Get(name)))
	}
	j.v.RequestID = cmp.Or(j.v.RequestID, j.noteID("sent", j.last.Request.Header.Get(mcp.HeaderRequestID)))
}

func idHeadersOf(h http.Header) []string {
	var names, others []string
	for _, name := range idHeaders {
		if h.Get(name) != "" {
			names = append(names, name)
		}
	}
	for name := range h {
		if name = strings.ToLower(name); strings.HasSuffix(name, "-request-id") && !slices.Contains(names, name) {
			others = append(others, name)
		}
	}
	slices.Sort(others)
	return append(names, others...)
}

func (j *judge) noteID(source, id string) string {
	if id = clip(id, maxExcerpt); id == "" {
		return ""
	}
	if j.v.IDs == nil {
		j.v.IDs = map[string]string{}
	}
	j.v.IDs[source] = id
	return id
}

// noteUpstreamID records the ids that a payload holds: among the headers that
// it relays, at its top level, or in its error.
func (j *judge) noteUpstreamID(payload object) {
	for _, place := range []object{payload.child("headers"), payload, payload.child("error")} {
		for _, key := range idKeys {
			if m := place.loosely(key); m.value.Type == gjson.String || m.value.Type == gjson.Number {
				j.v.UpstreamRequestID = cmp.Or(j.v.UpstreamRequestID, j.noteID("payload:"+m.key, scalarText(m.value)))
			}
		}
	}
}

// loosely finds a member whatever the case and the dashes of its key.
func (o object) loosely(plain string) member {
	for _, m := range o.members {
		if extra := len(m.key) - len(plain); extra >= 0 && extra <= 3 && plainKey(m.key) == plain {
			return m
		}
	}
	return member{}
}

// plainKey spells request_id, requestId and Request-Id the same.
func plainKey(key string) string {
	return strings.ToLower(strings.ReplaceAll(strings.ReplaceAll(key, "_", ""), "-", ""))
}

// scalarText returns a string's text or a number's digits, and "" for the rest.
func scalarText(value gjson.Result) string {
	if value.Type == gjson.Number {
		return value.Raw
	}
	return value.Str
}
