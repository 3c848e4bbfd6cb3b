package drift

import (
	"slices"
	"strings"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
)

// A prover tries to show that every value of one schema, sub, fits another,
// super. Where it cannot, it says why. It errs only towards doubt.
type prover struct {
	side side
	budget
	depth      int
	expansions map[*node]expansion
	proofs     map[claim]*proof
	// held lists the claims that hold, or are assumed to while they are being proved.
	held []claim
}

func newProver(s side, b budget) *prover {
	return &prover{side: s, budget: b, expansions: map[*node]expansion{}, proofs: map[claim]*proof{}}
}

// A budget is the steps that are left, which ends the work on a schema that multiplies out of hand.
type budget int

func budgetFor(before, after rawjson.Value) budget {
	size := len(before) + len(after)
	return budget(50_000 + min(20*size, 500_000+size))
}

func (b *budget) spend(steps int) bool {
	*b -= budget(steps)
	return *b >= 0
}

// affordsMember pays for matching a name against the patterns of two alternatives.
func (b *budget) affordsMember(name string, x, y alternative) bool {
	const costPerStep = 64
	for _, n := range slices.Concat(x.parts, y.parts) {
		for pattern := range n.under("patternProperties") {
			if cost := schema.MatchCost(pattern, name); cost > schema.MaxMatch || !b.spend(cost/costPerStep) {
				return false
			}
		}
	}
	return true
}

const maxDepth = 2 * rawjson.MaxDepth

// A claim is that sub fits super, or that the two are the same.
type claim struct {
	sub, super string
	same       bool
}

type proof struct {
	objection *finding
	reliedOn  bool
}

// prove makes one attempt at each claim. While that lasts the claim is assumed
// to hold, which ends the recursion of a schema that refers to itself.
func (p *prover) prove(c claim, attempt func() *finding) *finding {
	if known := p.proofs[c]; known != nil {
		known.reliedOn = true
		return known.objection
	}
	if !p.spend(1) || p.depth > maxDepth {
		return tooComplex()
	}
	own, mark := &proof{}, len(p.held)
	p.proofs[c], p.held = own, append(p.held, c)
	p.depth++
	own.objection = attempt()
	p.depth--
	if own.objection != nil && own.reliedOn { // what rested on the assumption falls with it
		for _, since := range p.held[mark:] {
			if p.proofs[since].objection == nil {
				delete(p.proofs, since)
			}
		}
		p.held = p.held[:mark]
	}
	return own.objection
}

// same reports whether two schemas have the same rules, wherever their references lead.
func (p *prover) same(a, b *node) bool {
	if a == nil || b == nil {
		return a == b
	}
	a, b = a.settled(), b.settled()
	if a.text == b.text && !strings.Contains(string(a.text), `ef":`) { // no $ref, nor any of its kin
		return true
	}
	return nil == p.prove(claim{conjunction{a}.key(), conjunction{b}.key(), true}, func() *finding {
		if slices.Equal(a.rules, b.rules) && p.agree(a, b, a.rules...) {
			return nil
		}
		return &finding{}
	})
}

// agree reports whether two schemas have the same under each keyword.
func (p *prover) agree(a, b *node, keywords ...string) bool {
	return !slices.ContainsFunc(keywords, func(keyword string) bool { return !p.agreeOn(a, b, keyword) })
}

func (p *prover) agreeOn(a, b *node, keyword string) bool {
	equal := rawjson.Equal(a.keywords[keyword], b.keywords[keyword])
	switch x, y := a.under(keyword), b.under(keyword); {
	case keyword == "$ref" && (a.target() != nil || b.target() != nil):
		return p.same(a.target(), b.target())
	case strings.HasPrefix(keyword, "$"): // it may lead to any of the definitions
		x, y := a.doc.outermost.root, b.doc.outermost.root
		return equal && p.agree(x, y, "definitions") && p.sameChildren(x.under("$defs"), y.under("$defs"))
	case schema.Holds(keyword) == schema.Data || len(x) == 0 || len(y) == 0:
		return equal
	default:
		return p.sameChildren(x, y)
	}
}

func (p *prover) sameChildren(x, y map[string]*node) bool {
	return !slices.ContainsFunc(keys(x, y), func(name string) bool { return !p.same(x[name], y[name]) })
}

// A finding is why one schema is not known to fit another. Nil is no objection.
// A definition that is used in many places has one finding, which they share.
type finding struct {
	gaps  []gap
	below []branch
	// weight roughly counts the gaps, here and below.
	weight int
}

type branch struct {
	step string
	*finding
}

// A gap is one thing that sub allows and super does not.
type gap struct {
	// step leads to the property that it is about, if any.
	step       string
	reason     reason
	keyword    string
	sub, super rawjson.Value
	// missing are the values that super's enum lacks.
	missing []rawjson.Value
}

type reason int

const (
	// looser: sub's keyword allows more than super's.
	looser reason = iota
	// differs: the keyword is not the same, and nothing more is known.
	differs
	// undeclared: only one side declares the property.
	undeclared
	// demanded: super requires a property that sub does not even declare.
	demanded
	// optional: super requires a property that sub does not.
	optional
	// forbidden: super allows nothing here.
	forbidden
	// unmatched: super has no alternative like this one.
	unmatched
	// unproven: the schemas are beyond the prover.
	unproven
)

func tooComplex() *finding { return (*finding)(nil).with(gap{reason: unproven}) }

func (f *finding) with(g gap) *finding {
	if f == nil {
		f = &finding{}
	}
	f.gaps, f.weight = append(f.gaps, g), f.weight+1
	return f
}

// at adds what was found one step down, or with no step, in another alternative.
func (f *finding) at(step string, found *finding) *finding {
	if found == nil {
		return f
	}
	if f == nil {
		f = &finding{}
	}
	f.below, f.weight = append(f.below, branch{step, found}), min(f.weight+found.weight, 1<<20)
	return f
}
