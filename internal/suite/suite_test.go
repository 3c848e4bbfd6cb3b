package suite

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"mcpdig/internal/client"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/report"
	"mcpdig/internal/schema"
	"mcpdig/internal/verdict"
)

func load(source string) (*Suite, error) {
	return Load(Stdin, strings.NewReader(source), Options{
		Server: "demo", Getenv: func(string) string { return "" }, CheckEnvelope: func(string) error { return nil },
	})
}

// echo runs a suite against a server whose payload is the arguments, and returns those too.
func echo(s *Suite) (cases []report.Case, sent []rawjson.Value) {
	result := s.Run(context.Background(), context.Background(), "", func(_ context.Context, r Request) (verdict.Verdict, error) {
		sent = append(sent, r.Args)
		return verdict.Verdict{Class: verdict.OK, Data: r.Args}, nil
	})
	return result.Cases, sent
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestTheSchemaAgreesWithTheLoader(t *testing.T) {
	published := rawjson.Value(readFile(t, "../../docs/suite.schema.json"))
	for path, want := range map[string][]string{
		"properties.@keys": suiteKeys, "$defs.step.properties.@keys": stepKeys,
		"$defs.revision.anyOf.0.enum": mcp.Revisions, "$defs.capability.anyOf.0.enum": client.Capabilities,
	} {
		var got []string
		if err := json.Unmarshal([]byte(published.Get(path).Raw), &got); err != nil || !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
			t.Errorf("%s = %q, want %q", path, got, want)
		}
	}
	validate := func(source string) error {
		document, err := yaml.YAMLToJSON([]byte(source))
		if err != nil {
			t.Fatal(err)
		}
		return schema.New(published).Validate(rawjson.Value(document))
	}
	for _, name := range []string{"demo", "demo-auth"} {
		if err := validate(readFile(t, "../../examples/"+name+".suite.yaml")); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	for source, valid := range map[string]bool{
		`{version: 1, x-mine: 1, vars: {a: [1]}, tests: [{call: t}], cleanup: [{raw: {a: 1}}]}`:   true,
		`tests: [{call: t, answer: [yes, {n: 1}], expect: [ran = yes, {data: 1}], skip: later}]`:  true,
		`tests: [{rpc: m, token: none, capabilities: none, headers: {A: 1}, capture: {a: data}}]`: true,
		`tests: []`:                                false,
		`{version: 2, tests: [{call: t}]}`:         false,
		`{test: 1, tests: [{call: t}]}`:            false,
		`tests: [{name: n}]`:                       false,
		`tests: [{call: t, read: u}]`:              false,
		`tests: [{call: t, args: [1]}]`:            false,
		`tests: [{raw: x, args: {}}]`:              false,
		`tests: [{call: t, answer: maybe}]`:        false,
		`tests: [{call: t, protocol: newest}]`:     false,
		`tests: [{call: t, capabilities: [all]}]`:  false,
		`tests: [{call: t, capture: {a b: data}}]`: false,
	} {
		_, err := load(source)
		if misfit := validate(source); (err == nil) != valid || (misfit == nil) != valid {
			t.Errorf("%s\nvalid: %t; the loader says %v, and the schema %v", source, valid, err, misfit)
		}
	}
}

func awkwardText() *rapid.Generator[string] {
	pieces := rapid.SampledFrom([]string{"${x}", "$", "${", "}", `"`, `\`, "'", ".", "*", "#", "|", "@", ")", "(", ": ", ", ", " ", "\n", "\t", "=", "1", "null", "é", "\u2028", "\x00", "😀", "a"})
	return rapid.Map(rapid.SliceOfN(pieces, 1, 6), func(p []string) string { return strings.Join(p, "") })
}

func TestAnyTextIsExportedAndSubstitutedAsData(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := "k" + awkwardText().Draw(t, "text")
		args := rawjson.Marshal(map[string]any{"v": text, "keys": map[string]int{text: 1}, "list": []map[string]string{{"id": "k"}, {"id": text}}})
		s, err := load("tests:\n- call: t\n  args: " + new(draft).value("", gjson.Parse(string(args))) + `
  capture: {v: data.v}
- call: t
  args: {v: "${v}", in: "<${v}>"}
  expect:
  - {data.v: "${v}", data.in: "<${v}>"}
  - data.v = ${v}
  - data.v := "${v}"
  - data.in = <${v}>
  - data.in = "<${v}>"
  - data.in != ${v}
  - data.in contains ${v}
  - data.in matches ^<${v}>$
- call: t
  args: ` + new(draft).value("", gjson.Parse(string(args))) + `
  expect:
  - data.keys.${v} = 1
  - data.list.#(id==${v}).id = ${v}
  - data.list.#(id=="${v}").id = ${v}
`)
		if err != nil {
			t.Fatal(err)
		}
		cases, sent := echo(s)
		if !rawjson.Equal(sent[0], args) {
			t.Fatalf("sent %s, want %s", sent[0], args)
		}
		for _, c := range cases {
			if c.Status != report.Passed {
				t.Fatalf("%+v", c)
			}
		}
	})
}

func TestAShapeChangesWithKeysAndTypesOnly(t *testing.T) {
	for _, c := range []struct{ was, now, differs string }{
		{`{"a":1,"b":[{"c":"x"}]}`, `{"b":[{"c":"y"},{"c":"z"}],"a":2.5}`, ""},
		{`{"b":[{"c":1}]}`, `{"b":[]}`, ""},
		{`{"b":[]}`, `{"b":[{"c":1}]}`, ""},
		{`[{"c":1},{"c":null},{}]`, `[{}]`, ""},
		{`[{"c":1}]`, `[{"c":1},{}]`, "data.#.c"},
		{`[1]`, `[1,"a"]`, "data.#"},
		{`{"a":{"b":1}}`, `{"a":null}`, "data.a"},
		{`{"a":{"b":1}}`, `{"z":{"b":1}}`, "data.a data.z"},
		{`{"a.b":1,"#":1}`, `{"a":{"b":1}}`, `data.\# data.a data.a\.b`},
		{`{}`, ``, "data"},
	} {
		roots := []string{"data", "error"}
		of := func(data string) shape { return shapeOf(verdict.Verdict{Data: rawjson.Value(data)}, roots) }
		paths := map[string]bool{}
		for _, miss := range of(c.was).misses(of(c.now), roots) {
			paths[miss.Path] = true
		}
		if got := strings.Join(slices.Sorted(maps.Keys(paths)), " "); got != c.differs {
			t.Errorf("%s to %s differs at %q, want %q", c.was, c.now, got, c.differs)
		}
	}
}

func BenchmarkAThousandSteps(b *testing.B) {
	source := "tests:\n" + strings.Repeat("  - name: echoes\n    call: echo\n    args: {message: hi}\n    expect: {data.message: hi}\n", 1000)
	for b.Loop() {
		s, err := load(source)
		if err != nil {
			b.Fatal(err)
		}
		echo(s)
	}
}
