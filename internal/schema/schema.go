// Package schema reads a JSON Schema as lazily as it can: only Validate compiles
// one. A reference is followed only within its own document.
package schema

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
)

// A Schema is a schema document, or a part of one. The zero Schema allows anything.
type Schema struct {
	root, node rawjson.Value
}

// New returns the schema with this text. The empty Value is no schema.
func New(text rawjson.Value) Schema { return Schema{text, text} }

// Raw returns the schema's text.
func (s Schema) Raw() rawjson.Value { return s.node }

// Property returns the schema of an object's member.
func (s Schema) Property(name string) Schema {
	return s.child(func(node gjson.Result) gjson.Result {
		if declared := member(node.Get("properties"), name); declared.Exists() {
			return declared
		}
		if matched := byPattern(node.Get("patternProperties"), name); matched.Exists() {
			return matched
		}
		return node.Get("additionalProperties")
	})
}

// Element returns the schema of an array's element.
func (s Schema) Element(index int) Schema {
	return s.child(func(node gjson.Result) gjson.Result {
		tuple, rest := node.Get("prefixItems"), node.Get("items")
		if rest.IsArray() { // how draft 7 writes a tuple
			tuple, rest = rest, node.Get("additionalItems")
		}
		if placed := tuple.Get(strconv.Itoa(index)); placed.Exists() {
			return placed
		}
		return rest
	})
}

func (s Schema) child(pick func(gjson.Result) gjson.Result) Schema {
	w, node := s.walk()
	return Schema{s.root, w.child(node, pick)}
}

// A walker follows references, within a budget that ends one that loops or fans out.
type walker struct {
	root   gjson.Result
	budget int             // bytes left to scan
	inside map[string]bool // the references being followed
}

const (
	// walkPasses is how many times over one walk may scan its document.
	walkPasses = 256
	// maxWalk keeps the walks of a huge document short.
	maxWalk = 32 << 20
)

func (s Schema) walk() (*walker, gjson.Result) {
	budget := min(walkPasses*len(s.root), maxWalk+2*len(s.root))
	return &walker{gjson.Parse(string(s.root)), budget, map[string]bool{}}, gjson.Parse(string(s.node))
}

// enter reports whether node is worth reading, and can be paid for.
func (w *walker) enter(node gjson.Result) bool {
	w.budget -= len(node.Raw)
	return node.IsObject() && w.budget >= 0
}

// conjuncts visits the schemas that must hold as well as node.
func (w *walker) conjuncts(node gjson.Result, visit func(gjson.Result)) {
	if ref := node.Get("$ref").Str; ref != "" && !w.inside[ref] && w.budget > 0 {
		w.budget -= len(w.root.Raw)
		w.inside[ref] = true
		visit(w.resolve(ref))
		delete(w.inside, ref)
	}
	for _, part := range list(node.Get("allOf")) {
		visit(part)
	}
}

// unions returns the lists of schemas of which one each must hold.
func unions(node gjson.Result) (lists [][]gjson.Result) {
	for _, keyword := range []string{"anyOf", "oneOf"} {
		if branches := list(node.Get(keyword)); len(branches) > 0 {
			lists = append(lists, branches)
		}
	}
	return lists
}

// parts visits node and all that it is composed of. A part is certain unless it
// lies in one of several branches.
func (w *walker) parts(node gjson.Result, certain bool, visit func(part gjson.Result, certain bool)) {
	if !w.enter(node) {
		return
	}
	visit(node, certain)
	w.conjuncts(node, func(part gjson.Result) { w.parts(part, certain, visit) })
	for _, branches := range unions(node) {
		for _, branch := range branches {
			w.parts(branch, certain && len(branches) == 1, visit)
		}
	}
}

// child composes what pick finds in each part of node. A branch that says
// nothing of the child is left out: the one that does is the one that is meant.
func (w *walker) child(node gjson.Result, pick func(gjson.Result) gjson.Result) rawjson.Value {
	if !w.enter(node) {
		return ""
	}
	var all []rawjson.Value
	if own := pick(node); own.IsObject() || own.Type == gjson.True {
		all = append(all, rawjson.Value(own.Raw))
	}
	w.conjuncts(node, func(part gjson.Result) { all = append(all, w.child(part, pick)) })
	for _, branches := range unions(node) {
		var some []rawjson.Value
		for _, branch := range branches {
			some = append(some, w.child(branch, pick))
		}
		all = append(all, compose("anyOf", some))
	}
	return compose("allOf", all)
}

func compose(keyword string, schemas []rawjson.Value) rawjson.Value {
	var present []rawjson.Value
	for _, schema := range schemas {
		if schema != "" {
			present = append(present, schema)
		}
	}
	switch len(present) {
	case 0:
		return ""
	case 1:
		return present[0]
	}
	return rawjson.Object(rawjson.Member{Key: keyword, Value: rawjson.Array(present...)})
}

func (w *walker) resolve(ref string) gjson.Result {
	steps, local := Pointer(ref)
	if !local {
		return gjson.Result{}
	}
	node := w.root
	for _, step := range steps {
		node = node.Get(gjson.Escape(step))
	}
	return node
}

// Pointer splits a reference to a place in the same document into its steps.
func Pointer(ref string) (steps []string, local bool) {
	path, err := url.PathUnescape(ref)
	if err != nil || !strings.HasPrefix(ref, "#") || path != "#" && !strings.HasPrefix(path, "#/") {
		return nil, false
	}
	for _, step := range strings.Split(path, "/")[1:] {
		steps = append(steps, strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
	}
	return steps, true
}

// member looks up a key that may hold any character.
func member(object gjson.Result, name string) gjson.Result {
	if object.IsObject() {
		for key, value := range object.All() {
			if key.Str == name {
				return value
			}
		}
	}
	return gjson.Result{}
}

func byPattern(patterns gjson.Result, name string) gjson.Result {
	if patterns.IsObject() {
		cost := 0
		for pattern, schema := range patterns.All() {
			if cost += MatchCost(pattern.Str, name); cost > MaxMatch {
				break
			}
			if Matches(pattern.Str, name) {
				return schema
			}
		}
	}
	return gjson.Result{}
}

// maxList keeps a list of tiny entries from taking a hundred times its size.
const maxList = 100_000

func list(array gjson.Result) []gjson.Result {
	if !array.IsArray() || len(array.Raw) > maxList && array.Get("#").Int() > maxList {
		return nil
	}
	return array.Array()
}
