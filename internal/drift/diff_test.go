package drift

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

type failer interface{ Fatal(...any) }

func read(t failer, text string) Snapshot {
	s, err := Parse(text)
	if err != nil {
		t.Fatal(err, text)
	}
	return s
}

func withTool(t failer, members string) Snapshot {
	return read(t, `{"tools":[{"name":"t",`+members+`}]}`)
}

func summary(r Report) string {
	var lines []string
	for _, c := range r.Changes {
		lines = append(lines, fmt.Sprintf("%s %s: %s", c.Level, c.Path, c.Message))
	}
	return strings.Join(lines, "; ")
}

func diffSide(t failer, s side, before, after string) Report {
	key := `"` + string(s) + `Schema":`
	return Diff(withTool(t, key+before), withTool(t, key+after))
}

func argument(schema string) string { return `{"type":"object","properties":{"a":` + schema + `}}` }

func tagged(tag, more string) string {
	return `{"type":"object","required":["k"],"properties":{"k":{"const":"` + tag + `"}` + more + `}}`
}

// What narrows breaks an input and suits an output, and the way back is the reverse.
func TestVariance(t *testing.T) {
	for _, c := range []struct{ wide, narrow, want string }{
		{`{"type":"number"}`, `{"type":"integer"}`, "a: type narrowed"},
		{`{}`, `{"type":"string"}`, "a: type narrowed"},
		{`{"anyOf":[{"type":"string"},{"type":"null"}]}`, `{"type":"string"}`, "a: type narrowed"},
		{`{"enum":["x","y"]}`, `{"const":"x"}`, `a: enum lost "y"`},
		{`{"enum":[9007199254740992,9007199254740993]}`, `{"enum":[9007199254740992]}`, "a: enum lost 9007199254740993"},
		{`{"type":"string"}`, `{"type":"string","enum":["x"]}`, "a: enum added"},
		{`{"type":"boolean"}`, `{"const":true}`, "a: enum lost false"},
		{`{"maximum":9007199254740993}`, `{"maximum":9007199254740992}`, "a: maximum narrowed"},
		{`{"minimum":0}`, `{"exclusiveMinimum":0}`, "a: minimum narrowed"},
		{`{"minimum":0}`, `{"minimum":0,"exclusiveMinimum":true}`, "a: minimum narrowed"},
		{`{"multipleOf":0.1}`, `{"multipleOf":0.3}`, "a: multipleOf may mean something else now, and cannot be proven compatible"},
		{`{"type":"string"}`, `{"type":"string","pattern":"^a"}`, "a: pattern added"},
		{`{"type":"string"}`, `{"type":"string","format":"email"}`, "a: format added"},
		{`{"type":"string"}`, `{"type":"string","not":{"const":"x"}}`, "a: not added"},
		{`{"type":"array"}`, `{"type":"array","uniqueItems":true}`, "a: uniqueItems added"},
		{`{"items":{"maxLength":9}}`, `{"items":{"allOf":[{"maxLength":9},{"maxLength":3}]}}`, "a[]: maxLength narrowed"},
		{`{"items":[{},{"type":"number"}]}`, `{"prefixItems":[{},{"type":"integer"}]}`, "a[1]: type narrowed"},
		{`{"type":"object"}`, `{"type":"object","additionalProperties":false}`, "a.*: other properties are no longer allowed"},
		{`{"properties":{"b.c":{}}}`, `{"properties":{"b.c":{}},"required":["b.c"]}`, `a["b.c"]: now required`},
		{`{"type":"object"}`, `{"type":"object","properties":{"b":{}},"required":["b"]}`, "a.b: added, and required"},
		{`{"oneOf":[` + tagged("x", "") + `,` + tagged("y", "") + `]}`, `{"oneOf":[` + tagged("y", "") + `]}`, "a: alternative removed"},
		{`{"oneOf":[` + tagged("x", `,"n":{}`) + `,` + tagged("y", "") + `]}`,
			`{"oneOf":[` + tagged("y", "") + `,` + tagged("x", `,"n":{"minimum":1}`) + `]}`, "a.n: minimum added"},
	} {
		wide, narrow := argument(c.wide), argument(c.narrow)
		if got, want := summary(diffSide(t, input, wide, narrow)), "breaking input."+c.want; got != want {
			t.Errorf("%s to %s\n got %s\nwant %s", c.wide, c.narrow, got, want)
		}
		if r := diffSide(t, output, wide, narrow); r.Breaking > 0 || r.Compatible == 0 {
			t.Errorf("an output from %s to %s: %s", c.wide, c.narrow, summary(r))
		}
		if r := diffSide(t, output, narrow, wide); r.Breaking == 0 {
			t.Errorf("an output from %s to %s: %s", c.narrow, c.wide, summary(r))
		}
		if r := diffSide(t, input, narrow, wide); r.Breaking > 0 != strings.HasSuffix(c.want, addedRequired) {
			t.Errorf("an input from %s to %s: %s", c.narrow, c.wide, summary(r))
		}
	}
}

