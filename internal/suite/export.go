package suite

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/client"
	"mcpdig/internal/config"
	"mcpdig/internal/exchange"
	"mcpdig/internal/expect"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/record"
	"mcpdig/internal/replay"
	"mcpdig/internal/verdict"
)

// A draft is a suite being written from records. Whatever they hold goes in as
// JSON, which is YAML, so that none of it can be read as a key or a variable.
type draft struct {
	strings.Builder
	// variables stand for what the records do not hold.
	variables []string
}

// Export returns a suite that makes the recorded calls again, and expects what came of them.
func Export(records []record.Record, dialects []verdict.Dialect) (string, error) {
	var d draft
	server, err := serverOf(records)
	if err != nil {
		return "", err
	}
	fmt.Fprintf(&d, "version: %d\n", Version)
	if server == "" {
		d.WriteString("# Name the server here, or with --server.\n")
	} else {
		fmt.Fprintf(&d, "server: %s\n", literal(server))
	}
	d.WriteString("tests:\n")
	for _, r := range records {
		plan, err := replay.Read(r, dialects)
		if err != nil {
			return "", fmt.Errorf("%s: %w", r.ID, err)
		}
		d.step(r, plan)
	}
	if d.variables == nil {
		return d.String(), nil
	}
	return "# Set these in the environment, or with --var: " + strings.Join(d.variables, ", ") + "\n" + d.String(), nil
}

// serverOf returns "" unless a call that was made on this machine says where it went.
func serverOf(records []record.Record) (server string, err error) {
	imported := false
	for _, r := range records {
		switch {
		case r.Origin == record.Imported:
			imported = true
		case server != "" && server != r.Server:
			return "", errors.New("the calls went to several servers, and a suite has one\nexport the calls of each server apart")
		default:
			server = r.Server
		}
	}
	if imported || record.Withheld(server) {
		return "", nil
	}
	return server, nil
}

// literal quotes text so that it has no variable in it.
func literal(text string) string { return string(rawjson.Quote(strings.ReplaceAll(text, "${", "$${"))) }

func (d *draft) key(key, value string) {
	if value != "" {
		fmt.Fprintf(d, "    %s: %s\n", key, value)
	}
}

func (d *draft) step(r record.Record, plan replay.Plan) {
	v, asked := firstWord(r)
	name := strings.TrimSpace(cmp.Or(plan.Name, plan.Method, string(Raw))) + ": " + cmp.Or(v.Code, string(v.Class))
	fmt.Fprintf(d, "  - name: %s\n", rawjson.Quote(name))
	d.request(plan)
	d.settings(r, plan)
	if asked {
		d.WriteString("    # Answers are not exported. To go past the question, add answer: yes and change what is expected.\n")
	}
	d.WriteString("    expect:\n")
	for _, fact := range []string{"class", "code", "ran", "rpc_code", "upstream_status"} {
		if value := v.Get(fact); value.Exists() && !record.Withheld(value.Raw) {
			fmt.Fprintf(d, "      - %s: %s\n", fact, d.value("", value))
		}
	}
	if v.Class == verdict.TransportError && v.HTTPStatus != 0 {
		fmt.Fprintf(d, "      - http_status: %d\n", v.HTTPStatus)
	}
	if !asked {
		checks := typeChecks("data", v.Get("data"), 0)
		for _, check := range checks[:min(len(checks), maxTypeChecks)] {
			fmt.Fprintf(d, "      - %s\n", check)
		}
	}
}

// firstWord returns the verdict that a call has when nobody answers the server.
func firstWord(r record.Record) (v verdict.Verdict, asked bool) {
	v = r.Judged()
	for i, ex := range r.Exchanges {
		ex.Unanswered = slices.DeleteFunc(slices.Concat(ex.Events, ex.Unanswered), func(event string) bool { return gjson.Get(event, "method").Str != mcp.Elicit })
		round := verdict.Judge([]exchange.Exchange{ex}, verdict.Options{})
		if wentOn := i < len(r.Exchanges)-1 || len(ex.Unanswered) > 0 || v.Class != verdict.OK; wentOn && len(round.Questions) > 0 && !r.Settings.Raw {
			return round, true
		}
	}
	return v, false
}

