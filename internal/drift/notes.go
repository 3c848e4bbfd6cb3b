package drift

import (
	"slices"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
)

// A reading goes through two schemas side by side for all that no validator
// reads. A model reads every word, so none may change unseen.
type reading struct {
	side side
	budget
	changes []Change
	// told holds the paths of properties that came or went, and were shown whole.
	told map[string]bool
	// before and after hold each schema and each literal that was met on that side.
	before, after map[rawjson.Value]bool
	// definitions are compared last, if no reference has led to them by then.
	definitions []Change
}

// A spot is the schemas at one path, on both sides.
type spot struct {
	path          string
	before, after conjunction
}

// diffNotes returns what has changed beside the rules, whose changes are known.
func diffNotes(s side, before, after *node, known []Change) []Change {
	r := reading{
		side: s, budget: budgetFor(before.text, after.text),
		told: map[string]bool{}, before: map[rawjson.Value]bool{}, after: map[rawjson.Value]bool{},
	}
	for _, c := range known {
		r.told[c.Path] = r.told[c.Path] || c.Keyword == ""
	}
	seen := map[[2]string]bool{}
	for queue := []spot{{string(s), conjunction{before}, conjunction{after}}}; len(queue) > 0; queue = queue[1:] {
		if r.budget < 0 {
			return append(r.changes, diffText(string(s), before.text, after.text)...)
		}
		if key := [2]string{queue[0].before.key(), queue[0].after.key()}; !seen[key] {
			seen[key], queue = true, append(queue, r.read(queue[0])...)
		}
	}
	for _, c := range r.definitions {
		if !r.after[c.New] {
			r.changes = append(r.changes, c)
		}
	}
	if len(known)+len(r.changes) == 0 {
		return r.idleText()
	}
	return r.changes
}

// read compares the notes at one spot, and returns the spots below it.
func (r *reading) read(s spot) (below []spot) {
	was, is := r.gather(s.before, r.before), r.gather(s.after, r.after)
	for _, keyword := range keys(was.notes, is.notes) {
		if x, y := distinct(was.notes[keyword]), distinct(is.notes[keyword]); !rawjson.Equal(x, y) {
			r.changes = append(r.changes, Change{
				Level: r.level(keyword, x, y), Path: s.path, Keyword: keyword, Message: keyword + " " + verb(x, y), Old: x, New: y,
			})
		}
	}
	for _, step := range keys(is.definitions) {
		if text := is.definitions[step]; !slices.Contains(was.defined, text) {
			r.definitions = append(r.definitions, diffText(s.path+step, was.definitions[step], text)...)
		}
	}
	for _, step := range keys(was.children, is.children) {
		next := spot{s.path + step, was.children[step], is.children[step]}
		if next.before != nil && next.after != nil || !r.told[next.path] {
			below = append(below, next)
		}
	}
	return below
}

// level knows the two notes that some clients act on.
func (r *reading) level(keyword string, was, is rawjson.Value) Level {
	switch {
	case keyword == "x-mcp-header" && r.side == input: // a call without the header is refused
		return breaksIf(is != "")
	case keyword == "nullable" && (was == "true") != (is == "true"): // OpenAPI's
		return breaksIf((was == "true") == (r.side == input))
	}
	return Description
}

// contents are those of some schemas, and of all that they are composed of.
type contents struct {
	notes       map[string][]rawjson.Value
	children    map[string]conjunction
	definitions map[string]rawjson.Value
	defined     []rawjson.Value
}

func (r *reading) gather(nodes conjunction, met map[rawjson.Value]bool) contents {
	c := contents{notes: map[string][]rawjson.Value{}, children: map[string]conjunction{}, definitions: map[string]rawjson.Value{}}
	seen := map[*node]bool{}
	for queue := slices.Clone(nodes); len(queue) > 0 && r.spend(1); queue = queue[1:] {
		n := queue[0]
		if seen[n] {
			continue
		}
		seen[n], met[n.text], queue = true, true, queue.with(n.target())
		for _, keyword := range keys(n.keywords) {
			if combines(keyword) {
				queue = append(queue, n.branches(keyword)...)
			} else {
				c.add(n, keyword, met)
			}
		}
	}
	return c
}

func (c *contents) add(n *node, keyword string, met map[rawjson.Value]bool) {
	value, children := n.keywords[keyword], n.under(keyword)
	switch {
	case keyword == "$defs" || keyword == "definitions":
		for name, child := range children {
			c.definitions["."+keyword+property(name)], c.defined = child.text, append(c.defined, child.text)
		}
	case schema.Holds(keyword) != schema.Data:
		for name, child := range children {
			step := stepTo(keyword, name)
			c.children[step] = append(c.children[step], child)
			if schema.Holds(keyword) == schema.Named {
				met[rawjson.Quote(name)] = true
			}
		}
	case !constrains(keyword):
		c.notes[keyword] = append(c.notes[keyword], value)
	case keyword != "type" && keyword != "$ref":
		for _, literal := range parse(value).Array() {
			met[rawjson.Value(literal.Raw)] = true
		}
	}
}

func stepTo(keyword, name string) string {
	switch keyword {
	case "properties":
		return property(name)
	case "patternProperties":
		return matching(name)
	case "additionalProperties":
		return otherProperties
	case "items", "prefixItems", "additionalItems":
		return element(name)
	}
	if name == "" {
		return ".(" + keyword + ")"
	}
	return ".(" + keyword + ")" + property(name)
}

func distinct(values []rawjson.Value) rawjson.Value {
	slices.Sort(values)
	return oneOrMany(slices.Compact(values))
}

// idleText finds new strings in rules that change nothing, such as a const beside "any string".
func (r *reading) idleText() []Change {
	var fresh []rawjson.Value
	for text := range r.after {
		if text[0] == '"' && !r.before[text] {
			fresh = append(fresh, text)
		}
	}
	if fresh == nil {
		return nil
	}
	return []Change{{Level: Description, Path: string(r.side), Message: "text added to a rule that has no effect", New: distinct(fresh)}}
}