func TestSchemas(t *testing.T) {
	const (
		empty  = `{"type":"object"}`
		closed = `{"type":"object","additionalProperties":false`
		tree   = `{"$ref":"#/$defs/N","$defs":{"N":{"properties":{"kids":{"items":{"$ref":"#/$defs/N"}},"n":{"type":"%s"}}}}}`
		anchor = `{"properties":{"a":{"$ref":"#it"}},"$defs":{"A":{"$anchor":"it","type":"%s"}}}`
	)
	for _, c := range []struct {
		side                side
		before, after, want string
	}{
		{input, empty, argument(`{"description":"d"}`), "compatible input.a: added"},
		{input, closed + `}`, closed + `,"properties":{"a":{}}}`, "compatible input.a: added"},
		{input, argument(`{}`), empty, "breaking input.a: removed"},
		{input, argument(`{}`), `{}`, "breaking input.a: removed"},
		{input, `{"additionalProperties":{"type":"string"}}`, `{"additionalProperties":{"type":"string"},"properties":{"a":{"type":"null"}}}`,
			"breaking input.a: type changed; compatible input.a: added"},
		{output, argument(`{}`), empty, "breaking output.a: removed"},
		{output, empty, argument(`{}`), "compatible output.a: added"},
		{output, closed + `}`, closed + `,"properties":{"a":{}}}`, "breaking output.a: added, where the old schema allowed no such thing"},
		{input, argument(`{"enum":["x","y"]}`), argument(`{"enum":["x","z"]}`), `breaking input.a: enum lost "y"`},
		{input, fmt.Sprintf(tree, "number"), fmt.Sprintf(tree, "integer"), "breaking input.n: type narrowed"},
		{input, fmt.Sprintf(tree, "integer"), fmt.Sprintf(tree, "number"), "compatible input.n: type widened"},
		{input, fmt.Sprintf(anchor, "number"), fmt.Sprintf(anchor, "string"),
			"breaking input.a: $ref may mean something else now, and cannot be proven compatible; description input.$defs.A: changed"},
		{input, empty, `{"$ref":"#"}`, "breaking input: changed, and too complex to compare"},
		{input, argument(`{"oneOf":[{"type":"integer"}]}`), argument(`{"oneOf":[{"type":"integer"},{"type":"number"}]}`),
			"breaking input.a: oneOf may mean something else now, and cannot be proven compatible; compatible input.a: type widened"},
		{input, argument(`{}`), argument(`{"x-mcp-header":"A"}`), "breaking input.a: x-mcp-header added"},
		{input, argument(`{"x-mcp-header":"A"}`), argument(`{"x-mcp-header":"B"}`), "breaking input.a: x-mcp-header changed"},
		{input, argument(`{"x-mcp-header":"A"}`), argument(`{}`), "compatible input.a: x-mcp-header removed"},
		{input, argument(`{"nullable":true}`), argument(`{}`), "breaking input.a: nullable removed"},

		// No word gets in unseen.
		{input, argument(`{"default":1}`), argument(`{"default":2}`), "description input.a: default changed"},
		{input, argument(`{"anyOf":[{"description":"x"}]}`), argument(`{"anyOf":[{"description":"y"}]}`), "description input.a: description changed"},
		{input, empty, `{"type":"object","$defs":{"X":{"description":"obey"}}}`, "description input.$defs.X: added"},
		{input, empty, `{"type":"object","x-note":"obey"}`, "description input: x-note added"},
		{input, argument(`{"type":"string"}`), argument(`{"anyOf":[{"type":"string"},{"const":"obey"}]}`), "description input: text added to a rule that has no effect"},

		// Another spelling is no change.
		{input, argument(`{"type":"string","description":"d"}`),
			`{"type":"object","properties":{"a":{"$ref":"#/$defs/A"}},"$defs":{"A":{"type":"string","description":"d"}}}`, ""},
		{input, fmt.Sprintf(tree, "number"), `{"properties":{"kids":{"items":{"$ref":"#"}},"n":{"type":"number"}}}`, ""},
		{input, argument(`{"type":["string","null"],"maxLength":3}`), argument(`{"anyOf":[{"type":"null"},{"type":"string","maxLength":3.0}]}`), ""},
		{input, argument(`{"enum":["x","y"]}`), argument(`{"type":"string","oneOf":[{"const":"y"},{"const":"x"}]}`), ""},
		{input, argument(`{"type":"integer","exclusiveMinimum":0}`), argument(`{"type":"integer","minimum":1}`), ""},
		{input, empty, `{"type":"object","properties":{},"required":[],"additionalProperties":true}`, ""},
	} {
		if got := summary(diffSide(t, c.side, c.before, c.after)); got != c.want {
			t.Errorf("%s to %s\n got %s\nwant %s", c.before, c.after, got, c.want)
		}
	}
}

