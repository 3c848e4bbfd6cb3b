package bundle

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/record"
	"mcpdig/internal/secret"
	"mcpdig/internal/verdict"
)

// framingHeaders say how a message travelled, and nothing of what it held.
var framingHeaders = []string{
	"Accept", "Content-Type", "Date", "Retry-After", "Traceparent", "Traceresponse", "User-Agent",
	mcp.HeaderRevision, mcp.HeaderMethod, mcp.HeaderSession,
}

// WithoutPayload returns records with their ids, statuses, codes and times, and
// the names of their tools and arguments. Whatever was said is hidden.
func WithoutPayload(records []record.Record) []record.Record {
	return each(records, func(r record.Record) record.Record {
		ids := slices.Collect(maps.Values(r.Verdict.IDs))
		r.Exchanges = each(r.Exchanges, func(ex exchange.Exchange) exchange.Exchange { return bareExchange(ex, ids) })
		r.Name, r.Verdict = bareName(r.Method, r.Name), bareVerdict(r.Verdict)
		r.Token.Subject, r.Settings.Header = "", nil
		return r
	})
}

func blank(text string) string {
	if text == "" {
		return ""
	}
	return secret.Hidden
}

func bareName(method, name string) string { return editor{text: blank}.name(method, name) }

func bareWarning(w exchange.Warning) exchange.Warning {
	return exchange.Warning{Code: w.Code, Message: secret.Hidden}
}

func bareVerdict(v verdict.Verdict) verdict.Verdict {
	v.Message, v.Details, v.Hint, v.Warnings = blank(v.Message), "", "", each(v.Warnings, bareWarning)
	v.Questions = each(v.Questions, func(q verdict.Question) verdict.Question {
		return verdict.Question{Kind: q.Kind, Message: secret.Hidden, Operation: q.Operation}
	})
	return v
}

func bareExchange(ex exchange.Exchange, ids []string) exchange.Exchange {
	request, response := &ex.Request, &ex.Response
	request.Name, request.Header, request.Body = bareName(request.Method, request.Name), bareHeader(request.Header, ids), bareMessage(request.Body)
	if request.Header.Get(mcp.HeaderName) != "" {
		request.Header.Set(mcp.HeaderName, request.Name)
	}
	response.Header, response.Body = bareHeader(response.Header, ids), blank(response.Body)
	ex.Events, ex.Unanswered, ex.Warnings = each(ex.Events, bareMessage), each(ex.Unanswered, bareMessage), each(ex.Warnings, bareWarning)
	if ex.Failure != nil {
		ex.Failure = &exchange.Failure{Code: ex.Failure.Code, Message: secret.Hidden}
	}
	return ex
}

func bareHeader(header http.Header, ids []string) http.Header {
	header = header.Clone()
	for name, values := range header {
		if !slices.Contains(framingHeaders, name) {
			header[name] = each(values, func(value string) string {
				if slices.Contains(ids, value) && !strings.HasPrefix(name, mcp.HeaderParamPrefix) || strings.HasSuffix(value, secret.Hidden) && name == "Authorization" {
					return value
				}
				return secret.Hidden
			})
		}
	}
	return header
}

// bareMessage keeps the framing of a request or a notification, and the names in its params.
func bareMessage(body string) string {
	if !rawjson.Valid(body) {
		return blank(body)
	}
	return string(bareValue(nil, rawjson.Value(body)))
}

func bareValue(at []string, value rawjson.Value) rawjson.Value {
	place := strings.Join(at, ".")
	if isFraming(at) || place == "params._meta.traceparent" || value == "{}" {
		return value
	}
	members := value.Members()
	if members == nil || !slices.Contains([]string{"", "params", "params.arguments", "params._meta"}, place) {
		return hidden
	}
	for i, m := range members {
		members[i].Value = bareValue(append(at, m.Key), m.Value)
	}
	return rawjson.Object(members...)
}
