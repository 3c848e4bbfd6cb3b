package call

import (
	"context"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"mcpdig/internal/client"
	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
	"mcpdig/internal/verdict"
)

// List fetches every page of a listing. The outcome's data holds the items.
func (s *Session) List(ctx context.Context, method string) Outcome {
	j := s.newJob(client.Request{Method: method})
	return j.finish(j.list(ctx))
}

// list fetches the pages and keeps them, unless a dry run holds that back.
func (j *job) list(ctx context.Context) Outcome {
	if j.config.DryRun {
		return j.run(ctx)
	}
	outcome := j.fetchPages(ctx)
	if listing := j.keep(j.request.Method, outcome); j.request.Method == mcp.ListTools && listing.Items != "" {
		j.setTools(listing)
	}
	return outcome
}

func (j *job) fetchPages(ctx context.Context) Outcome {
	var pages []exchange.Exchange
	for pager, more := j.client.Pager(), true; more; {
		j.exchanges = nil // each page is judged alone, and all of them once at the end
		if j.deliver(ctx); j.verdict.Class == verdict.OK {
			j.request.Params, more = pager.Next(j.last)
			j.exchanges[len(j.exchanges)-1].Failure = j.last.Failure
		} else {
			more = false
		}
		pages = append(pages, j.exchanges...)
	}
	if len(pages) > len(j.exchanges) || j.last.Failure != nil {
		j.exchanges = pages
		j.judge()
	}
	return j.outcome()
}

// Tools lists the tools, leaving out with a warning those that may not be called.
func (s *Session) Tools(ctx context.Context) Outcome {
	outcome := s.List(ctx, mcp.ListTools)
	v := &outcome.Verdict
	if v.Class != verdict.OK {
		return outcome
	}
	var valid []rawjson.Value
	for tool := range gjson.Parse(string(v.Data)).Values() {
		if _, err := schema.New(rawjson.Value(tool.Get("inputSchema").Raw)).Mirrors(); err != nil {
			message := fmt.Sprintf("the tool %.130q is left out: %v", tool.Get("name").Str, err)
			v.Warnings = append(v.Warnings, exchange.Warning{Code: "invalid_tool", Message: message})
		} else {
			valid = append(valid, rawjson.Value(tool.Raw))
		}
	}
	v.Data = rawjson.Array(valid...)
	v.Payload = string(v.Data)
	return outcome
}

// Resources lists resources and then templates, as one listing.
func (s *Session) Resources(ctx context.Context) Outcome {
	j := s.newJob(client.Request{Method: mcp.ListResources})
	return j.finish(s.withTemplates(ctx, j.list(ctx)))
}

func (s *Session) withTemplates(ctx context.Context, outcome Outcome) Outcome {
	v := &outcome.Verdict
	if v.Class != verdict.OK {
		return outcome
	}
	templates := s.newJob(client.Request{Method: mcp.ListTemplates}).list(ctx)
	if code := templates.Verdict.RPCCode; code != nil && *code == mcp.MethodNotFound {
		return outcome // many servers have resources and no templates
	}
	if templates.Verdict.Class != verdict.OK {
		return templates
	}
	outcome.Exchanges = append(outcome.Exchanges, templates.Exchanges...)
	v.Data = rawjson.Array(slices.Concat(elements(v.Data), elements(templates.Verdict.Data))...)
	v.Payload = string(v.Data)
	v.ElapsedMS += templates.Verdict.ElapsedMS
	for _, warning := range templates.Verdict.Warnings {
		if !slices.Contains(v.Warnings, warning) {
			v.Warnings = append(v.Warnings, warning)
		}
	}
	return outcome
}

func elements(array rawjson.Value) []rawjson.Value {
	var all []rawjson.Value
	for element := range gjson.Parse(string(array)).Values() {
		all = append(all, rawjson.Value(element.Raw))
	}
	return all
}
