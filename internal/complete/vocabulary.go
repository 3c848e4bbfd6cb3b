package complete

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"mcpdig/internal/config"
	"mcpdig/internal/history"
	"mcpdig/internal/mcp"
	"mcpdig/internal/verdict"
)

// Methods lists what a client can ask of a server.
func Methods() []Candidate {
	return []Candidate{
		{Value: mcp.ListTools, Description: "one page of tools"},
		{Value: mcp.CallTool, Description: "name, arguments"},
		{Value: mcp.ListResources, Description: "one page of resources"},
		{Value: mcp.ListTemplates, Description: "one page of templates"},
		{Value: mcp.ReadResource, Description: "uri"},
		{Value: mcp.ListPrompts, Description: "one page of prompts"},
		{Value: mcp.GetPrompt, Description: "name, arguments"},
		{Value: mcp.Complete, Description: "ref, argument"},
		{Value: mcp.Discover, Description: "revisions and capabilities (2026)"},
		{Value: mcp.Listen, Description: "notifications (2026)"},
		{Value: mcp.GetTask, Description: "taskId"},
		{Value: mcp.CancelTask, Description: "taskId"},
		{Value: mcp.UpdateTask, Description: "taskId, inputResponses (2026)"},
		{Value: mcp.TaskResult, Description: "taskId (2025)"},
		{Value: "tasks/list", Description: "one page of tasks (2025)"},
		{Value: mcp.Initialize, Description: "the handshake (2025)"},
		{Value: mcp.Ping, Description: "a sign of life (2025)"},
		{Value: mcp.SetLogLevel, Description: "level (2025)"},
		{Value: mcp.Subscribe, Description: "uri (2025)"},
		{Value: mcp.Unsubscribe, Description: "uri (2025)"},
	}
}

// Meanings offers codes, each with what it means.
func Meanings(meanings []verdict.Meaning) []Candidate {
	codes := make([]Candidate, len(meanings))
	for i, m := range meanings {
		codes[i] = Candidate{Value: m.Code, Description: m.Meaning}
	}
	return codes
}

// Servers offers names, each with where it comes from.
func Servers(servers []config.Summary) []Candidate {
	var names []Candidate
	for _, s := range servers {
		name := Candidate{Value: s.Name, Description: s.Source}
		if s.NeedsConsent {
			name.Description += ", not yet allowed"
		}
		names = append(names, name)
	}
	return names
}

// maxIDs is as many as a person would look through.
const maxIDs = 40

// IDs offers the ids of the newest calls, each with what the call was.
func IDs(store *history.Store, typed string) []Candidate {
	calls, _ := store.IDs(typed, maxIDs)
	var ids []Candidate
	for _, e := range calls {
		words := []string{cmp.Or(e.Name, e.Method), cmp.Or(e.Code, string(e.Class)), "", e.Server}
		if !e.Time.IsZero() {
			words[2] = humanize.Time(e.Time)
		}
		words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
		ids = append(ids, Candidate{Value: e.ID, Description: strings.Join(words, ", ")})
	}
	return append(ids, Candidate{Value: history.Last, Description: "the newest call"})
}

// Recorded offers one field of the newest calls, such as their server.
func Recorded(store *history.Store, field func(history.Entry) string) []Candidate {
	const depth = 1000
	calls, _ := store.List(history.Filter{Limit: depth})
	values := make([]Candidate, len(calls))
	for i, e := range calls {
		values[i].Value = field(e)
	}
	return values
}
