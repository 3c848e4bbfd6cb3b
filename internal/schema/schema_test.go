package schema_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
)

// withProperty returns a schema whose one property, k, may refer to a few definitions.
func withProperty(property string) schema.Schema {
	return schema.New(rawjson.Value(`{"properties":{"k":` + property + `},"$defs":{
		"n":{"type":"integer","minimum":2,"description":"A count"}, "a/b.c":{"type":"boolean"},
		"loop":{"$ref":"#/$defs/loop"}, "tier":{"enum":["low","high"]}}}`))
}

// fanOut returns a schema with 2^60 paths through it.
func fanOut() schema.Schema {
	var defs strings.Builder
	for i := range 60 {
		fmt.Fprintf(&defs, `"%d":{"anyOf":[{"$ref":"#/$defs/%d"},{"$ref":"#/$defs/%[2]d"}]},`, i, i+1)
	}
	return schema.New(rawjson.Value(`{"$ref":"#/$defs/0","$defs":{` + defs.String() + `"60":{"properties":{"k":{"$ref":"#"}}}}}`))
}

func TestTyped(t *testing.T) {
	for _, c := range []struct{ property, text, want string }{
		{`{"type":"integer"}`, `9007199254740993`, `9007199254740993`},
		{`{"type":"integer"}`, `1e3`, `1e3`},
		{`{"type":"integer"}`, `2.0`, `2.0`},
		{`{"type":"integer"}`, `2.5`, `"2.5"`},
		{`{"type":"integer"}`, `10e-2`, `"10e-2"`},
		{`{"type":"integer"}`, `007`, `"007"`},
		{`{"type":"integer"}`, `null`, `"null"`},
		{`{"type":"number"}`, `1.10`, `1.10`},
		{`{"type":"number"}`, `NaN`, `"NaN"`},
		{`{"type":"boolean"}`, `yes`, `"yes"`},
		{`{"type":"string"}`, `"x"`, `"\"x\""`},
		{`{"type":["integer","string"]}`, `3`, `"3"`},
		{`{"type":["integer","null"]}`, `null`, `null`},
		{`{"type":["string","null"]}`, `null`, `"null"`},
		{`{"type":"integer","nullable":true}`, `null`, `null`},
		{`{"oneOf":[{"type":"boolean"},{"type":"array"}]}`, `[1, 2]`, `[1,2]`},
		{`{"anyOf":[{"type":"integer"},{}]}`, `3`, `"3"`},
		{`{"anyOf":[{"type":"integer"},{"const":"auto"}]}`, `3`, `3`},
		{`{"allOf":[{"type":["number","string"]},{"type":"integer"}]}`, `3`, `3`},
		{`{"enum":[1,2]}`, `2`, `2`},
		{`{"enum":["1",1]}`, `1`, `"1"`},
		{`{"type":"object"}`, `[1]`, `"[1]"`},
		{`{"$ref":"#/$defs/n"}`, `3`, `3`},
		{`{"$ref":"#/$defs/a~1b.c"}`, `true`, `true`},
		{`{"$ref":"#"}`, `{}`, `{}`},
		{`{"$ref":"#/$defs/loop"}`, `3`, `"3"`},
		{`{"$ref":"other.json#/$defs/n"}`, `3`, `"3"`},
		{`true`, `3`, `"3"`},
		{`false`, `3`, `"3"`},
	} {
		if got := withProperty(c.property).Property("k").Typed(c.text); string(got) != c.want {
			t.Errorf("%s under %s = %s, want %s", c.text, c.property, got, c.want)
		}
	}
}

func TestChildren(t *testing.T) {
	const integer = `{"type":"integer"}`
	for name, child := range map[string]schema.Schema{
		"additional":   withProperty(`{"additionalProperties":` + integer + `}`).Property("k").Property("x"),
		"pattern":      withProperty(`{"patternProperties":{"^x":` + integer + `}}`).Property("k").Property("xy"),
		"odd name":     withProperty(`{"properties":{"a.*":` + integer + `}}`).Property("k").Property("a.*"),
		"optional":     withProperty(`{"anyOf":[{"type":"null"},{"properties":{"x":{"$ref":"#/$defs/n"}}}]}`).Property("k").Property("x"),
		"tuple":        withProperty(`{"prefixItems":[true,` + integer + `]}`).Property("k").Element(1),
		"after tuple":  withProperty(`{"prefixItems":[true],"items":` + integer + `}`).Property("k").Element(5),
		"draft 7 pair": withProperty(`{"items":[true,` + integer + `]}`).Property("k").Element(1),
	} {
		if got := child.Typed("3"); got != "3" {
			t.Errorf("%s: got %s, want a number", name, got)
		}
	}
}

