package check

import (
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"mcpdig/internal/mcp"
	"mcpdig/internal/report"
	"mcpdig/internal/verdict"
)

// What no server has.
const (
	noSuchMethod   = "mcpdig-check/no-such-method"
	noSuchTool     = "mcpdig-check-no-such-tool"
	noSuchPrompt   = "mcpdig-check-no-such-prompt"
	noSuchResource = "mcpdig-check://no-such-resource"
	noSuchCursor   = "mcpdig-check-no-such-cursor"
)

// nameRules are about sound requests for what is not there.
func nameRules() []Rule {
	always := func(path string) sections { return sections{{mcp.Modern, path}, {first, path}} }
	return []Rule{{
		ID: "unknown-method", name: "An unknown method is not found", Level: report.Failed,
		sections: sections{{mcp.Modern, "basic/transports/streamable-http#protocol-version-header"}, {withBatches, "basic#messages"}, {first, "basic/messages"}},
		binding:  []need{since(mcp.Modern), streamable},
		fix:      "Answer with error -32601; from 2026-07-28, over HTTP at status 404.",
		probe:    func(*subject) probe { return probe{method: noSuchMethod} },
		judge: func(s *subject, r reply) finding {
			if s.modern() {
				return refusal{mcp.MethodNotFound, http.StatusNotFound}.judge(s, r)
			}
			return refusal{code: mcp.MethodNotFound}.judge(s, r)
		},
	}, {
		ID: "unknown-tool", name: "An unknown tool is a protocol error", Level: report.Warning,
		sections: always("server/tools#error-handling"), needs: []need{offering("tools"), toolsListed},
		fix:   "Answer with error -32602. A result, flagged or not, says that a tool ran.",
		probe: (*subject).unknownTool, judge: refusal{code: mcp.InvalidParams}.judgeLeniently,
	}, {
		ID: "unknown-prompt", name: "An unknown prompt is invalid", Level: report.Warning,
		sections: always("server/prompts#error-handling"), needs: []need{offering("prompts")},
		fix:   "Answer with error -32602.",
		probe: func(*subject) probe { return unknownPrompt() }, judge: refusal{code: mcp.InvalidParams}.judge,
	}, {
		ID: "unknown-resource", name: "An unknown resource is not found", Level: report.Failed,
		sections: always("server/resources#error-handling"), needs: []need{offering("resources")}, binding: []need{since(mcp.Modern)},
		fix:   "Answer with error -32602 from 2026-07-28, and with -32002 before; never with empty contents.",
		probe: func(*subject) probe { return unknownResource() }, judge: judgeUnknownResource,
	}, {
		ID: "unknown-cursor", name: "An unknown cursor is invalid", Level: report.Warning,
		sections: always("server/utilities/pagination#error-handling"),
		needs: []need{func(s *subject) string {
			return lackUnless(s.listing().method != s.harmless().method, "the server lists nothing")
		}},
		fix: "Answer a cursor that you did not give out with error -32602.",
		probe: func(s *subject) probe {
			return probe{method: s.listing().method, key: "cursor", value: noSuchCursor}
		},
		judge: refusal{code: mcp.InvalidParams}.judge,
	}}
}

// toolsListed guards every tools/call: without the list, no name is known to be safe.
func toolsListed(s *subject) string {
	return lackUnless(s.tools.Verdict.Class == verdict.OK, "the tools could not be listed")
}

// unknownTool is the only tools/call of a check.
func (s *subject) unknownTool() probe {
	name, listed := noSuchTool, s.tools.Verdict.Data.Get("#.name").Array()
	for slices.ContainsFunc(listed, func(tool gjson.Result) bool { return tool.Str == name }) {
		name += "-x"
	}
	return probe{method: mcp.CallTool, key: "name", value: name}
}

func unknownPrompt() probe { return probe{method: mcp.GetPrompt, key: "name", value: noSuchPrompt} }

func unknownResource() probe {
	return probe{method: mcp.ReadResource, key: "uri", value: noSuchResource}
}

// listing is a request for a list that the server has, or else a harmless one.
func (s *subject) listing() probe {
	for _, method := range []string{mcp.ListTools, mcp.ListResources, mcp.ListPrompts} {
		if s.locked || s.offers(mcp.ListField[method]) {
			return probe{method: method}
		}
	}
	return s.harmless()
}

func judgeUnknownResource(s *subject, r reply) finding {
	switch {
	case r.result().Get("contents.0").Exists(): // a template may match anything
		return doubt("the server has contents for %s: %s", noSuchResource, r)
	case s.modern():
		return refusal{code: mcp.InvalidParams}.judge(s, r)
	case r.code() == mcp.InvalidParams:
		return remark("expected error %d, got %s, the code that %s moved to", mcp.ResourceNotFound, r, mcp.Modern)
	}
	return refusal{code: mcp.ResourceNotFound}.judge(s, r)
}
