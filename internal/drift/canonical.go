package drift

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
)

// The canonical form of JSON is compact, with sorted keys and one spelling of
// each string. Numbers keep their digits, and arrays their order.

func canonicalItem(kind Kind, item gjson.Result) rawjson.Value {
	return rewrite(item, func(key string, value gjson.Result) rawjson.Value {
		switch {
		case kind == Tool && (key == "inputSchema" || key == "outputSchema"):
			return canonicalSchema(value)
		// These follow a resource's content, which is no part of the contract.
		case kind == Resource && key == "size":
			return ""
		case (kind == Resource || kind == Template) && key == "annotations" && value.IsObject():
			if rest := canonicalData(value).With("lastModified", ""); rest != "{}" {
				return rest
			}
			return ""
		}
		return canonicalData(value)
	})
}

// canonicalSchema also sorts "required", but not where that is a name or lies in data.
func canonicalSchema(node gjson.Result) rawjson.Value {
	each := func(_ string, child gjson.Result) rawjson.Value { return canonicalSchema(child) }
	if !node.IsObject() {
		return rewrite(node, each)
	}
	return rewrite(node, func(keyword string, value gjson.Result) rawjson.Value {
		switch holds := schema.Holds(keyword); {
		case holds == schema.Named:
			return rewrite(value, each)
		case holds == schema.Unnamed:
			return canonicalSchema(value)
		case keyword == "required" && value.IsArray():
			return rawjson.Array(slices.Sorted(slices.Values(elements(canonicalData(value))))...)
		}
		return canonicalData(value)
	})
}

func canonicalData(value gjson.Result) rawjson.Value {
	return rewrite(value, func(_ string, child gjson.Result) rawjson.Value { return canonicalData(child) })
}

// rewrite puts one level into canonical form, and leaves what lies below to inner.
func rewrite(value gjson.Result, inner func(key string, value gjson.Result) rawjson.Value) rawjson.Value {
	switch {
	case value.IsObject():
		var members []rawjson.Member
		for key, child := range value.All() {
			members = append(members, rawjson.Member{Key: key.Str, Value: inner(key.Str, child)})
		}
		slices.SortStableFunc(members, func(a, b rawjson.Member) int { return cmp.Compare(a.Key, b.Key) })
		return rawjson.Object(members...)
	case value.IsArray():
		var all []rawjson.Value
		for child := range value.Values() {
			all = append(all, inner("", child))
		}
		return rawjson.Array(all...)
	// Half a surrogate pair would not survive being decoded.
	case value.Type == gjson.String && !strings.ContainsRune(value.Str, utf8.RuneError):
		return rawjson.Quote(value.Str)
	}
	return rawjson.Value(value.Raw)
}

func parse(v rawjson.Value) gjson.Result { return gjson.Parse(string(v)) }

// elements returns nil for anything but an array.
func elements(array rawjson.Value) (all []rawjson.Value) {
	if parsed := parse(array); parsed.IsArray() {
		for element := range parsed.Values() {
			all = append(all, rawjson.Value(element.Raw))
		}
	}
	return all
}

// fields returns an object's members. Some servers write null for one that is not set.
func fields(object rawjson.Value) map[string]rawjson.Value {
	all := map[string]rawjson.Value{}
	for _, m := range object.Members() {
		if m.Value != "null" || m.Key == "const" || m.Key == "default" {
			all[m.Key] = m.Value
		}
	}
	return all
}

// keys returns those of all the maps, sorted.
func keys[V any](all ...map[string]V) (names []string) {
	for _, m := range all {
		for name := range m {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
