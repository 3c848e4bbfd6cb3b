package bundle

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/record"
	"mcpdig/internal/verdict"
)

// An editor is shown every part of a record that can hold somebody's data.
type editor struct {
	// value reports whether to hide the JSON value at a place.
	value func(at []string, value gjson.Result) bool
	// text edits what is no JSON.
	text func(string) string
	// long, if set, is text for where short values must stay, such as an object's
	// key, and mirror is text for a header that repeats an argument.
	long, mirror func(string) string
}

func rewrite(records []record.Record, e editor) []record.Record {
	return each(records, func(r record.Record) record.Record {
		r.Server, r.Source, r.Token.Subject = e.text(r.Server), e.text(r.Source), e.text(r.Token.Subject)
		r.Settings.Address, r.Settings.Header = e.text(r.Settings.Address), e.header(r.Settings.Header)
		r.Name, r.Exchanges, r.Verdict = e.name(r.Method, r.Name), each(r.Exchanges, e.exchange), e.verdict(r.Verdict)
		return r
	})
}

// each returns edited copies, and nil for nil.
func each[T any](all []T, edit func(T) T) []T {
	all = slices.Clone(all)
	for i := range all {
		all[i] = edit(all[i])
	}
	return all
}

// name edits a resource's URI. A tool's or a prompt's name is not the user's.
func (e editor) name(method, name string) string {
	if method != mcp.ReadResource {
		return name
	}
	return e.text(name)
}

func (e editor) exchange(ex exchange.Exchange) exchange.Exchange {
	request, response := &ex.Request, &ex.Response
	request.Name, request.URL = e.name(request.Method, request.Name), e.text(request.URL)
	request.Header, request.Body = e.header(request.Header), e.prose(request.Body)
	response.Header, response.Body = e.header(response.Header), e.prose(response.Body)
	ex.Events, ex.Unanswered, ex.Warnings = each(ex.Events, e.prose), each(ex.Unanswered, e.prose), each(ex.Warnings, e.warning)
	if ex.Failure != nil {
		failure := *ex.Failure
		failure.Message, failure.Stderr = e.prose(failure.Message), e.prose(failure.Stderr)
		if failure.SignIn != nil {
			fault := *failure.SignIn
			fault.URL, fault.Expected, fault.Got, fault.Hint = e.text(fault.URL), e.text(fault.Expected), e.text(fault.Got), e.text(fault.Hint)
			failure.SignIn = &fault
		}
		ex.Failure = &failure
	}
	return ex
}

func (e editor) warning(w exchange.Warning) exchange.Warning {
	return exchange.Warning{Code: w.Code, Message: e.prose(w.Message)}
}

func (e editor) header(header http.Header) http.Header {
	header = header.Clone()
	for name, values := range header {
		switch {
		case slices.Contains(framingHeaders, name):
		case e.mirror != nil && (name == mcp.HeaderName || strings.HasPrefix(name, mcp.HeaderParamPrefix)):
			header[name] = each(values, e.mirror)
		default:
			header[name] = each(values, e.text)
		}
	}
	return header
}

func (e editor) verdict(v verdict.Verdict) verdict.Verdict {
	v.Message, v.Hint, v.Details = e.prose(v.Message), e.prose(v.Hint), e.field(v.Details, "details")
	v.RequestID, v.UpstreamRequestID, v.IDs = e.text(v.RequestID), e.text(v.UpstreamRequestID), maps.Clone(v.IDs)
	for source, id := range v.IDs {
		v.IDs[source] = e.text(id)
	}
	v.Warnings = each(v.Warnings, e.warning)
	v.Questions = each(v.Questions, func(q verdict.Question) verdict.Question {
		q.Key, q.Message, q.URL = e.text(q.Key), e.prose(q.Message), e.text(q.URL)
		q.Schema, q.Params = e.field(q.Schema, "requestedSchema"), e.field(q.Params, "params")
		q.Safety, q.Arguments = e.field(q.Safety, "safety"), e.field(q.Arguments, "arguments")
		return q
	})
	return v
}

func (e editor) field(value rawjson.Value, name string) rawjson.Value {
	if value == "" {
		return ""
	}
	return e.json([]string{name}, gjson.Parse(string(value)))
}

func (e editor) prose(text string) string { return e.within(nil, text) }

// within edits text, which may be JSON or have some in its midst.
func (e editor) within(at []string, text string) string {
	if e.long != nil && !isJSON(text) {
		text = e.long(text) // a value may have brackets of its own
	}
	end := strings.LastIndexAny(text, "}]") + 1
	for _, start := range []int{strings.IndexAny(text, "{["), strings.IndexByte(text, '{')} {
		if 0 <= start && start < end && len(at) < rawjson.MaxDepth && rawjson.Valid(text[start:end]) {
			return e.text(text[:start]) + string(e.json(at, gjson.Parse(text[start:end]))) + e.text(text[end:])
		}
	}
	return e.text(text)
}

// json returns value edited, and byte for byte if there was nothing to edit.
func (e editor) json(at []string, value gjson.Result) rawjson.Value {
	switch {
	case isFraming(at):
	case e.value(at, value):
		return hidden
	case value.Type == gjson.String:
		if edited := e.within(at, value.Str); edited != value.Str {
			return rawjson.Quote(edited)
		}
	case value.Type == gjson.JSON:
		return e.container(at, value)
	}
	return rawjson.Value(value.Raw)
}

func (e editor) container(at []string, value gjson.Result) rawjson.Value {
	var members []rawjson.Member
	var elements []rawjson.Value
	changed, isArray := false, value.IsArray()
	for key, inner := range value.All() {
		name := key.Str
		if isArray {
			name = strconv.Itoa(len(elements))
		}
		edited := e.json(append(at, name), inner)
		if e.long != nil && len(at) > 1 && !isArray && !isBlock(append(at, name), name) {
			name = e.long(name)
			changed = changed || name != key.Str
		}
		changed = changed || string(edited) != inner.Raw
		members, elements = append(members, rawjson.Member{Key: name, Value: edited}), append(elements, edited)
	}
	switch {
	case !changed:
		return rawjson.Value(value.Raw)
	case isArray:
		return rawjson.Array(elements...)
	}
	return rawjson.Object(members...)
}

func isJSON(text string) bool { return gjson.Parse(text).Type == gjson.JSON && rawjson.Valid(text) }
