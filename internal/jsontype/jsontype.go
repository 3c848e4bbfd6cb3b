// Package jsontype holds sets of the types that JSON Schema knows.
package jsontype

import (
	"iter"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
)

// A Set holds JSON types.
type Set uint8

// A number is an integer or a fraction, so no two types overlap.
const (
	String Set = 1 << iota
	Integer
	Fraction
	Boolean
	Array
	Object
	Null

	Number = Integer | Fraction
	Any    = Null<<1 - 1
)

var named = [...]struct {
	name string
	set  Set
}{
	{"string", String}, {"number", Number}, {"integer", Integer}, {"boolean", Boolean},
	{"array", Array}, {"object", Object}, {"null", Null},
}

// Named returns what a name under the keyword "type" stands for: nothing, if it is unknown.
func Named(name string) Set {
	for _, known := range named {
		if known.name == name {
			return known.set
		}
	}
	return 0
}

// Of returns the type of a value. 1.0 and 1e3 are integers.
func Of(value gjson.Result) Set {
	switch {
	case value.Type == gjson.String:
		return String
	case value.Type == gjson.Number && rawjson.IsInteger(value.Raw):
		return Integer
	case value.Type == gjson.Number:
		return Fraction
	case value.IsBool():
		return Boolean
	case value.IsArray():
		return Array
	case value.IsObject():
		return Object
	}
	return Null
}

// Names returns the fewest names that cover the set.
func (s Set) Names() (names []string) {
	if s&Fraction != 0 {
		s |= Number
	}
	for _, known := range named {
		if s&known.set == known.set {
			names, s = append(names, known.name), s&^known.set
		}
	}
	return names
}

// Each yields the types one by one.
func (s Set) Each() iter.Seq[Set] {
	return func(yield func(Set) bool) {
		for t := Set(1); t <= s; t <<= 1 {
			if s&t != 0 && !yield(t) {
				return
			}
		}
	}
}
