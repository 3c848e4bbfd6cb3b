// Package items turns the words of a command line, such as to=x, n:=3 and
// tags[]=a, into the arguments of a request.
package items

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
)

// Items are arguments that wait only for a schema to type them. The zero Items are none.
type Items struct {
	base rawjson.Value
	root *node
}

// A node is what the items say of one place in the arguments.
type node struct {
	// json is the value given, to which members or elements may add.
	json rawjson.Value
	// text is the value of a k=v that a schema might type. Then json holds it as a string.
	text string

	keys     []string
	members  map[string]*node
	appended []*node
}

// Object returns ready-made arguments as Items.
func Object(arguments rawjson.Value) Items { return Items{base: arguments} }

// Over returns the same items, overriding base in place of --args.
func (it Items) Over(base rawjson.Value) Items { return Items{base, it.root} }

// Ambiguous reports whether a schema could change what Build returns.
func (it Items) Ambiguous() bool { return it.root != nil && it.root.ambiguous() }

func (n *node) ambiguous() bool {
	for key, member := range n.members {
		if key == "0" || member.ambiguous() {
			return true
		}
	}
	return n.text != "" || slices.ContainsFunc(n.appended, (*node).ambiguous)
}

// Build returns the arguments as one object, with its keys in the order given.
func (it Items) Build(s schema.Schema) rawjson.Value {
	base := it.base.Compact()
	if !isObject(base) {
		base = "{}"
	}
	if it.root == nil {
		return base
	}
	return it.root.object(base, s)
}

func (n *node) build(base rawjson.Value, s schema.Schema) rawjson.Value {
	if n.json != "" {
		base = n.json
	}
	switch {
	case n.text != "":
		return s.Typed(n.text)
	case n.appended != nil:
		elements := elementsOf(base)
		for _, element := range n.appended {
			elements = append(elements, element.build("", s.Element(len(elements))))
		}
		return rawjson.Array(elements...)
	case n.keys == nil:
		return base
	case n.indexes(len(elementsOf(base))) && (isArray(base) || isArray(s.Typed("[]"))):
		return n.indexed(elementsOf(base), s)
	}
	return n.object(base, s)
}

func (n *node) object(base rawjson.Value, s schema.Schema) rawjson.Value {
	members, overridden := base.Members(), map[string]bool{}
	for i, member := range members {
		if item := n.members[member.Key]; item != nil {
			members[i].Value, overridden[member.Key] = item.build(member.Value, s.Property(member.Key)), true
		}
	}
	for _, key := range n.keys {
		if !overridden[key] {
			members = append(members, rawjson.Member{Key: key, Value: n.members[key].build("", s.Property(key))})
		}
	}
	return rawjson.Object(members...)
}

// indexes reports whether the keys, as in to[0][name], could be the positions
// of an array of this length, and leave no gap in it.
func (n *node) indexes(length int) bool {
	for _, key := range n.keys {
		i, err := strconv.Atoi(key)
		if err != nil || i < 0 || i > length || strconv.Itoa(i) != key {
			return false
		}
		length = max(length, i+1)
	}
	return true
}

func (n *node) indexed(elements []rawjson.Value, s schema.Schema) rawjson.Value {
	for _, key := range n.keys {
		i, _ := strconv.Atoi(key)
		if i == len(elements) {
			elements = append(elements, "")
		}
		elements[i] = n.members[key].build(elements[i], s.Element(i))
	}
	return rawjson.Array(elements...)
}

func elementsOf(array rawjson.Value) (elements []rawjson.Value) {
	if isArray(array) {
		for _, element := range gjson.Parse(string(array)).Array() {
			elements = append(elements, rawjson.Value(element.Raw))
		}
	}
	return elements
}

func isObject(compact rawjson.Value) bool { return strings.HasPrefix(string(compact), "{") }
func isArray(compact rawjson.Value) bool  { return strings.HasPrefix(string(compact), "[") }
