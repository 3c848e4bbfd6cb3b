package schema

import "mcpdig/internal/rawjson"

// Content is what lies under a keyword.
type Content int

// The contents of a keyword.
const (
	// Data is anything but a schema.
	Data Content = iota
	// Named is an object of schemas.
	Named
	// Unnamed is a schema, or an array of them.
	Unnamed
)

// Holds says what lies under a keyword.
func Holds(keyword string) Content {
	switch keyword {
	case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
		return Named
	case "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "items", "prefixItems", "additionalItems",
		"unevaluatedItems", "contains", "additionalProperties", "unevaluatedProperties", "propertyNames", "contentSchema":
		return Unnamed
	}
	return Data
}

// Resolve returns the text that a reference points to, or "" if that is not in this document.
func (s Schema) Resolve(ref string) rawjson.Value {
	w, _ := s.walk()
	return rawjson.Value(w.resolve(ref).Raw)
}
