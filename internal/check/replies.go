package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/report"
)

// replyRules are about every reply that the other rules drew.
func replyRules() []Rule {
	errorResponses := sections{{mcp.Modern, "basic#error-responses"}, {mcp.Legacy, "basic#error-responses"}, {withBatches, "basic#responses"}, {first, "basic/messages#responses"}}
	return []Rule{{
		ID: "reply-id", name: "A reply has the id of its request", Level: report.Failed, sections: errorResponses, stage: review,
		fix:     "Copy the request's id into every reply, errors too, whenever it can be read.",
		inspect: eachReply(judgeReplyID),
	}, {
		ID: "error-shape", name: "An error has an integer code and a message", Level: report.Failed, sections: errorResponses, stage: review,
		fix:     `Send {"jsonrpc": "2.0", "id": ..., "error": {"code": INTEGER, "message": STRING}}, with no result beside it.`,
		inspect: eachReply(judgeErrorShape),
	}, {
		ID: "result-type", name: "A result has a resultType", Level: report.Failed, stage: review,
		sections: sections{{mcp.Modern, "basic#result-responses"}}, needs: []need{since(mcp.Modern)},
		fix:     `Add "resultType": "complete" to every final result.`,
		inspect: eachReply(judgeResultType),
	}, {
		ID: "request-id", name: "A failure has an id to look it up by", Level: report.Advice, sections: errorResponses, stage: review,
		needs:   []need{streamable},
		fix:     "Send X-Request-Id with every response and log it, so that a user's report leads to the request.",
		inspect: eachReply(judgeRequestID),
	}, {
		ID: "stdout-noise", name: "Only messages go to stdout", Level: report.Failed, stage: review, needs: []need{overStdio},
		sections: sections{{mcp.Modern, "basic/transports/stdio"}, {first, "basic/transports#stdio"}},
		fix:      "Write logs and banners to stderr.",
		inspect:  eachReply(judgeNoise),
	}}
}

// eachReply returns the first finding of judge, in an order that is the same in every run.
func eachReply(judge func(reply) finding) func(*subject) finding {
	return func(s *subject) finding {
		replies := []reply{s.greeting, s.tools}
		for _, id := range slices.Sorted(maps.Keys(s.replies)) {
			replies = append(replies, s.replies[id])
		}
		for _, r := range replies {
			if f := judge(r); f.status != "" && !r.outage() {
				r.probe.traced = true
				return f.on(r)
			}
		}
		return finding{}
	}
}

// sound reports whether the request was as any client might send it, so that the
// server had no reason to refuse it before it read the body.
func (r reply) sound() bool { return r.probe.body == "" && r.probe.header == nil && !r.turnedAway() }

// isRPC is false for the plain envelope of a gateway.
func (r reply) isRPC() bool {
	return r.message.Get("jsonrpc").Exists() || r.message.Get("id").Exists() && r.sound()
}

func judgeReplyID(r reply) finding {
	id := rawjson.Value(r.message.Get("id").Raw)
	if !r.sound() || !r.isRPC() || id != "" && rawjson.Equal(id, rawjson.Value(r.Request.ID)) {
		return finding{}
	}
	return breach("the reply to %s with the id %s has the id %s", r.Request.Method, r.Request.ID, cmp.Or(excerpt(string(id)), "left out"))
}

func judgeErrorShape(r reply) finding {
	fault := r.message.Get("error")
	if !r.isRPC() || !fault.Exists() {
		return finding{}
	}
	var problem string
	switch code := fault.Get("code"); {
	case r.result().Exists():
		problem = "has both a result and an error"
	case code.Type != gjson.Number || code.Num != float64(code.Int()):
		problem = "has no integer code"
	case fault.Get("message").Type != gjson.String:
		problem = "has no message"
	case r.message.Get("jsonrpc").Str != "2.0":
		problem = `has no "jsonrpc": "2.0"`
	default:
		return finding{}
	}
	return breach("a reply %s: %s", problem, excerpt(string(r.message)))
}

func judgeResultType(r reply) finding {
	if !r.sound() || !r.result().IsObject() || r.result().Get("resultType").Type == gjson.String {
		return finding{}
	}
	return breach("the result of %s has none: %s", r.Request.Method, excerpt(r.result().Raw))
}

func judgeRequestID(r reply) finding {
	if r.status() == 0 || r.code() == 0 && !r.refused() {
		return finding{}
	}
	for source := range r.Verdict.IDs {
		if !strings.HasPrefix(source, "sent") {
			return finding{}
		}
	}
	return remark("no X-Request-Id, or its like, came with %s", r)
}

func judgeNoise(r reply) finding {
	for _, warning := range r.Warnings {
		if warning.Code == "stdout_noise" {
			return breach("%s", warning.Message)
		}
	}
	return finding{}
}
