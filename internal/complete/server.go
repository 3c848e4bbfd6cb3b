package complete

import (
	"context"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/yosida95/uritemplate/v3"

	"mcpdig/internal/cache"
	"mcpdig/internal/call"
	"mcpdig/internal/items"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
	"mcpdig/internal/secret"
	"mcpdig/internal/verdict"
)

// A Server gives the candidates that come from one MCP server. Each method
// returns when its context ends, with whatever was known before.
type Server struct {
	// Session is nil if the server may not be asked, and Cache if nothing is remembered of it.
	Session *call.Session
	Cache   *cache.Server
	// MaxAge is how long a listing is used beyond its ttlMs, and how long a failure to renew it is not repeated.
	MaxAge time.Duration
}

// Tools offers the names of the tools.
func (s Server) Tools(ctx context.Context) []Candidate { return s.names(ctx, mcp.ListTools, "name") }

// Prompts offers the names of the prompts.
func (s Server) Prompts(ctx context.Context) []Candidate {
	return s.names(ctx, mcp.ListPrompts, "name")
}

// URIs offers the resources and the templates, and the URIs that the server
// suggests for a template which typed has reached the first variable of.
func (s Server) URIs(ctx context.Context, typed string) []Candidate {
	uris, templates := s.names(ctx, mcp.ListResources, "uri"), s.names(ctx, mcp.ListTemplates, "uriTemplate")
	for _, template := range templates {
		uris = append(uris, s.fill(ctx, template.Value, typed)...)
	}
	return append(uris, templates...)
}

// fill expands a template of one variable with each value that the server has for it.
func (s Server) fill(ctx context.Context, text, typed string) []Candidate {
	head, _, _ := strings.Cut(text, "{")
	start, reached := strings.CutPrefix(typed, head)
	names := variables(text)
	switch {
	case len(names) != 1 || strings.Contains(start, "{") || typed == "":
		return nil
	case !reached: // Tab is to stop before the variable, not to write the template out
		return []Candidate{{Value: head, Partial: true}}
	}
	var uris []Candidate
	for _, value := range s.suggest(ctx, templateRef(text), names[0], start, "") {
		filling, _ := items.Parse(nil, string(rawjson.Value("").With(names[0], rawjson.Quote(value))), nil) // an object is always valid
		if uri, err := filling.Expand(text); err == nil {
			uris = append(uris, Candidate{Value: uri})
		}
	}
	return uris
}

// ToolItems offers a tool's arguments, and the values that its schema lists.
func (s Server) ToolItems(ctx context.Context, tool string, it Items) []Candidate {
	arguments := s.find(ctx, mcp.ListTools, tool).Get("inputSchema").Raw
	return it.complete(it.slots(schema.New(rawjson.Value(arguments))))
}

// PromptItems offers a prompt's arguments, and the values that the server suggests.
func (s Server) PromptItems(ctx context.Context, prompt string, it Items) []Candidate {
	var fields []schema.Field
	for _, a := range s.find(ctx, mcp.ListPrompts, prompt).Get("arguments").Array() {
		fields = append(fields, schema.Field{Name: a.Get("name").Str, Description: a.Get("description").Str, Required: a.Get("required").Bool()})
	}
	return s.suggested(ctx, rawjson.Value(`{"type":"ref/prompt"}`).With("name", rawjson.Quote(prompt)), fields, it)
}

// TemplateItems offers a template's variables, and the values that the server suggests.
func (s Server) TemplateItems(ctx context.Context, template string, it Items) []Candidate {
	var fields []schema.Field
	for _, name := range variables(template) {
		fields = append(fields, schema.Field{Name: name})
	}
	return s.suggested(ctx, templateRef(template), fields, it)
}

func variables(text string) []string {
	template, err := uritemplate.New(text)
	if err != nil {
		return nil
	}
	return template.Varnames()
}

func templateRef(template string) rawjson.Value {
	return rawjson.Value(`{"type":"ref/resource"}`).With("uri", rawjson.Quote(template))
}

// suggested completes items whose values the server knows. It is told the other
// values on the line, but for those that name a file or look like a secret.
func (s Server) suggested(ctx context.Context, ref rawjson.Value, fields []schema.Field, it Items) []Candidate {
	var others rawjson.Value
	slots := make([]slot, len(fields))
	for i, f := range fields {
		slots[i] = slot{key: schema.EscapeKey(f.Name), Field: f, suggest: func(typed string) []string {
			return s.suggest(ctx, ref, f.Name, typed, others)
		}}
		for _, item := range it.Given {
			if value, ok := strings.CutPrefix(item, slots[i].key+"="); ok && !strings.HasPrefix(value, "@") && secret.Words([]string{item})[0] == item {
				others = others.With(f.Name, rawjson.Quote(value))
			}
		}
	}
	return it.complete(slots)
}

func (s Server) suggest(ctx context.Context, ref rawjson.Value, name, typed string, others rawjson.Value) []string {
	argument := rawjson.Value("").With("name", rawjson.Quote(name)).With("value", rawjson.Quote(typed))
	params := rawjson.Value("").With("ref", ref).With("argument", argument)
	if others != "" {
		params = params.With("context", rawjson.Value("").With("arguments", others))
	}
	answer := s.ask(ctx, func() call.Outcome { return s.Session.Send(ctx, mcp.Complete, params) })
	var values []string
	for value := range answer.Data.Get("completion.values").Values() {
		if value.Str != "" {
			values = append(values, value.Str)
		}
	}
	return values
}

func (s Server) names(ctx context.Context, method, field string) []Candidate {
	var names []Candidate
	for item := range s.listing(ctx, method).Values() {
		description := item.Get("description").Str
		if description == "" {
			description = item.Get("title").Str
		}
		names = append(names, Candidate{Value: item.Get(field).Str, Description: description})
	}
	return names
}

func (s Server) find(ctx context.Context, method, name string) gjson.Result {
	for item := range s.listing(ctx, method).Values() {
		if item.Get("name").Str == name {
			return item
		}
	}
	return gjson.Result{}
}

// listing prefers a recent list to the server's, and the server's to an old one.
func (s Server) listing(ctx context.Context, method string) gjson.Result {
	var known cache.Listing
	if s.Cache != nil {
		known = s.Cache.Listing(method)
	}
	recent := func(moment time.Time) bool { return time.Since(moment).Abs() < s.MaxAge }
	if known.Items != "" && (known.Fresh() || recent(known.Fetched) || recent(s.Cache.Missed(method))) {
		return gjson.Parse(string(known.Items))
	}
	switch v := s.ask(ctx, func() call.Outcome { return s.Session.List(ctx, method) }); {
	case v.Class == verdict.OK:
		known.Items = v.Data
	case s.Cache == nil || s.Session == nil:
	case v.RPCCode != nil && *v.RPCCode == mcp.MethodNotFound: // many servers have resources and no templates
		known = cache.Listing{Items: rawjson.Array(), Fetched: time.Now()}
		s.Cache.KeepListing(method, known)
	case known.Items != "":
		s.Cache.KeepMissed(method)
	}
	return gjson.Parse(string(known.Items))
}

// ask returns the verdict on a request, or the zero Verdict if there is none in
// time. It does not wait for a request that is given up to take its leave.
func (s Server) ask(ctx context.Context, request func() call.Outcome) (v verdict.Verdict) {
	if s.Session == nil || ctx.Err() != nil {
		return v
	}
	done := make(chan verdict.Verdict, 1)
	go func() { done <- request().Verdict }()
	select {
	case v = <-done:
	case <-ctx.Done():
	}
	return v
}
