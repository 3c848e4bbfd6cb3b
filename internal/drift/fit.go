package drift

import (
	"slices"
	"strconv"

	"mcpdig/internal/jsontype"
	"mcpdig/internal/rawjson"
)

// fit compares two alternatives of one type, keyword by keyword. If a lists
// values, it lists one, and b lets that pass.
func (p *prover) fit(a, b alternative) (f *finding) {
	for _, g := range slices.Concat(limitGaps(a, b), matchGaps(a, b), p.opaqueGaps(a, b)) {
		f = f.with(g)
	}
	switch a.types {
	case jsontype.Object:
		f = f.at("", p.fitDeclared(a, b)).at("", p.fitOthers(a, b))
	case jsontype.Array:
		f = f.at("", p.fitElements(a, b))
	}
	return f
}

// opaqueGaps finds the rules of b that are not understood, and that a does not have as well.
func (p *prover) opaqueGaps(a, b alternative) (gaps []gap) {
	for _, n := range b.parts {
		for _, keyword := range n.rules {
			if subject(keyword)&a.types == 0 || n.understood(keyword) != "" {
				continue
			}
			if !slices.ContainsFunc(a.parts, func(own *node) bool { return p.sameRule(own, n, keyword) }) {
				g := gap{reason: differs, keyword: keyword, super: n.keywords[keyword]}
				if i := slices.IndexFunc(a.parts, func(own *node) bool { return own.keywords[keyword] != "" }); i >= 0 {
					g.sub = a.parts[i].keywords[keyword]
				}
				gaps = append(gaps, g)
			}
		}
	}
	for _, c := range b.choices {
		if !p.exclusive(a, c) {
			g := gap{reason: differs, keyword: "oneOf", super: c.among.keywords["oneOf"]}
			if len(a.choices) > 0 {
				g.sub = a.choices[0].among.keywords["oneOf"]
			}
			gaps = append(gaps, g)
		}
	}
	return gaps
}

// sameRule compares a keyword together with those that its meaning depends on.
func (p *prover) sameRule(a, b *node, keyword string) bool {
	switch keyword {
	case "then", "else":
		return p.agree(a, b, keyword, "if")
	case "minContains", "maxContains":
		return p.agree(a, b, keyword, "contains")
	case "contains":
		return p.agree(a, b, keyword, "minContains")
	case "unevaluatedProperties", "unevaluatedItems":
		return p.same(a, b)
	}
	return p.agree(a, b, keyword)
}

// fitDeclared compares the properties that either side names. One that is no
// longer declared is a gap even where it is still valid: an argument would be
// ignored, and a field would never come.
func (p *prover) fitDeclared(a, b alternative) (f *finding) {
	has, wants := a.names("properties"), b.names("properties")
	gives, needs := a.required(), b.required()
	for _, name := range keys(has, wants, gives, needs) {
		if !p.affordsMember(name, a, b) {
			return tooComplex()
		}
		step, sub, super := property(name), a.member(name), b.member(name)
		named := has[name] || gives[name]
		switch {
		case needs[name] && !named:
			f = f.with(gap{step: step, reason: demanded, super: super.text()})
			continue
		case p.side == input && has[name] && !wants[name]:
			f = f.with(gap{step: step, reason: undeclared, sub: sub.text()})
			continue
		case p.side == output && wants[name] && !named:
			f = f.with(gap{step: step, reason: undeclared, super: super.text()})
			continue
		case needs[name] && !gives[name]:
			f = f.with(gap{step: step, reason: optional, keyword: "required", sub: "false", super: "true"})
		}
		// Nobody sends an argument that the schema says nothing about.
		if named || len(sub.settled()) > 0 {
			f = f.at(step, p.cover(sub, super))
		}
	}
	return f
}

// fitOthers compares what is allowed beside the declared properties.
func (p *prover) fitOthers(a, b alternative) (f *finding) {
	has := a.names("patternProperties")
	for _, pattern := range keys(has, b.names("patternProperties")) {
		var sub, super conjunction
		for _, n := range a.parts {
			sub = sub.with(n.under("patternProperties")[pattern])
		}
		if len(has) == 0 {
			sub = a.others()
		}
		for _, n := range b.parts {
			if own := n.under("patternProperties")[pattern]; own != nil {
				super = append(super, own)
			} else if has[pattern] {
				super = super.with(n.under("additionalProperties")[""])
			}
		}
		f = f.at(matching(pattern), p.cover(sub, super))
	}
	return f.at(otherProperties, p.cover(a.others(), b.others()))
}

func (p *prover) fitElements(a, b alternative) (f *finding) {
	placed := 0
	for _, n := range slices.Concat(a.parts, b.parts) {
		first, _ := n.tuple()
		placed = max(placed, len(first))
	}
	most := a.bound(limit{jsontype.Array, "maxItems", "", below}).value
	for i := 0; i <= placed && (most == "" || rawjson.CompareNumbers(strconv.Itoa(i), string(most)) < 0); i++ {
		step := otherElements
		if i < placed {
			step = element(strconv.Itoa(i))
		}
		f = f.at(step, p.cover(a.element(i), b.element(i)))
	}
	return f
}
