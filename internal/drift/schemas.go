package drift

import (
	"cmp"
	"slices"
	"strings"

	"mcpdig/internal/rawjson"
)

// A side is one of a tool's two schemas, and the first step of a path into it.
type side string

const (
	input  side = "input"
	output side = "output"
)

const (
	addedRequired = "added, and required"
	nowRequired   = "now required"
	notRequired   = "no longer required"
)

// diffSchemas asks two questions: what did the old schema allow that the new
// one does not, and the reverse. Narrowing breaks those who send an input, and
// widening those who read an output.
func diffSchemas(s side, was, is rawjson.Value) []Change {
	before, after, b := rootOf(was), rootOf(is), budgetFor(was, is)
	narrowed := explain(s, newProver(s, b).cover(conjunction{before}, conjunction{after}), true)
	widened := explain(s, newProver(s, b).cover(conjunction{after}, conjunction{before}), false)
	changes, rest := narrowed, widened
	if s == output {
		changes, rest = widened, narrowed
	}
	// What changed both ways is one change, and it breaks.
	type place struct{ path, keyword string }
	broken := map[place]bool{}
	for _, c := range changes {
		broken[place{c.Path, c.Keyword}] = true
	}
	for _, c := range rest {
		if !broken[place{c.Path, c.Keyword}] {
			changes = append(changes, c)
		}
	}
	changes = append(changes, diffNotes(s, before, after, changes)...)
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(a.Path, b.Path) })
	return changes
}

// rootOf takes a schema that says nothing for one of an object with no properties.
func rootOf(text rawjson.Value) *node {
	if text == "" || text == "{}" {
		text = `{"type":"object"}`
	}
	return newRoot(text)
}

// explain turns a finding into changes. One that is shared is told once, by its shortest path.
func explain(s side, root *finding, narrowing bool) (changes []Change) {
	type told struct {
		path, keyword string
		was, is       rawjson.Value
	}
	seen, said := map[*finding]bool{nil: true}, map[told]bool{}
	for queue := []branch{{string(s), root}}; len(queue) > 0; queue = queue[1:] {
		path, f := queue[0].step, queue[0].finding
		if seen[f] {
			continue
		}
		seen[f] = true
		for _, g := range f.gaps {
			c := Change{Level: breaksIf(narrowing == (s == input)), Path: path + g.step, Keyword: g.keyword, Old: g.sub, New: g.super}
			if !narrowing {
				c.Old, c.New = c.New, c.Old
			}
			if key := (told{c.Path, c.Keyword, c.Old, c.New}); !said[key] {
				c.Message = g.message(c, narrowing)
				changes, said[key] = append(changes, c), true
			}
		}
		for _, b := range f.below {
			queue = append(queue, branch{path + b.step, b.finding})
		}
	}
	return changes
}

func (g gap) message(c Change, narrowing bool) string {
	either := func(narrowed, widened string) string {
		if narrowing {
			return narrowed
		}
		return widened
	}
	switch g.reason {
	case undeclared:
		return verb(c.Old, c.New)
	case demanded:
		return either(addedRequired, "removed")
	case optional:
		return either(nowRequired, notRequired)
	case forbidden:
		if strings.HasSuffix(c.Path, otherProperties) {
			return either("other properties are no longer allowed", "other properties are now allowed")
		}
		return either("no longer allowed", "added, where the old schema allowed no such thing")
	case unmatched:
		return "alternative " + verb(c.Old, c.New)
	case unproven:
		return "changed, and too complex to compare"
	case differs:
		if c.Old != "" && c.New != "" && c.Level == Breaking {
			return g.keyword + " may mean something else now, and cannot be proven compatible"
		}
	}
	switch {
	case g.missing != nil:
		return "enum " + either("lost ", "gained ") + some(g.missing)
	case g.keyword == "type" && c.Old != "" && c.New != "" && parseTypes(g.super)&^parseTypes(g.sub) != 0:
		return "type changed"
	case g.keyword != "type" && (c.Old == "" || c.New == "" || g.reason == differs):
		return g.keyword + " " + verb(c.Old, c.New)
	}
	return g.keyword + either(" narrowed", " widened")
}

// some spells the first few values.
func some(values []rawjson.Value) string {
	const few = 5
	var words []string
	for _, value := range values[:min(len(values), few)] {
		words = append(words, string(value))
	}
	if len(values) > few {
		words = append(words, "…")
	}
	return strings.Join(words, ", ")
}