func (d *draft) request(plan replay.Plan) {
	// A kind of step says the name or the URI, and no other parameter.
	only := len(plan.Params.Members()) == 1
	kind, subject, args := RPC, rawjson.Quote(plan.Method), plan.Params.With("arguments", plan.Arguments)
	switch name, uri := plan.Params.Get("name"), plan.Params.Get("uri"); {
	case plan.Raw != nil:
		d.key(string(Raw), literal(*plan.Raw))
		return
	case !plan.HasArguments() && (plan.Method != mcp.ReadResource || !only || uri.Str == ""):
		args = plan.Params
	case plan.Method == mcp.ReadResource:
		kind, subject, args = Read, rawjson.Value(uri.Raw), ""
	case only && name.Str != "" && strings.HasPrefix(string(plan.Arguments), "{"):
		kind, subject, args = Call, rawjson.Value(name.Raw), plan.Arguments
		if plan.Method == mcp.GetPrompt {
			kind = Prompt
		}
	}
	d.key(string(kind), d.value(string(kind), gjson.Parse(string(subject))))
	if len(args.Members()) > 0 {
		d.key("args", d.value("", gjson.Parse(string(args))))
	}
}

func (d *draft) settings(r record.Record, plan replay.Plan) {
	if r.Origin != record.Called {
		if slices.Contains(mcp.Revisions, plan.Revision) {
			d.key("protocol", plan.Revision)
		}
		return
	}
	was := r.Settings
	d.key("protocol", was.Protocol)
	if was.Envelope != "" {
		d.key("envelope", literal(was.Envelope))
	}
	if was.Capabilities != nil && !slices.Equal(was.Capabilities, client.DefaultCapabilities) {
		d.key("capabilities", string(rawjson.Marshal(was.Capabilities)))
	}
	headers := map[string]string{}
	if first, _ := r.First(); !config.IsName(r.Server) { // a named server has its own
		for name, values := range first.Request.Header {
			if value := strings.Join(values, ", "); record.Withheld(value) && !strings.HasPrefix(name, "Mcp-") {
				headers[name] = value
			}
		}
	}
	if was.TokenEnv != "" || r.Token.Kind == record.OAuthToken {
		delete(headers, "Authorization")
		delete(headers, "Dpop")
	}
	for name, values := range was.Header {
		headers[name] = strings.Join(values, ", ")
	}
	if len(headers) > 0 {
		d.key("headers", d.value("", gjson.Parse(string(rawjson.Marshal(headers)))))
	}
	if isName(was.TokenEnv) {
		d.key("token", d.reference(was.TokenEnv))
	}
}

// value writes JSON as a suite reads it, with a variable named after its place for each string that was withheld.
func (d *draft) value(place string, value gjson.Result) string {
	var parts []string
	for key, part := range value.All() {
		if value.IsObject() {
			parts = append(parts, string(rawjson.Quote(key.Str))+": "+d.value(place+"_"+key.Str, part))
		} else if value.IsArray() {
			parts = append(parts, d.value(place+"_"+strconv.Itoa(len(parts)), part))
		}
	}
	switch {
	case value.IsObject():
		return "{" + strings.Join(parts, ", ") + "}"
	case value.IsArray():
		return "[" + strings.Join(parts, ", ") + "]"
	case value.Type != gjson.String:
		return value.Raw
	case record.Withheld(value.Str):
		words := strings.FieldsFunc("hidden_"+place, func(r rune) bool { return r == '_' || r == '-' || !isName(string(r)) })
		return d.reference(strings.ToUpper(strings.Join(words, "_")))
	}
	return literal(value.Str)
}

func (d *draft) reference(name string) string {
	if !slices.Contains(d.variables, name) {
		d.variables = append(d.variables, name)
	}
	return `"${` + name + `}"`
}

const (
	maxTypeChecks = 40
	maxTypeDepth  = 3
)

// typeChecks asserts the part of a shape that holds from one call to the next:
// not what is in an array, not a null, and not a key that looks like an id.
func typeChecks(path string, value gjson.Result, depth int) []string {
	if value.Type == gjson.Null || value.Type == gjson.String && record.Withheld(value.Str) {
		return nil
	}
	var checks []string
	if value.IsObject() && depth < maxTypeDepth {
		members := value.Map()
		for _, key := range slices.Sorted(maps.Keys(members)) {
			if isName(key) && !strings.ContainsAny(key, "0123456789") && key != "_meta" {
				checks = append(checks, typeChecks(path+"."+key, members[key], depth+1)...)
			}
		}
	}
	if checks == nil {
		return []string{fmt.Sprintf("%s %s %s", path, expect.Type, expect.TypeOf(value))}
	}
	return checks
}
