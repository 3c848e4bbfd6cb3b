package schema

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
)

// A typeSet is a set of JSON types.
type typeSet uint8

const (
	stringType typeSet = 1 << iota
	integerType
	fractionType
	booleanType
	arrayType
	objectType
	nullType

	numberType = integerType | fractionType
	anyType    = nullType<<1 - 1
)

var typeNames = [...]struct {
	name string
	set  typeSet
}{
	{"string", stringType}, {"number", numberType}, {"integer", integerType}, {"boolean", booleanType},
	{"array", arrayType}, {"object", objectType}, {"null", nullType},
}

func (t typeSet) names() (names []string) {
	if t == anyType || t == 0 {
		return []string{"any"}
	}
	if t&fractionType != 0 {
		t |= numberType
	}
	for _, known := range typeNames {
		if t&known.set == known.set {
			names = append(names, known.name)
			t &^= known.set
		}
	}
	return names
}

// Typed returns what a person means by text: JSON where the schema wants that
// and has no room for the string, and otherwise the string.
func (s Schema) Typed(text string) rawjson.Value {
	if value, ok := Literal(text); ok {
		w, node := s.walk()
		allowed := w.types(node, func(choice string) bool { return choice == text })
		if allowed&stringType == 0 && allowed&typeOf(gjson.Parse(string(value))) != 0 {
			return value
		}
	}
	return rawjson.Quote(text)
}

// AllowsType reports whether value is of a type that the schema allows.
func (s Schema) AllowsType(value rawjson.Value) bool {
	return s.types()&typeOf(gjson.Parse(string(value))) != 0
}

// Literal returns the JSON value, other than a string, that text spells.
func Literal(text string) (rawjson.Value, bool) {
	if !rawjson.Valid(text) {
		return "", false
	}
	value := rawjson.Value(text).Compact()
	return value, value[0] != '"'
}

func (s Schema) types() typeSet {
	w, node := s.walk()
	return w.types(node, func(string) bool { return true })
}

// types returns the types that node allows. Of the strings that it lists, only
// those that count are weighed.
func (w *walker) types(node gjson.Result, counts func(string) bool) typeSet {
	if node.Type == gjson.False {
		return 0
	}
	if !w.enter(node) {
		return anyType
	}
	allowed := declaredTypes(node)
	if values := listedValues(node); len(values) > 0 {
		var listed typeSet
		for _, value := range values {
			if value.Type != gjson.String || counts(value.Str) {
				listed |= typeOf(value)
			}
		}
		allowed &= listed
	}
	w.conjuncts(node, func(part gjson.Result) { allowed &= w.types(part, counts) })
	for _, branches := range unions(node) {
		var some typeSet
		for _, branch := range branches {
			some |= w.types(branch, counts)
		}
		allowed &= some
	}
	if node.Get("nullable").Type == gjson.True { // schemas made from OpenAPI
		allowed |= nullType
	}
	return allowed
}

func declaredTypes(node gjson.Result) (declared typeSet) {
	for _, name := range node.Get("type").Array() {
		for _, known := range typeNames {
			if known.name == name.Str {
				declared |= known.set
			}
		}
	}
	switch {
	case declared != 0:
		return declared
	case node.Get("properties").Exists():
		return objectType
	case node.Get("items").Exists():
		return arrayType
	}
	return anyType
}

func listedValues(node gjson.Result) []gjson.Result {
	if only := node.Get("const"); only.Exists() {
		return []gjson.Result{only}
	}
	return list(node.Get("enum"))
}

func typeOf(value gjson.Result) typeSet {
	switch {
	case value.Type == gjson.String:
		return stringType
	case value.Type == gjson.Number && whole(value.Raw):
		return integerType
	case value.Type == gjson.Number:
		return fractionType
	case value.IsBool():
		return booleanType
	case value.IsArray():
		return arrayType
	case value.IsObject():
		return objectType
	}
	return nullType
}

// whole reports whether a JSON number is an integer, as 1.0 and 1e3 are.
func whole(number string) bool {
	mantissa, exponent, _ := strings.Cut(strings.ToLower(number), "e")
	integer, fraction, _ := strings.Cut(strings.TrimPrefix(mantissa, "-"), ".")
	shift, _ := strconv.Atoi(exponent) // none is 0, and a huge one saturates
	digits := strings.TrimRight(integer+fraction, "0")
	return digits == "" || len(digits)-len(integer) <= shift
}
