package drift

import (
	"cmp"
	"iter"
	"math/big"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
)

// A typeSet holds JSON types. A number is an integer or a fraction, so no two overlap.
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
	name  string
	types typeSet
}{
	{"string", stringType}, {"number", numberType}, {"integer", integerType}, {"boolean", booleanType},
	{"array", arrayType}, {"object", objectType}, {"null", nullType},
}

// parseTypes reads the keyword "type". It returns none if a name is unknown.
func parseTypes(value rawjson.Value) (all typeSet) {
	for _, name := range parse(value).Array() {
		var named typeSet
		for _, t := range typeNames {
			if t.name == name.Str {
				named = t.types
			}
		}
		if named == 0 {
			return 0
		}
		all |= named
	}
	return all
}

// json spells the set as "type" would. Any type is none at all.
func (s typeSet) json() rawjson.Value {
	if s == anyType {
		return ""
	}
	var names []rawjson.Value
	for _, t := range typeNames {
		if s&t.types != 0 && (t.types != numberType || s&fractionType != 0) {
			names, s = append(names, rawjson.Quote(t.name)), s&^t.types
		}
	}
	return oneOrMany(names)
}

func oneOrMany(values []rawjson.Value) rawjson.Value {
	switch len(values) {
	case 0:
		return ""
	case 1:
		return values[0]
	}
	return rawjson.Array(values...)
}

func (s typeSet) each() iter.Seq[typeSet] {
	return func(yield func(typeSet) bool) {
		for t := typeSet(1); t <= s; t <<= 1 {
			if s&t != 0 && !yield(t) {
				return
			}
		}
	}
}

// typeOf takes a number that is too long to tell for both kinds.
func typeOf(value rawjson.Value) typeSet {
	switch v := parse(value); {
	case v.Type == gjson.String:
		return stringType
	case v.Type == gjson.Number:
		if exact := rational(value); exact == nil {
			return numberType
		} else if exact.IsInt() {
			return integerType
		}
		return fractionType
	case v.IsBool():
		return booleanType
	case v.IsArray():
		return arrayType
	case v.IsObject():
		return objectType
	}
	return nullType
}

// rational returns a number's exact value, or nil if that would take long to work out.
func rational(number rawjson.Value) *big.Rat {
	_, exponent, _ := strings.Cut(strings.ToLower(string(number)), "e")
	if len(number) > 400 || len(exponent) > 4 {
		return nil
	}
	exact, _ := new(big.Rat).SetString(string(number))
	return exact
}

// compareValues orders canonical values, so that 1 and 1.0 are one.
func compareValues(a, b rawjson.Value) int {
	numeric := func(v rawjson.Value) bool { return v[0] == '-' || '0' <= v[0] && v[0] <= '9' }
	if numeric(a) && numeric(b) {
		return rawjson.CompareNumbers(string(a), string(b))
	}
	return cmp.Compare(a, b)
}
