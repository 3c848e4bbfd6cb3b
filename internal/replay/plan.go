// Package replay turns a record back into a request, and compares what comes of it.
package replay

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/items"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/record"
	"mcpdig/internal/schema"
	"mcpdig/internal/shellword"
	"mcpdig/internal/verdict"
)

// A Plan is a recorded request as it was before any question was answered.
type Plan struct {
	Method string
	// Name is the tool, the prompt or the URI.
	Name string
	// Params holds all but the arguments of a tool or a prompt, which are in Arguments.
	Params    rawjson.Value
	Arguments rawjson.Value
	// Raw, if set, goes out byte for byte in place of the rest.
	Raw *string
	// Revision is the one that the call was made in, if that is known.
	Revision string
}

// Read returns the plan of a record, less all that was good for one use only.
func Read(r record.Record, dialects []verdict.Dialect) (Plan, error) {
	first, left := r.First()
	body := first.Request.Body
	switch {
	case !left:
		return Plan{}, errors.New("that call never got past the handshake, so the record holds no request\nmake the call anew")
	case body == "" && !r.Settings.Raw:
		return Plan{}, errors.New("the record holds a reply, but not its request\nmake the call anew with `mcpdig call`")
	}
	p := Plan{Method: first.Request.Method, Name: first.Request.Name, Revision: first.Protocol}
	if !rawjson.Valid(body) || p.Method == "" {
		if first.Request.CutFrom > 0 || record.Withheld(body) {
			return Plan{}, errors.New("the request was not stored whole\nsend it anew with `mcpdig call` or `mcpdig raw`")
		}
		p.Raw = &body
		return p, nil
	}
	spent := append(verdict.TokenArguments(dialects), "requestState", "inputResponses")
	if r.Settings.Raw && !record.Withheld(body) && !slices.ContainsFunc(spent, func(key string) bool { return strings.Contains(body, key) }) {
		p.Raw = &body
		return p, nil
	}
	p.Params = rawjson.Value(gjson.Get(body, "params").Raw)
	p.Params = p.Params.With("requestState", "").With("inputResponses", "").With("task", "").With("_meta", ownMeta(p.Params))
	if p.HasArguments() {
		p.Arguments, p.Params = rawjson.Value(p.Params.Get("arguments").Raw), p.Params.With("arguments", "")
		if p.Arguments.Members() != nil {
			for _, token := range verdict.TokenArguments(dialects) {
				p.Arguments = p.Arguments.With(token, "")
			}
		}
	}
	return p, nil
}

// ownMeta returns what the caller put in _meta beyond what every client does.
func ownMeta(params rawjson.Value) rawjson.Value {
	own := slices.DeleteFunc(rawjson.Value(params.Get("_meta").Raw).Members(), func(m rawjson.Member) bool {
		return strings.HasPrefix(m.Key, "io.modelcontextprotocol/") || record.Withheld(string(m.Value)) ||
			slices.Contains([]string{"progressToken", "traceparent", "tracestate"}, m.Key)
	})
	if len(own) == 0 {
		return ""
	}
	return rawjson.Object(own...)
}

// HasArguments reports whether items override the arguments, and not the params.
func (p Plan) HasArguments() bool { return p.Method == mcp.CallTool || p.Method == mcp.GetPrompt }

// Harmless reports whether the protocol itself says that the request changes nothing.
func (p Plan) Harmless() bool {
	_, listing := mcp.ListField[p.Method]
	return listing || slices.Contains([]string{mcp.ReadResource, mcp.GetPrompt, mcp.Discover, mcp.Initialize, mcp.Ping, mcp.GetTask, mcp.TaskResult}, p.Method)
}

// Override lays items over what was stored, or puts them in its place if they
// are whole. It refuses to go on with a value that was hidden or cut.
func (p Plan) Override(overrides items.Items, whole bool) (items.Items, error) {
	stored := p.Params
	if p.HasArguments() {
		stored = p.Arguments
	}
	given := overrides.Build(schema.Schema{})
	switch {
	case p.Raw != nil && given != "{}":
		return overrides, errors.New("that request went out byte for byte, so items cannot change it\nsend a changed body with `mcpdig raw`")
	case whole:
		return overrides, nil
	case stored.Members() == nil && record.Withheld(string(stored)):
		return overrides, errors.New("the record does not hold the arguments\nsupply all of them with --args")
	case stored.Members() == nil:
		stored = "{}"
	}
	merged := overrides.Over(stored)
	supplied := withheld("", gjson.Parse(string(given)))
	missing := slices.DeleteFunc(withheld("", gjson.Parse(string(merged.Build(schema.Schema{})))),
		func(item string) bool { return slices.Contains(supplied, item) })
	if len(missing) > 0 {
		missing = missing[:min(len(missing), 10)]
		return merged, fmt.Errorf("the record does not hold the value of %s: it was hidden or cut\nsupply it, as in %s",
			strings.Join(missing, ", "), shellword.Quote(missing[0]+"=VALUE"))
	}
	return merged, nil
}

// withheld returns the item keys, under key, of the values that were not stored whole.
func withheld(key string, value gjson.Result) []string {
	switch {
	case !record.Withheld(value.Raw):
		return nil
	case !value.IsObject():
		return []string{key}
	}
	var keys []string
	for name, member := range value.All() {
		step := schema.EscapeKey(name.Str)
		if key != "" {
			step = key + "[" + step + "]"
		}
		keys = append(keys, withheld(step, member)...)
	}
	return keys
}
