package drift

import (
	"slices"

	"mcpdig/internal/jsontype"
	"mcpdig/internal/rawjson"
)

// cover returns why a value of sub might not fit super.
func (p *prover) cover(sub, super conjunction) *finding {
	if sub, super = sub.settled(), super.settled(); len(super) == 0 {
		return nil
	}
	return p.prove(claim{sub: sub.key(), super: super.key()}, func() (f *finding) {
		if slices.EqualFunc(sub, super, p.same) {
			return nil
		}
		subs, supers := p.expandAll(sub), p.expandAll(super)
		have, want := typesOf(subs.alternatives), typesOf(supers.alternatives)
		switch {
		case !subs.known || !supers.known:
			return tooComplex()
		case have != 0 && want == 0:
			return f.with(gap{reason: forbidden, sub: sub.text(), super: "false"})
		case have&^want != 0:
			f = f.with(gap{reason: looser, keyword: "type", sub: spellTypes(have), super: spellTypes(want)})
		}
		for t := range (have & want).Each() {
			f = f.at("", p.coverType(ofType(subs.alternatives, t), ofType(supers.alternatives, t)))
		}
		return f
	})
}

func typesOf(alternatives []alternative) (types jsontype.Set) {
	for _, a := range alternatives {
		types |= a.types
	}
	return types
}

// ofType narrows alternatives to one type. Those with few values have them listed.
func ofType(alternatives []alternative, t jsontype.Set) (narrowed []alternative) {
	only := alternative{types: t}
	switch t {
	case jsontype.Boolean:
		only = among("false", "true")
	case jsontype.Null:
		only = among("null")
	}
	for _, a := range alternatives {
		if a.types&t != 0 {
			narrowed = append(narrowed, a.and(only))
		}
	}
	return narrowed
}

// coverType finds a place among supers for each of subs, which are all of one type.
func (p *prover) coverType(subs, supers []alternative) (f *finding) {
	var open []alternative
	listing := map[rawjson.Value][]alternative{}
	allowed := listed(supers...)
	spelling := func(value rawjson.Value) rawjson.Value {
		if i, found := slices.BinarySearchFunc(allowed, value, compareValues); found {
			return allowed[i]
		}
		return ""
	}
	for _, b := range supers {
		if b.values == nil {
			open = append(open, b)
		}
		for _, value := range b.values {
			listing[spelling(value)] = append(listing[spelling(value)], b)
		}
	}

	union := len(subs) > 1 || len(supers) > 1
	var missing []rawjson.Value
	var unlimited bool
	for _, a := range subs {
		if a.values == nil {
			if unlimited = true; open != nil {
				f = f.at("", p.closest(a, open, union))
			}
		}
		for _, value := range a.values {
			one := a
			one.values = []rawjson.Value{value}
			if candidates := slices.Concat(listing[spelling(value)], open); len(candidates) > 0 {
				f = f.at("", p.closest(one, candidates, false))
			} else {
				missing = append(missing, value)
			}
		}
	}
	switch {
	case unlimited && open == nil:
		return f.with(gap{reason: looser, keyword: "enum", super: rawjson.Array(allowed...)})
	case missing != nil:
		return f.with(gap{reason: looser, keyword: "enum", sub: rawjson.Array(listed(subs...)...), super: rawjson.Array(allowed...), missing: missing})
	}
	return f
}

// listed returns the values of every enum and const, sorted.
func listed(alternatives ...alternative) (values []rawjson.Value) {
	for _, a := range alternatives {
		values = append(values, a.values...)
	}
	slices.SortFunc(values, compareValues)
	return slices.CompactFunc(values, func(a, b rawjson.Value) bool { return compareValues(a, b) == 0 })
}

// closest returns nil if a fits a candidate, and else what keeps it from the one most like it.
func (p *prover) closest(a alternative, candidates []alternative, union bool) (best *finding) {
	for _, b := range candidates {
		if !p.spend(1) {
			return tooComplex()
		}
		if union && p.disjoint(a, b, tagDepth) {
			continue
		}
		f := p.fit(a, b)
		if f == nil {
			return nil
		}
		if best == nil || f.weight < best.weight {
			best = f
		}
	}
	if best == nil {
		return best.with(gap{reason: unmatched, sub: a.parts.text()})
	}
	return best
}

// tagDepth is how far down the property that tells objects apart is looked for.
const tagDepth = 2

// disjoint reports whether no value fits both alternatives, as far as it can tell.
func (p *prover) disjoint(a, b alternative, depth int) bool {
	common := a.types & b.types
	if common == 0 || a.values != nil && !slices.ContainsFunc(a.values, b.lists) {
		return true
	}
	if common != jsontype.Object || depth == 0 || !p.spend(1) {
		return false
	}
	return slices.ContainsFunc(keys(a.required(), b.required()), func(name string) bool {
		if !p.affordsMember(name, a, b) {
			return false
		}
		x, y := p.expandAll(a.member(name)), p.expandAll(b.member(name))
		return x.known && !slices.ContainsFunc(x.alternatives, func(a alternative) bool { return !p.outside(a, y, depth-1) })
	})
}

func (p *prover) outside(a alternative, e expansion, depth int) bool {
	return e.known && !slices.ContainsFunc(e.alternatives, func(b alternative) bool { return !p.disjoint(a, b, depth) })
}

// exclusive reports whether a value of a fits no branch of a oneOf but the chosen one.
func (p *prover) exclusive(a alternative, c choice) bool {
	if slices.ContainsFunc(a.choices, func(own choice) bool { return p.sameChoice(own.among, c.among) }) {
		return true
	}
	for _, rival := range c.among.branches("oneOf") {
		if rival != c.branch && (!p.spend(1) || !p.outside(a, p.expand(rival), tagDepth)) {
			return false
		}
	}
	return true
}

func (p *prover) sameChoice(a, b *node) bool {
	return nil == p.prove(claim{"oneOf " + conjunction{a}.key(), conjunction{b}.key(), true}, func() *finding {
		if p.agree(a, b, "oneOf") {
			return nil
		}
		return &finding{}
	})
}