func TestFields(t *testing.T) {
	for property, want := range map[string]string{
		`{"type":"string","format":"email"}`:                       `string  [] k=EMAIL`,
		`{"$ref":"#/$defs/n"}`:                                     `integer at least 2 [] k=1`,
		`{"type":["string","null"],"default":null}`:                `string|null  [] k=STRING`,
		`{"type":"array","items":{"type":"string"}}`:               `array of string  [] k=[]`,
		`{"type":"array","items":{"$ref":"#/$defs/tier"}}`:         `array of string  [{"low" } {"high" }] k=["low"]`,
		`{"anyOf":[{"$ref":"#/$defs/tier"},{"type":"null"}]}`:      `string|null  [{"low" } {"high" }] k=low`,
		`{"oneOf":[{"const":"r","title":"Red"}]}`:                  `string  [{"r" Red}] k=r`,
		`{"enum":["r"],"enumNames":["Red"]}`:                       `string  [{"r" Red}] k=r`,
		`{"anyOf":[{"const":"auto"},{"type":"number"}]}`:           `string|number  [] k=STRING`,
		`{"type":["string","integer"],"default":9007199254740993}`: `string|integer  [] k:=9007199254740993`,
		`{"type":"string","default":"@me"}`:                        `string  [] k:="@me"`,
		`true`:                                                     `any  [] k=STRING`,
	} {
		f := withProperty(property).Fields()[0]
		if got := fmt.Sprintf("%s %s %v %s", f.Type, f.Limits, f.Choices, f.Example()); got != want {
			t.Errorf("%s:\n got %s\nwant %s", property, got, want)
		}
	}
}

func TestFieldsKeepOrderAndRequireOnlyWhatIsCertain(t *testing.T) {
	var got []string
	for _, f := range schema.New(`{"properties":{"z":{},"a":{}},"required":["bare","a"],
		"allOf":[{"properties":{"m":{}},"required":["m"]}],"oneOf":[{"required":["z"]},{"required":["y"]}]}`).Fields() {
		got = append(got, fmt.Sprint(f.Name, ":", f.Required))
	}
	if want := "z:false a:true m:true bare:true"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func outcome(err error) string {
	switch {
	case err == nil:
		return "fits"
	case errors.Is(err, schema.ErrUnusable):
		return "unusable"
	}
	return "misfit"
}

func TestValidate(t *testing.T) {
	const tree = `{"type":"array","items":{"$ref":"#"}}`
	deep := rawjson.Value(strings.Repeat("[", 100) + strings.Repeat("]", 100))
	for _, c := range []struct {
		schema, value rawjson.Value
		want          string
	}{
		{``, `1`, "fits"},
		{`false`, `1`, "misfit"},
		{`{"required":["a"]}`, `{}`, "misfit"},
		{`{"type":"string"}`, `1`, "misfit"},
		{`{"type":"integer"}`, `123456789012345678901234567890`, "fits"},
		{`{"minimum":0}`, `1e999`, "fits"},
		{`{"const":9007199254740993}`, `9007199254740993`, "fits"},
		{`{"uniqueItems":true}`, `[9007199254740992,9007199254740993]`, "fits"},
		{`{"multipleOf":0.01}`, `19.99`, "unusable"},
		{`{"multipleOf":0.01}`, `19.995`, "misfit"},
		{`{"$schema":"http://json-schema.org/draft-07/schema","items":[{"type":"string"}]}`, `[1]`, "misfit"},
		{`{"$schema":"http://json-schema.org/draft-04/schema#"}`, `1`, "unusable"},
		{`{"pattern":"(?=a)"}`, `"a"`, "unusable"},
		{`{"properties":{"a":null}}`, `{"a":1}`, "unusable"},
		{tree, deep, "fits"},
		{tree, `[[1]]`, "misfit"},
		{`{"$ref":"#"}`, `1`, "unusable"},
		{`{"$REF":"#"}`, `1`, "unusable"},
		{`{"not":{"$ref":"#"}}`, `1`, "unusable"},
		{`{"$anchor":"a","$ref":"#a"}`, `1`, "unusable"},
		{`{"$dynamicAnchor":"a","$dynamicRef":"#a"}`, `1`, "unusable"},
		{`{"anyOf":[` + tree + `,` + tree + `]}`, deep, "unusable"},
		{fanOut().Raw(), `1`, "unusable"},
	} {
		if err := schema.New(c.schema).Validate(c.value); outcome(err) != c.want {
			t.Errorf("%.20s under %.80s: %v, want %s", c.value, c.schema, err, c.want)
		}
	}
}

func TestValidateNamesThePlace(t *testing.T) {
	err := withProperty(`{"type":"string"}`).Validate(`{"k":1}`)
	if want := `/properties/k: type: 1 has type "integer", want "string"`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestValidateAPartThatRefersToItsDocument(t *testing.T) {
	part := withProperty(`{"$ref": "#/$defs/n"}`).Property("k")
	if got := outcome(part.Validate("2")) + " " + outcome(part.Validate("1")); got != "fits misfit" {
		t.Error(got)
	}
}

func TestRemoteReferenceIsNotFetched(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("fetched") }))
	defer server.Close()
	s := withProperty(`{"$ref":"` + server.URL + `/s.json"}`)
	if got := s.Fields()[0].Type + " " + outcome(s.Validate(`{"k":1}`)); got != "any unusable" {
		t.Error(got)
	}
}

