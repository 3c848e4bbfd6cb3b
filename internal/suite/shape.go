package suite

import (
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/expect"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/verdict"
)

// A shape gives the types at each path of a reply, as in "data.items.#.id": "null|string".
// The elements of an array share one path, where a key that some of them lack is also absent.
type shape map[string]string

const (
	absent = "absent"
	// maxShapeDepth bounds the walk, as each level reads all that is below it.
	maxShapeDepth = 32
)

func shapeOf(v verdict.Verdict, paths []string) shape {
	s := shape{}
	for _, path := range paths {
		if value := v.Get(path); value.Exists() {
			s.add(path, []gjson.Result{value}, 1, 0)
		}
	}
	return s
}

// add describes the values that path has in a number of places.
func (s shape) add(path string, values []gjson.Result, places, depth int) {
	types, objects := map[string]bool{}, 0
	if len(values) < places {
		types[absent] = true
	}
	below := map[string][]gjson.Result{}
	var elements []gjson.Result
	for _, value := range values {
		switch types[expect.TypeOf(value)] = true; {
		case depth == maxShapeDepth:
		case value.IsArray():
			elements = slices.AppendSeq(elements, value.Values())
		case value.IsObject():
			objects++
			for key, member := range value.All() {
				below[key.Str] = append(below[key.Str], member)
			}
		}
	}
	s[path] = strings.Join(slices.Sorted(maps.Keys(types)), "|")
	if elements != nil {
		s.add(path+".#", elements, 0, depth+1)
	}
	for key, members := range below {
		s.add(path+"."+gjson.Escape(key), members, objects, depth+1)
	}
}

// at returns nil where the shape says nothing: inside an empty array, or below what is no object.
func (s shape) at(path string, roots []string) []string {
	if types, found := s[path]; found {
		return strings.Split(types, "|")
	}
	parent, key := cutLastKey(path)
	if slices.Contains(roots, path) || key != "#" && slices.Contains(strings.Split(s[parent], "|"), "object") {
		return []string{absent}
	}
	return nil
}

func cutLastKey(path string) (parent, key string) {
	key = path
	for i := 0; i < len(path); i++ {
		switch path[i] {
		case '\\':
			i++
		case '.':
			parent, key = path[:i], path[i+1:]
		}
	}
	return parent, key
}

// misses lists the paths at which now has a type that s does not allow.
func (s shape) misses(now shape, roots []string) []verdict.Expectation {
	both := maps.Clone(s)
	maps.Copy(both, now)
	var misses []verdict.Expectation
	for _, path := range slices.Sorted(maps.Keys(both)) {
		allowed, found := s.at(path, roots), now.at(path, roots)
		if allowed == nil || !slices.ContainsFunc(found, func(t string) bool { return !slices.Contains(allowed, t) }) {
			continue
		}
		miss := verdict.Expectation{Path: path, Expected: "type " + s[path], Reason: "the snapshot differs"}
		if s[path] == "" {
			miss.Expected = absent
		}
		if now[path] != "" {
			miss.Actual, miss.Reason = rawjson.Quote(now[path]), "that is its type, and the snapshot differs"
		}
		misses = append(misses, miss)
	}
	return misses
}
