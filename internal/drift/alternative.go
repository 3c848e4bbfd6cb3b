package drift

import (
	"slices"
	"strconv"

	"mcpdig/internal/jsontype"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
)

// An alternative is one way to satisfy a schema. With references followed and
// allOf, anyOf and oneOf multiplied out, a schema is a list of them, however it
// was written.
type alternative struct {
	// parts are the nodes whose own keywords hold, by id.
	parts conjunction
	// choices are the branches that it takes of each oneOf.
	choices []choice
	types   jsontype.Set
	// values are all that it allows, sorted, or nil if it has no enum or const.
	values []rawjson.Value
}

type choice struct{ among, branch *node }

const maxAlternatives = 4096

// An expansion is the alternatives of a schema. It is not known if they are
// too many, or if the schema is defined by itself alone.
type expansion struct {
	alternatives []alternative
	known        bool
}

func (p *prover) expandAll(c conjunction) expansion {
	all := expansion{[]alternative{{types: jsontype.Any}}, true}
	for _, n := range c {
		all = p.both(all, p.expand(n))
	}
	return all
}

func (p *prover) expand(n *node) expansion {
	if e, begun := p.expansions[n]; begun {
		return e
	}
	p.expansions[n] = expansion{}
	e := expansion{own(n), true}
	if target := n.target(); target != nil {
		e = p.both(e, p.expand(target))
	}
	if n.understood("allOf") != "" {
		e = p.both(e, p.expandAll(n.branches("allOf")))
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		if n.understood(keyword) != "" {
			e = p.both(e, p.either(n, keyword))
		}
	}
	p.expansions[n] = e
	return e
}

// own returns what a node's own keywords allow: one alternative, or none.
func own(n *node) []alternative {
	a := alternative{types: jsontype.Any}
	if slices.ContainsFunc(n.rules, func(keyword string) bool {
		return keyword != "$ref" && !combines(keyword) || n.understood(keyword) == ""
	}) {
		a.parts = conjunction{n}
	}
	if types := n.understood("type"); types != "" {
		a.types = parseTypes(types)
	}
	if enum := n.understood("enum"); enum != "" {
		a = a.and(among(elements(enum)...))
	}
	if value := n.understood("const"); value != "" {
		a = a.and(among(value))
	}
	if a.types == 0 || n.understood("not") != "" {
		return nil
	}
	return []alternative{a}
}

func combines(keyword string) bool {
	return keyword == "allOf" || keyword == "anyOf" || keyword == "oneOf"
}

func among(values ...rawjson.Value) alternative {
	a := alternative{values: slices.SortedFunc(slices.Values(values), compareValues)}
	for _, value := range values {
		a.types |= typeOf(value)
	}
	return a
}

func (p *prover) either(n *node, keyword string) expansion {
	union, seen := expansion{known: true}, map[string]bool{}
	for _, branch := range n.branches(keyword) {
		e := p.expand(branch)
		if !e.known || len(union.alternatives) > maxAlternatives {
			return expansion{}
		}
		for _, a := range e.alternatives {
			if keyword == "oneOf" {
				a.choices = append(slices.Clip(a.choices), choice{n, branch})
			}
			if key := a.parts.key(); !seen[key] || a.choices != nil {
				union.alternatives, seen[key] = append(union.alternatives, a), a.choices == nil
			}
		}
	}
	return union
}

func (p *prover) both(x, y expansion) expansion {
	pairs := len(x.alternatives) * len(y.alternatives)
	if !x.known || !y.known || pairs > maxAlternatives || !p.spend(pairs) {
		return expansion{}
	}
	product := expansion{known: true}
	for _, a := range x.alternatives {
		for _, b := range y.alternatives {
			if joint := a.and(b); joint.types != 0 {
				product.alternatives = append(product.alternatives, joint)
			}
		}
	}
	return product
}

// and returns what both allow, which has no types if that is nothing.
func (a alternative) and(b alternative) alternative {
	joint := alternative{parts: slices.Concat(a.parts, b.parts), choices: slices.Clip(a.choices), types: a.types & b.types}
	slices.SortFunc(joint.parts, byID)
	joint.parts = slices.Compact(joint.parts)
	for _, c := range b.choices {
		if !slices.Contains(joint.choices, c) {
			joint.choices = append(joint.choices, c)
		}
	}
	if a.values == nil {
		a, b = b, a
	}
	if a.values != nil {
		var types jsontype.Set
		for _, value := range a.values {
			if t := typeOf(value) & joint.types; t != 0 && b.lists(value) {
				joint.values, types = append(joint.values, value), types|t
			}
		}
		joint.types = types
	}
	return joint
}

// lists reports whether enum and const let a value pass.
func (a alternative) lists(value rawjson.Value) bool {
	_, found := slices.BinarySearchFunc(a.values, value, compareValues)
	return found || a.values == nil
}

// all returns what each part says under a keyword.
func (a alternative) all(keyword string) (values []rawjson.Value) {
	for _, n := range a.parts {
		if value := n.understood(keyword); value != "" {
			values = append(values, value)
		}
	}
	return values
}

// names returns those under "properties" or "patternProperties".
func (a alternative) names(keyword string) map[string]bool {
	names := map[string]bool{}
	for _, n := range a.parts {
		for name := range n.under(keyword) {
			names[name] = true
		}
	}
	return names
}

func (a alternative) required() map[string]bool {
	names := map[string]bool{}
	for _, list := range a.all("required") {
		for name := range parse(list).Values() {
			names[name.String()] = true
		}
	}
	return names
}

// member returns the schemas of an object's member.
func (a alternative) member(name string) (c conjunction) {
	for _, n := range a.parts {
		before := len(c)
		c = c.with(n.under("properties")[name])
		patterns := n.under("patternProperties")
		for _, pattern := range keys(patterns) {
			if schema.Matches(pattern, name) {
				c = append(c, patterns[pattern])
			}
		}
		if len(c) == before {
			c = c.with(n.under("additionalProperties")[""])
		}
	}
	return c
}

// others returns the schemas of the members that have neither a declaration nor a pattern.
func (a alternative) others() (c conjunction) {
	for _, n := range a.parts {
		c = c.with(n.under("additionalProperties")[""])
	}
	return c
}

// tuple returns the schemas of an array's first elements, by index, and that of the rest.
func (n *node) tuple() (first map[string]*node, rest *node) {
	if items := n.under("items"); items != nil && items[""] == nil { // how draft 7 writes it
		return items, n.under("additionalItems")[""]
	}
	return n.under("prefixItems"), n.under("items")[""]
}

// element returns the schemas of an array's element.
func (a alternative) element(index int) (c conjunction) {
	for _, n := range a.parts {
		first, rest := n.tuple()
		if placed := first[strconv.Itoa(index)]; placed != nil {
			rest = placed
		}
		c = c.with(rest)
	}
	return c
}
