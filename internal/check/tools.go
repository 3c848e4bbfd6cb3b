package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/mcp"
	"mcpdig/internal/parallel"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/report"
	"mcpdig/internal/schema"
	"mcpdig/internal/verdict"
)

const maxToolName = 128

// toolRules read the listing, and send nothing.
func toolRules() []Rule {
	page := func(since, anchor string) sections {
		return sections{{mcp.Modern, "server/tools#" + anchor}, {since, "server/tools#" + anchor}}
	}
	listed := []need{offering("tools"), toolsListed}
	return []Rule{{
		ID: "tool-list", name: "A server with tools lists them", Level: report.Failed, sections: page(first, "capabilities"),
		needs: []need{offering("tools")}, binding: []need{since(mcp.Modern)},
		fix:     "Answer tools/list, or do not declare the tools capability.",
		inspect: inspectListing,
	}, {
		ID: "input-schema", name: "Each inputSchema is a valid schema of an object", Level: report.Failed, sections: page(first, "tool"), needs: listed,
		fix: `Give every tool a valid JSON Schema with "type": "object", even one with no arguments.`,
		inspect: eachTool(func(s *subject, tool gjson.Result) finding {
			return judgeSchema(s, tool.Get("inputSchema"), true)
		}),
	}, {
		ID: "output-schema", name: "Each outputSchema is a valid schema", Level: report.Failed, sections: page(june2025, "output-schema"),
		needs: []need{offering("tools"), toolsListed, since(june2025)},
		fix:   `Make it a valid JSON Schema, before 2026-07-28 with "type": "object", or leave it out.`,
		inspect: eachTool(func(s *subject, tool gjson.Result) finding {
			if output := tool.Get("outputSchema"); output.Exists() {
				return judgeSchema(s, output, !s.modern())
			}
			return finding{}
		}),
	}, {
		ID: "header-annotation", name: "Each x-mcp-header is valid", Level: report.Failed, sections: sections{{mcp.Modern, "server/tools#x-mcp-header"}},
		needs:   []need{offering("tools"), toolsListed, since(mcp.Modern)},
		fix:     "Put a header name, once, on a string, integer or boolean property. Clients must drop a tool that does not.",
		inspect: eachTool(judgeMirrors),
	}, {
		ID: "tool-name", name: "Tool names are short and plain", Level: report.Warning, sections: page(mcp.Legacy, "tool-names"), needs: listed,
		fix:     "Use 1 to 128 ASCII letters, digits, underscores, hyphens and dots.",
		inspect: eachTool(judgeToolName),
	}, {
		ID: "duplicate-tool", name: "Tool names are unique", Level: report.Warning, sections: page(mcp.Legacy, "tool-names"), needs: listed,
		fix:     "Give each tool a name of its own: a call can reach only one of them.",
		inspect: inspectDuplicates,
	}, {
		ID: "tool-annotations", name: "Tools say whether they write", Level: report.Warning, sections: page(withBatches, "tool"),
		needs:   []need{offering("tools"), toolsListed, since(withBatches)},
		fix:     "Set readOnlyHint, and for a tool that writes destructiveHint, to true or false. With neither, a client assumes the worst.",
		inspect: eachTool(judgeAnnotations),
	}, {
		ID: "tool-description", name: "Tools are described", Level: report.Advice, sections: page(first, "tool"), needs: listed,
		fix: "Say what each tool does: a model chooses by that text.",
		inspect: eachTool(func(_ *subject, tool gjson.Result) finding {
			if strings.TrimSpace(tool.Get("description").Str) == "" {
				return remark("no description")
			}
			return finding{}
		}),
	}}
}

func inspectListing(s *subject) finding {
	if f, moot := s.tools.moot(); moot {
		return f.on(s.tools)
	}
	if s.tools.Verdict.Class != verdict.OK || !s.tools.result().Get("tools").IsArray() {
		return breach("expected a list of tools, got %s", s.tools).on(s.tools)
	}
	return finding{}
}

// eachTool gathers the gravest findings of judge into one, which names the first few tools.
func eachTool(judge func(*subject, gjson.Result) finding) func(*subject) finding {
	const named = 5
	return func(s *subject) finding {
		var worst report.Status
		var found []string
		tools := slices.Collect(s.tools.Verdict.Data.Get("@this").Values())
		for i, f := range parallel.Map(tools, func(tool gjson.Result) finding { return judge(s, tool) }) {
			if severity(f.status) > severity(worst) {
				worst, found = f.status, nil
			}
			if f.status != "" && f.status == worst {
				found = append(found, fmt.Sprintf("%.60q: %s", tools[i].Get("name").String(), f.text))
			}
		}
		if len(found) > named {
			found = append(found[:named], fmt.Sprintf("and %d more", len(found)-named))
		}
		return finding{status: worst, text: strings.Join(found, "\n"), about: s.tools}
	}
}

func judgeSchema(s *subject, text gjson.Result, ofObject bool) finding {
	switch {
	case !text.Exists():
		return breach("it is missing")
	case !text.IsObject():
		return breach("it is %s, not an object", excerpt(text.Raw))
	case ofObject && text.Get("type").Str != "object":
		return breach(`its type is not "object"`)
	}
	parsed := schema.New(rawjson.Value(text.Raw))
	if err := parsed.Malformed(); err != nil {
		if s.Protocol < mcp.Legacy { // no dialect was named yet
			return doubt("%v", err)
		}
		return breach("%v", err)
	}
	// Our validator knows two dialects, and not every regular expression.
	if err := parsed.Validate("{}"); errors.Is(err, schema.ErrUnusable) {
		return remark("not every client can use it: %s", excerpt(err.Error()))
	}
	return finding{}
}

func judgeMirrors(_ *subject, tool gjson.Result) finding {
	if _, err := schema.New(rawjson.Value(tool.Get("inputSchema").Raw)).Mirrors(); err != nil {
		return breach("%s", excerpt(err.Error()))
	}
	return finding{}
}

func judgeToolName(_ *subject, tool gjson.Result) finding {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
	name := tool.Get("name").Str
	switch rest := strings.TrimLeft(name, allowed); {
	case rest != "":
		return breach("holds %.1q", rest)
	case name == "" || len(name) > maxToolName:
		return breach("has %d characters", len(name))
	}
	return finding{}
}

// inspectDuplicates reads the pages as they came, since a listing drops what it has seen.
func inspectDuplicates(s *subject) finding {
	seen := map[string]bool{}
	for _, page := range s.toolPages {
		for name := range gjson.Get(page.Response.Body, "result.tools.#.name").Values() {
			if seen[name.Str] {
				listing := s.tools
				listing.probe.traced = true
				return breach("%.60q is listed twice", name.Str).on(listing)
			}
			seen[name.Str] = true
		}
	}
	return finding{}
}

func judgeAnnotations(_ *subject, tool gjson.Result) finding {
	hints := tool.Get("annotations")
	for _, name := range []string{"readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"} {
		if hint := hints.Get(name); hint.Exists() && !hint.IsBool() {
			return breach("%s is %s, not true or false", name, excerpt(hint.Raw))
		}
	}
	switch readOnly, destructive := hints.Get("readOnlyHint"), hints.Get("destructiveHint"); {
	case readOnly.Bool() && destructive.Bool():
		return remark("both read-only and destructive")
	case !readOnly.Exists() && !destructive.Exists():
		return remark("no hint")
	}
	return finding{}
}
