package drift

import (
	"cmp"
	"math/big"
	"strings"

	"mcpdig/internal/jsontype"
	"mcpdig/internal/rawjson"
)

// parseTypes reads the keyword "type". It returns none if a name is unknown.
func parseTypes(value rawjson.Value) (all jsontype.Set) {
	for _, name := range parse(value).Array() {
		named := jsontype.Named(name.Str)
		if named == 0 {
			return 0
		}
		all |= named
	}
	return all
}

// spellTypes is the reverse of parseTypes. Any type is none at all.
func spellTypes(s jsontype.Set) rawjson.Value {
	if s == jsontype.Any {
		return ""
	}
	var names []rawjson.Value
	for _, name := range s.Names() {
		names = append(names, rawjson.Quote(name))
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

func typeOf(value rawjson.Value) jsontype.Set { return jsontype.Of(parse(value)) }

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
