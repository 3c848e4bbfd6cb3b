// Package rawjson handles JSON as text, so that numbers keep their digits, keys
// keep their order and a large document is never decoded.
package rawjson

import (
	"encoding/json"
	"iter"
	"reflect"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"
)

// "<" stays "<": this JSON goes to servers and terminals, never into a page.
func init() { gjson.SetEscapeHTML(false) }

// A Value is the text of one valid JSON value. The empty Value is absent.
type Value string

// MarshalJSON returns the text as it is.
func (v Value) MarshalJSON() ([]byte, error) {
	if v == "" {
		return []byte("null"), nil
	}
	return []byte(v), nil
}

// UnmarshalJSON keeps the text as it is.
func (v *Value) UnmarshalJSON(text []byte) error {
	*v = Value(text)
	return nil
}

// Get looks up a gjson path.
func (v Value) Get(path string) gjson.Result { return gjson.Get(string(v), path) }

// Compact returns v on one line.
func (v Value) Compact() Value { return Value(pretty.Ugly([]byte(v))) }

// Quote returns s as a JSON string.
func Quote(s string) Value { return Value(gjson.AppendJSONString(nil, s)) }

// Marshal encodes a value of one of our own types, which cannot fail.
func Marshal(value any) Value {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return Value(strings.TrimSuffix(text.String(), "\n"))
}

// Keys lists the keys that Marshal can give the struct T.
func Keys[T any]() []string {
	var keys []string
	for field := range reflect.TypeFor[T]().Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}

// A Member is one key of an object, with its value.
type Member struct {
	Key   string
	Value Value
}

// All yields an object's members in order, and nothing if v is no object.
func (v Value) All() iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for key, member := range (Outline{Value: v}).All() {
			if !yield(key, member.Value) {
				return
			}
		}
	}
}

// Members collects All.
func (v Value) Members() (members []Member) {
	for key, value := range v.All() {
		members = append(members, Member{key, value})
	}
	return members
}

// Member returns the value of one key, which is no path.
func (v Value) Member(key string) Value { return Value(v.Get(gjson.Escape(key)).Raw) }

// Elements returns an array's elements.
func (v Value) Elements() (all []Value) {
	for element := range (Outline{Value: v}).Elements() {
		all = append(all, element.Value)
	}
	return all
}

// With returns the object v with key set to value, or removed if value is absent.
func (v Value) With(key string, value Value) Value {
	members, found := v.Members(), false
	for i := range members {
		if members[i].Key == key {
			members[i].Value, found = value, true
		}
	}
	if !found {
		members = append(members, Member{key, value})
	}
	return Object(members...)
}

// Object joins members, leaving out those whose value is absent.
func Object(members ...Member) Value {
	parts := make([]string, 0, 4*len(members)+2)
	parts = append(parts, "{")
	for _, m := range members {
		if m.Value == "" {
			continue
		}
		if len(parts) > 1 {
			parts = append(parts, ",")
		}
		parts = append(parts, string(Quote(m.Key)), ":", string(m.Value))
	}
	return Value(strings.Join(append(parts, "}"), ""))
}

// Array joins elements.
func Array(elements ...Value) Value {
	var b strings.Builder
	b.WriteByte('[')
	for i, element := range elements {
		if i > 0 {
			b.WriteByte(',')
		}
		b.WriteString(string(element))
	}
	b.WriteByte(']')
	return Value(b.String())
}