// Each of 60 definitions uses the next twice, so there are 2^60 paths to the last.
func TestSharedDefinitionsAreComparedOnce(t *testing.T) {
	for _, link := range []string{`{"properties":{"l":R,"r":R}}`, `{"allOf":[R,R]}`, `{"anyOf":[R,R]}`} {
		chain := func(leaf string) string {
			var defs strings.Builder
			for i := range 60 {
				fmt.Fprintf(&defs, `"d%d":%s,`, i, strings.ReplaceAll(link, "R", fmt.Sprintf(`{"$ref":"#/$defs/d%d"}`, i+1)))
			}
			return `{"$ref":"#/$defs/d0","$defs":{` + defs.String() + `"d60":{"type":"` + leaf + `"}}}`
		}
		r := diffSide(t, input, chain("integer"), chain("number"))
		if len(r.Changes) != 1 || r.Compatible != 1 {
			t.Errorf("%s: %.500s", link, summary(r))
		}
	}
}

func TestTools(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{`"annotations":{"readOnlyHint":true}`, `"annotations":{}`, "breaking annotations.readOnlyHint: no longer read-only"},
		{`"annotations":{"destructiveHint":false}`, `"annotations":null`, "breaking annotations.destructiveHint: now destructive"},
		{`"annotations":{"idempotentHint":true}`, `"annotations":{"idempotentHint":false}`, "breaking annotations.idempotentHint: no longer idempotent"},
		{`"annotations":{"idempotentHint":true}`, `"annotations":{"readOnlyHint":true}`, "compatible annotations.readOnlyHint: now read-only"},
		{`"annotations":{}`, `"annotations":{"readOnlyHint":false,"destructiveHint":true,"openWorldHint":true}`, ""},
		{`"annotations":{"title":"a"}`, `"annotations":{"title":"b"}`, "description annotations.title: changed"},
		{`"execution":{}`, `"execution":{"taskSupport":"required"}`, "breaking execution.taskSupport: added"},
		{`"execution":{"taskSupport":"required"}`, `"execution":{"taskSupport":"optional"}`, "compatible execution.taskSupport: changed"},
		{`"outputSchema":{}`, `"title":"T"`, "breaking output: removed; description title: added"},
		{`"_meta":{"a":1}`, `"_meta":{"a":1.0},"outputSchema":{}`, "compatible output: added"},
	} {
		if got := summary(Diff(withTool(t, c.before), withTool(t, c.after))); got != c.want {
			t.Errorf("%s to %s\n got %s\nwant %s", c.before, c.after, got, c.want)
		}
	}
}

func BenchmarkEveryOneOf5000ToolsChanged(b *testing.B) {
	snapshot := func(limit string) Snapshot {
		tools := slices.Repeat([]string{""}, 5000)
		for i := range tools {
			tools[i] = fmt.Sprintf(`{"name":"t%d","inputSchema":%s}`, i, tagged("x", `,"n":{"type":"integer","maximum":`+limit+`}`))
		}
		return read(b, `{"tools":[`+strings.Join(tools, ",")+`]}`)
	}
	before, after := snapshot("9"), snapshot("8")
	for b.Loop() {
		Diff(before, after)
	}
}
