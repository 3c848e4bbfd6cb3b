package record

import (
	"fmt"
	"strings"

	"mcpdig/internal/exchange"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/secret"
	"mcpdig/internal/verdict"
)

const (
	// maxBody is the largest body that is stored whole.
	maxBody = 1 << 20
	// maxPart is what is kept of a larger one, or of each of its arguments: enough to tell what it was.
	maxPart = 64 << 10
	// minPart is the length up to which an argument is always kept.
	minPart = 64
	cutMark = "[cut: "
)

// Withheld reports whether stored text has lost something to hiding or cutting.
func Withheld(text string) bool {
	return strings.Contains(text, secret.Hidden) || strings.Contains(text, "%5Bhidden%5D") || strings.Contains(text, cutMark)
}

func storable(ex exchange.Exchange) exchange.Exchange {
	if size := len(ex.Request.Body); size > maxBody {
		ex.Request.Body, ex.Request.CutFrom = cut(withoutLongArguments(ex.Request.Body)), size
	}
	if size := len(ex.Response.Body); size > maxBody {
		ex.Response.Body, ex.Response.CutFrom = cut(ex.Response.Body), size
	}
	// A tool may hand out a credential, which its caller needs and history does not.
	ex.Response.Body = secret.JSON(ex.Response.Body)
	events := ex.Events
	ex.Events = nil
	for _, event := range events {
		ex.Events = append(ex.Events, secret.JSON(event))
	}
	return ex
}

func cut(body string) string {
	if len(body) <= maxBody {
		return body
	}
	return strings.ToValidUTF8(body[:maxPart], "")
}

// withoutLongArguments keeps a request readable, so that a replay needs only the long arguments again.
func withoutLongArguments(body string) string {
	if !rawjson.Valid(body) {
		return body
	}
	params := rawjson.Value(rawjson.Value(body).Get("params").Raw)
	arguments := rawjson.Value(params.Get("arguments").Raw).Members()
	if arguments == nil {
		return body
	}
	// Many arguments that are each short enough may still be too much together.
	for longest := maxPart; longest >= minPart && len(body) > maxBody; longest /= 4 {
		for i, argument := range arguments {
			arguments[i].Value = shortenedTo(longest, argument.Value)
		}
		body = string(rawjson.Value(body).With("params", params.With("arguments", rawjson.Object(arguments...))))
	}
	return body
}

func shortened(value rawjson.Value) rawjson.Value { return shortenedTo(maxPart, value) }

func shortenedTo(longest int, value rawjson.Value) rawjson.Value {
	if len(value) <= longest {
		return value
	}
	return rawjson.Quote(fmt.Sprintf("%s%d bytes]", cutMark, len(value)))
}

// summary returns v without what can be large, or read again from the exchanges.
func summary(v verdict.Verdict) verdict.Verdict {
	v.Data, v.Result, v.Error, v.Payload, v.Attachments, v.Agent = "", "", "", "", nil, nil
	v.Message = secret.JSON(v.Message)
	v.Details = rawjson.Value(secret.JSON(string(shortened(v.Details))))
	if t := v.Task; t != nil { // its id is among the ids
		v.Task = &verdict.Task{Tool: t.Tool, Status: t.Status}
	}
	questions := v.Questions
	v.Questions = nil
	for _, q := range questions {
		q.Schema, q.Params, q.Arguments = shortened(q.Schema), shortened(q.Params), shortened(q.Arguments)
		v.Questions = append(v.Questions, q)
	}
	return v
}
