package drift

import (
	"errors"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
)

func pick(t *rapid.T, from ...rawjson.Value) rawjson.Value {
	return rapid.SampledFrom(from).Draw(t, "")
}

var scalars = []rawjson.Value{"null", "true", "false", "0", "1", "2", "3", "1.5", `""`, `"a"`, `"ab"`, `"b"`}

// drawRule returns a keyword. Objects always declare both of the names that values use.
func drawRule(t *rapid.T, depth int, descended bool) rawjson.Member {
	flat := []rawjson.Value{"type", "type", "enum", "const", "minimum", "exclusiveMinimum", "maximum", "multipleOf", "minLength",
		"maxLength", "pattern", "minItems", "maxItems", "uniqueItems", "required", "maxProperties", "description"}
	if depth > 0 {
		flat = append(flat, "properties", "properties", "items", "prefixItems", "anyOf", "anyOf", "oneOf", "oneOf", "allOf",
			"not", "if", "then", "contains", "additionalProperties", "patternProperties")
	}
	if descended {
		flat = append(flat, "$ref")
	}
	m := rawjson.Member{Key: string(pick(t, flat...))}
	beside := func() rawjson.Value { return drawSchema(t, depth-1, descended) }
	inside := func() rawjson.Value { return drawSchema(t, depth-1, true) }
	switch m.Key {
	case "type":
		m.Value = pick(t, `"string"`, `"integer"`, `"number"`, `"boolean"`, `"array"`, `"object"`, `["string","null"]`)
	case "enum":
		m.Value = rawjson.Array(pick(t, scalars...), pick(t, scalars...))
	case "const":
		m.Value = pick(t, scalars...)
	case "pattern", "description":
		m.Value = pick(t, `"a"`, `"b$"`)
	case "uniqueItems":
		m.Value = pick(t, "true", "false")
	case "required":
		m.Value = pick(t, `["a"]`, `["b"]`, `["b","a"]`)
	case "$ref":
		m.Value = `"#"`
	case "properties":
		m.Value = `{"a":` + inside() + `,"b":` + inside() + `}`
	case "patternProperties":
		m.Value = `{` + pick(t, `"a"`, `"."`) + `:` + inside() + `}`
	case "items", "contains", "additionalProperties":
		m.Value = inside()
	case "prefixItems":
		m.Value = rawjson.Array(inside())
	case "anyOf", "oneOf", "allOf":
		m.Value = rawjson.Array(beside(), beside())
	case "not", "if", "then":
		m.Value = beside()
	default:
		m.Value = pick(t, "1", "2")
	}
	return m
}

func drawSchema(t *rapid.T, depth int, descended bool) rawjson.Value {
	s := rawjson.Value("{}")
	for range rapid.IntRange(1, 3).Draw(t, "") {
		m := drawRule(t, depth, descended)
		s = s.With(m.Key, m.Value)
	}
	return s
}

// edit adds or removes one keyword somewhere in s.
func edit(t *rapid.T, s rawjson.Value) rawjson.Value {
	if all := elements(s); all != nil {
		return rawjson.Array(append(all[1:], edit(t, all[0]))...)
	}
	m := rapid.SampledFrom(s.Members()).Draw(t, "")
	switch holds := schema.Holds(m.Key); {
	case rapid.IntRange(0, 3).Draw(t, "") == 0:
		m = drawRule(t, 1, false)
	case holds == schema.Data || rapid.IntRange(0, 3).Draw(t, "") == 0:
		m.Value = ""
	case holds == schema.Named:
		child := rapid.SampledFrom(m.Value.Members()).Draw(t, "")
		m.Value = m.Value.With(child.Key, edit(t, child.Value))
	default:
		m.Value = edit(t, m.Value)
	}
	return s.With(m.Key, m.Value)
}

func sampleValues() []rawjson.Value {
	values := append(slices.Clone(scalars), "[]", "{}")
	for _, v := range slices.Clone(values) {
		values = append(values, `[`+v+`]`, `[1,`+v+`]`, `{"a":`+v+`}`, `{"b":`+v+`}`, `{"a":"a","b":`+v+`}`, `{"a":[`+v+`]}`)
	}
	return values
}

// declaring makes the names that values use declared, wherever an object may be.
func declaring(s rawjson.Value) rawjson.Value {
	return `{"allOf":[` + s + `,{"$ref":"#/$defs/d"}],"$defs":{"d":{"items":{"$ref":"#/$defs/d"},` +
		`"properties":{"a":{"$ref":"#/$defs/d"},"b":{"$ref":"#/$defs/d"}}}}}`
}

func TestWhatIsCompatibleStaysValid(t *testing.T) {
	values := sampleValues()
	rapid.Check(t, func(t *rapid.T) {
		drawn := drawSchema(t, 2, false)
		before, after := declaring(drawn), declaring(edit(t, drawn))
		s := rapid.SampledFrom([]side{input, output}).Draw(t, "side")
		if diffSide(t, s, string(before), string(after)).Breaking > 0 {
			return
		}
		sub, super := schema.New(before), schema.New(after)
		if s == output {
			sub, super = super, sub
		}
		// Each validation compiles the schema anew, so a draw of the values stands for all.
		for _, value := range rapid.Permutation(values).Draw(t, "values")[:40] {
			if err := super.Validate(value); err != nil && !errors.Is(err, schema.ErrUnusable) && sub.Validate(value) == nil {
				t.Fatalf("%s\nto %s\nis called compatible, but %s: %v", before, after, value, err)
			}
		}
	})
}

func shuffled(t *rapid.T, v rawjson.Value) rawjson.Value {
	members := v.Members()
	if members == nil {
		return v
	}
	for i := range members {
		members[i].Value = shuffled(t, members[i].Value)
	}
	return rawjson.Object(rapid.Permutation(members).Draw(t, "")...)
}

func TestKeyOrderChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSchema(t, 3, false)
		a, b := withTool(t, `"inputSchema":`+string(s)), withTool(t, `"inputSchema":`+string(shuffled(t, s)))
		if a.JSON() != b.JSON() || read(t, string(a.JSON())).JSON() != a.JSON() || len(Diff(a, b).Changes) > 0 {
			t.Fatalf("%s\n%s", a.JSON(), b.JSON())
		}
	})
}

func TestMovingASchemaIntoDefsChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := string(drawSchema(t, 3, false))
		moved := `{"type":"object","properties":{"a":{"$ref":"#/$defs/A"}},"$defs":{"A":` + s + `}}`
		for _, side := range []side{input, output} {
			if r := diffSide(t, side, argument(s), moved); len(r.Changes) > 0 {
				t.Fatalf("%s: %s", s, summary(r))
			}
		}
	})
}
