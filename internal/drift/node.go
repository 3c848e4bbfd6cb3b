package drift

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/jsontype"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
)

// A node is the schema at one place in a document. What lies under it is read on demand.
type node struct {
	id       int
	text     rawjson.Value
	doc      *document
	keywords map[string]rawjson.Value
	// rules are the keywords that constrain a value, sorted.
	rules    []string
	children map[string]map[string]*node
}

// A document is what references are resolved in: the root, or a schema with an $id.
type document struct {
	root    *node
	targets map[string]*node
	// outermost numbers the nodes.
	outermost *document
	lastID    int
}

func newRoot(text rawjson.Value) *node {
	d := &document{targets: map[string]*node{}}
	d.outermost = d
	d.root = d.node(text)
	d.root.doc = d
	return d.root
}

func (d *document) node(text rawjson.Value) *node {
	d.outermost.lastID++
	n := &node{id: d.outermost.lastID, text: text, doc: d, keywords: fields(text)}
	switch {
	case text == "false":
		n.keywords["not"] = "{}"
	case text != "true" && !parse(text).IsObject():
		n.keywords[notASchema] = text
	}
	n.rules = slices.DeleteFunc(keys(n.keywords), func(keyword string) bool { return !constrains(keyword) })
	if id := parse(n.keywords["$id"]).Str; id != "" && id[0] != '#' {
		n.doc = &document{root: n, targets: map[string]*node{}, outermost: d.outermost}
	}
	return n
}

// under returns the schemas under a keyword, by name or index. A lone one is named "".
func (n *node) under(keyword string) map[string]*node {
	if children, read := n.children[keyword]; read || n.keywords[keyword] == "" {
		return children
	}
	children := map[string]*node{}
	switch value, holds := parse(n.keywords[keyword]), schema.Holds(keyword); {
	case holds == schema.Named && value.IsObject(), holds == schema.Unnamed && value.IsArray():
		for name, child := range value.All() {
			children[name.String()] = n.doc.node(rawjson.Value(child.Raw))
		}
	case holds == schema.Unnamed:
		children[""] = n.doc.node(n.keywords[keyword])
	}
	if n.children == nil {
		n.children = map[string]map[string]*node{}
	}
	n.children[keyword] = children
	return children
}

// branches returns the schemas under a keyword, in order.
func (n *node) branches(keyword string) []*node {
	var all []*node
	for _, child := range n.under(keyword) {
		all = append(all, child)
	}
	slices.SortFunc(all, byID)
	return all
}

// target returns what $ref points to, or nil if that is not to be found here.
func (n *node) target() *node {
	ref := parse(n.keywords["$ref"]).Str
	if ref == "#" {
		return n.doc.root
	}
	target, known := n.doc.targets[ref]
	if !known && ref != "" {
		// A definition is looked up in a table, as scanning for each would take quadratic time.
		if steps, _ := schema.Pointer(ref); len(steps) == 2 && schema.Holds(steps[0]) == schema.Named {
			target = n.doc.root.under(steps[0])[steps[1]]
		} else if text := schema.New(n.doc.root.text).Resolve(ref); text != "" {
			target = n.doc.node(text)
		}
		n.doc.targets[ref] = target
	}
	return target
}

// settled follows references for as long as a node says nothing else.
func (n *node) settled() *node {
	for range maxDepth {
		if len(n.rules) != 1 || n.target() == nil {
			break
		}
		n = n.target()
	}
	return n
}

// understood returns a keyword's value if the comparison can reason about it.
func (n *node) understood(keyword string) rawjson.Value {
	if value := n.keywords[keyword]; value != "" && (modelled(keyword, value) || keyword == "$ref" && n.target() != nil) {
		return value
	}
	return ""
}

func byID(a, b *node) int { return cmp.Compare(a.id, b.id) }

// A conjunction is schemas that all must hold. The empty one allows anything.
type conjunction []*node

func (c conjunction) with(n *node) conjunction {
	if n == nil {
		return c
	}
	return append(c, n)
}

// settled leaves out indirection, repeats and what constrains nothing.
func (c conjunction) settled() (rest conjunction) {
	for _, n := range c {
		if n = n.settled(); len(n.rules) > 0 && !slices.Contains(rest, n) {
			rest = append(rest, n)
		}
	}
	return rest
}

func (c conjunction) key() string {
	var key []byte
	for _, n := range c {
		key = append(strconv.AppendInt(key, int64(n.id), 36), ',')
	}
	return string(key)
}

func (c conjunction) text() rawjson.Value {
	switch len(c) {
	case 0:
		return "{}"
	case 1:
		return c[0].text
	}
	var texts []rawjson.Value
	for _, n := range c {
		texts = append(texts, n.text)
	}
	return rawjson.Object(rawjson.Member{Key: "allOf", Value: rawjson.Array(texts...)})
}

// notASchema is the one keyword of a node that is neither an object nor a boolean.
const notASchema = "(schema)"

// constrains reports whether a keyword can make a value invalid.
func constrains(keyword string) bool {
	return subject(keyword) != 0
}

// subject returns the types of value that a keyword constrains.
func subject(keyword string) jsontype.Set {
	switch keyword {
	case "type", "enum", "const", "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "$ref", "$dynamicRef", "$recursiveRef", notASchema:
		return jsontype.Any
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf":
		return jsontype.Number
	case "format":
		return jsontype.Number | jsontype.String
	case "minLength", "maxLength", "pattern", "contentEncoding", "contentMediaType", "contentSchema":
		return jsontype.String
	case "items", "prefixItems", "additionalItems", "unevaluatedItems", "minItems", "maxItems", "uniqueItems",
		"contains", "minContains", "maxContains":
		return jsontype.Array
	case "properties", "patternProperties", "additionalProperties", "unevaluatedProperties", "required", "propertyNames",
		"minProperties", "maxProperties", "dependentRequired", "dependentSchemas", "dependencies":
		return jsontype.Object
	}
	return 0
}

// modelled reports whether the comparison knows what a keyword means with this
// value. Any other is only known to be harmless while it stays the same.
func modelled(keyword string, value rawjson.Value) bool {
	switch v := parse(value); keyword {
	case "const", "items", "additionalItems", "additionalProperties":
		return true
	case "type":
		return parseTypes(value) != 0
	case "enum", "required", "prefixItems", "allOf", "anyOf", "oneOf":
		return v.IsArray()
	case "properties", "patternProperties":
		return v.IsObject()
	case "pattern", "format", "contentEncoding", "contentMediaType":
		return v.Type == gjson.String
	case "uniqueItems":
		return v.IsBool()
	case "not":
		return value == "{}"
	case "exclusiveMinimum", "exclusiveMaximum":
		return v.Type == gjson.Number || v.IsBool()
	case "minimum", "maximum", "multipleOf", "minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		return v.Type == gjson.Number
	}
	return false
}

// The steps of a path, beside those of property and element.
const (
	otherProperties = ".*"
	otherElements   = "[]"
)

func property(name string) string {
	if name == "" || strings.ContainsAny(name, `.[]*/() "`) {
		return "[" + string(rawjson.Quote(name)) + "]"
	}
	return "." + name
}

func element(index string) string { return "[" + index + "]" }

func matching(pattern string) string { return "./" + pattern + "/" }