func TestMirrors(t *testing.T) {
	const marked = `{"type":"string","x-mcp-header":"A"}`
	for property, want := range map[string]string{
		marked:                                `[{A [k]}]`,
		`{"properties":{"b":` + marked + `}}`: `[{A [k b]}]`,
		`{"type":["integer","null"],"x-mcp-header":"A"}`:                               `[{A [k]}]`,
		`{"properties":{"x-mcp-header":{}},"default":{"x-mcp-header":""}}`:             `[]`,
		`{"type":"number","x-mcp-header":"A"}`:                                         `not a string, an integer or a boolean`,
		`{"type":"null","x-mcp-header":"A"}`:                                           `not a string, an integer or a boolean`,
		`{"type":"string","x-mcp-header":""}`:                                          `not a header name`,
		`{"type":"string","x-mcp-header":7}`:                                           `not a header name`,
		`{"type":"string","x-mcp-header":"A\r\nB"}`:                                    `not a header name`,
		`{"items":` + marked + `}`:                                                     `under items`,
		`{"anyOf":[{"properties":{"b":` + marked + `}}]}`:                              `under anyOf`,
		`{"$defs":{"b":` + marked + `}}`:                                               `under $defs`,
		`{"properties":{"b":` + marked + `,"c":{"type":"string","x-mcp-header":"a"}}}`: `used twice`,
	} {
		mirrors, err := withProperty(property).Mirrors()
		if got := fmt.Sprint(mirrors, err); !strings.Contains(got, want) || (err == nil) != (want[0] == '[') {
			t.Errorf("%s: got %s, want %s", property, got, want)
		}
	}
}

func TestMirrorValue(t *testing.T) {
	mirror := schema.Mirror{Header: "A", Path: []string{"a.b", "c"}}
	for value, want := range map[rawjson.Value]string{
		`"Zo\u00eb"`: "Zoë", `""`: "", `false`: "false", `-7`: "-7", `1e3`: "1000",
		`9007199254740993`: "9007199254740993", `null`: "absent", `{}`: "absent",
	} {
		got, ok := mirror.Value(`{"a.b":{"c":` + value + `}}`)
		if !ok {
			got = "absent"
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", value, got, want)
		}
	}
}

func FuzzSchema(f *testing.F) {
	f.Add(string(fanOut().Raw()), `{"k":{}}`)
	f.Add(string(withProperty(`{"items":{"$ref":"#/$defs/tier"},"x-mcp-header":"A"}`).Raw()), `{"k":["low"]}`)
	f.Add(`{"allOf":[{"$ref":"#"},null],"properties":{"k":null},"required":[1]}`, `1e400`)
	f.Fuzz(func(t *testing.T, text, value string) {
		if !rawjson.Valid(text) {
			t.Skip()
		}
		s := schema.New(rawjson.Value(text))
		_, _ = s.Mirrors()
		_ = s.Validate(rawjson.Value(value))
		for _, field := range s.Fields() {
			if typed := s.Property(field.Name).Typed(value); !rawjson.Valid(string(typed)) {
				t.Errorf("%s: %s is not JSON", field.Example(), typed)
			}
		}
	})
}
