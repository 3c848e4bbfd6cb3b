package schema

import (
	"github.com/tidwall/gjson"

	"mcpdig/internal/jsontype"
	"mcpdig/internal/rawjson"
)

func typeNames(t jsontype.Set) []string {
	if t == jsontype.Any || t == 0 {
		return []string{"any"}
	}
	return t.Names()
}

// Typed returns what a person means by text: JSON where the schema wants that
// and has no room for the string, and otherwise the string.
func (s Schema) Typed(text string) rawjson.Value {
	if value, ok := Literal(text); ok {
		w, node := s.walk()
		allowed := w.types(node, func(choice string) bool { return choice == text })
		if allowed&jsontype.String == 0 && allowed&jsontype.Of(gjson.Parse(string(value))) != 0 {
			return value
		}
	}
	return rawjson.Quote(text)
}

// AllowsType reports whether value is of a type that the schema allows.
func (s Schema) AllowsType(value rawjson.Value) bool {
	return s.types()&jsontype.Of(gjson.Parse(string(value))) != 0
}

// Literal returns the JSON value, other than a string, that text spells.
func Literal(text string) (rawjson.Value, bool) {
	if !rawjson.Valid(text) {
		return "", false
	}
	value := rawjson.Value(text).Compact()
	return value, value[0] != '"'
}

func (s Schema) types() jsontype.Set {
	w, node := s.walk()
	return w.types(node, func(string) bool { return true })
}

// types returns the types that node allows. Of the strings that it lists, only
// those that count are weighed.
func (w *walker) types(node gjson.Result, counts func(string) bool) jsontype.Set {
	if node.Type == gjson.False {
		return 0
	}
	if !w.enter(node) {
		return jsontype.Any
	}
	allowed := declaredTypes(node)
	if values := listedValues(node); len(values) > 0 {
		var listed jsontype.Set
		for _, value := range values {
			if value.Type != gjson.String || counts(value.Str) {
				listed |= jsontype.Of(value)
			}
		}
		allowed &= listed
	}
	w.conjuncts(node, func(part gjson.Result) { allowed &= w.types(part, counts) })
	for _, branches := range unions(node) {
		var some jsontype.Set
		for _, branch := range branches {
			some |= w.types(branch, counts)
		}
		allowed &= some
	}
	if node.Get("nullable").Type == gjson.True { // schemas made from OpenAPI
		allowed |= jsontype.Null
	}
	return allowed
}

func declaredTypes(node gjson.Result) (declared jsontype.Set) {
	for _, name := range node.Get("type").Array() {
		declared |= jsontype.Named(name.Str)
	}
	switch {
	case declared != 0:
		return declared
	case node.Get("properties").Exists():
		return jsontype.Object
	case node.Get("items").Exists():
		return jsontype.Array
	}
	return jsontype.Any
}

func listedValues(node gjson.Result) []gjson.Result {
	if only := node.Get("const"); only.Exists() {
		return []gjson.Result{only}
	}
	return list(node.Get("enum"))
}
