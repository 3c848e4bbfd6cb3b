package schema

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"mcpdig/internal/jsontype"
)

// Malformed returns the first mistake in s that no dialect from draft 4 on
// allows. It looks at the keywords that are most often wrong, not at every one.
func (s Schema) Malformed() error { return malformed(gjson.Parse(string(s.node)), "#", maxSchemaDepth) }

func malformed(node gjson.Result, place string, depth int) error {
	if !node.IsObject() || depth == 0 {
		return nil
	}
	for keyword, value := range node.All() {
		at := place + "/" + keyword.Str
		if want := keywordWants(keyword.Str, value); want != "" {
			return fmt.Errorf("%.200s is %.60s, not %s", at, value.Get("@ugly").Raw, want)
		}
		for name, child := range subschemas(keyword.Str, value) {
			childAt := at
			if name != "" {
				childAt += "/" + name
			}
			if keyword.Str == "properties" && !child.IsObject() && !child.IsBool() {
				return fmt.Errorf("%.200s is %.60s, not a schema", childAt, child.Get("@ugly").Raw)
			}
			if err := malformed(child, childAt, depth-1); err != nil {
				return err
			}
		}
	}
	return nil
}

// keywordWants says what keyword takes, if value is not that.
func keywordWants(keyword string, value gjson.Result) string {
	notText := func(v gjson.Result) bool { return v.Type != gjson.String }
	switch keyword {
	case "type":
		if value.Type == gjson.Null || slices.ContainsFunc(value.Array(), notTypeName) {
			return "a JSON Schema type"
		}
	case "required":
		if !value.IsArray() || slices.ContainsFunc(value.Array(), notText) {
			return "an array of names"
		}
	case "properties", "patternProperties":
		if !value.IsObject() {
			return "an object"
		}
	case "enum", "allOf", "anyOf", "oneOf":
		if !value.IsArray() {
			return "an array"
		}
	case "minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems":
		if value.Type != gjson.Number {
			return "a number"
		}
	}
	return ""
}

func notTypeName(v gjson.Result) bool { return jsontype.Named(v.Str) == 0 }
