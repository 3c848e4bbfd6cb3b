package schema

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/jsontype"
	"mcpdig/internal/rawjson"
)

const mirrorKeyword = "x-mcp-header"

// A Mirror is an argument that also travels as the header Mcp-Param-{Header}.
type Mirror struct {
	Header string
	Path   []string
}

// Mirrors returns the schema's x-mcp-header annotations. An error is the reason
// why the tool is invalid.
func (s Schema) Mirrors() ([]Mirror, error) {
	if strings.Contains(string(s.node), mirrorKeyword) && s.node.TopHeavy() {
		return nil, fmt.Errorf("its schema nests too deeply to be searched for %s", mirrorKeyword)
	}
	search := mirrorSearch{root: s.root, taken: map[string]bool{}}
	if err := search.visit(gjson.Parse(string(s.node)), nil, ""); err != nil {
		return nil, err
	}
	return search.found, nil
}

type mirrorSearch struct {
	root  rawjson.Value
	found []Mirror
	taken map[string]bool
}

// visit searches node. detour is the first keyword on the way that was not "properties".
func (m *mirrorSearch) visit(node gjson.Result, path []string, detour string) error {
	if !node.IsObject() || !strings.Contains(node.Raw, mirrorKeyword) {
		return nil
	}
	for keyword, value := range node.All() {
		if keyword.Str == mirrorKeyword {
			if err := m.add(node, value, path, detour); err != nil {
				return err
			}
		}
		for name, child := range subschemas(keyword.Str, value) {
			childPath, childDetour := append(slices.Clip(path), name), detour
			if keyword.Str != "properties" && detour == "" {
				childDetour = keyword.Str
			}
			if err := m.visit(child, childPath, childDetour); err != nil {
				return err
			}
		}
	}
	return nil
}

func (m *mirrorSearch) add(node, header gjson.Result, path []string, detour string) error {
	var fault string
	switch name := strings.ToLower(header.Str); {
	case detour != "":
		fault = "lies under " + detour + ", where only a chain of properties may lead"
	case len(path) == 0:
		fault = "is not on a property"
	case header.Str == "" || strings.ContainsFunc(header.Str, notInToken):
		fault = "is not a header name"
	case m.taken[name]:
		fault = "is used twice"
	default:
		types := Schema{m.root, rawjson.Value(node.Raw)}.types() &^ jsontype.Null
		if types != 0 && types&^(jsontype.String|jsontype.Integer|jsontype.Boolean) == 0 {
			m.taken[name] = true
			m.found = append(m.found, Mirror{header.Str, path})
			return nil
		}
		fault = fmt.Sprintf("is on %q, which is not a string, an integer or a boolean", strings.Join(path, "."))
	}
	return fmt.Errorf("%s %s %s", mirrorKeyword, rawjson.Value(header.Raw).Compact(), fault)
}

func notInToken(r rune) bool {
	return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
}

// subschemas yields the schemas under a keyword, with their names if they have
// any. What lies under "default", "examples" and the like is data.
func subschemas(keyword string, value gjson.Result) iter.Seq2[string, gjson.Result] {
	return func(yield func(string, gjson.Result) bool) {
		each := func(name, child gjson.Result) bool { return yield(name.Str, child) }
		switch holds := Holds(keyword); {
		case holds == Named, holds == Unnamed && value.IsArray():
			value.ForEach(each)
		case holds == Unnamed:
			yield("", value)
		}
	}
}

// Value returns the header's value, not yet encoded. It reports false when the
// argument is absent, null, or nothing that a header can hold.
func (m Mirror) Value(arguments rawjson.Value) (string, bool) {
	value := gjson.Parse(string(arguments))
	for _, name := range m.Path {
		value = member(value, name)
	}
	const maxSafeInteger = 1<<53 - 1
	switch {
	case value.Type == gjson.String:
		return value.Str, true
	case jsontype.Of(value) == jsontype.Integer && max(value.Num, -value.Num) <= maxSafeInteger:
		return strconv.FormatInt(int64(value.Num), 10), true // 1e3 is 1000
	case value.Type == gjson.Number || value.IsBool():
		return value.Raw, true
	}
	return "", false
}
