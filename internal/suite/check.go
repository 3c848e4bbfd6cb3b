package suite

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/expect"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/secret"
)

// A check is an expect.Check that may wait for captured values.
type check struct {
	line int
	dir  string
	path text
	op   expect.Op
	// value is that of a check written as text, and json that of a map's entry.
	value text
	json  data
	// ready is set if the check has no variable.
	ready *expect.Check
}

// checks reads a map of paths and values, a check as --expect takes it, or a list of both.
func (l *loader) checks(n *node) []check {
	var checks []check
	for _, item := range n.each() {
		for _, m := range item.members {
			c := check{line: m.line, path: l.path(m.line, m.key), op: expect.Exactly, json: l.data(m.value)}
			if m.value.form == scalar && c.json.holes != nil && c.json.holes[0].isSole() {
				c.op, c.value, c.json = expect.Equal, c.json.holes[0], data{}
			}
			checks = append(checks, l.prepare(c))
		}
		if item.form != mapping {
			path, op, value, err := expect.Split(l.word(item, "expect"))
			l.require(item.line, err)
			checks = append(checks, l.prepare(check{line: item.line, path: l.path(item.line, path), op: op, value: l.text(item.line, value)}))
		}
	}
	return checks
}

// path reads a gjson path into the verdict.
func (l *loader) path(line int, source string) text {
	switch path, _, _, err := expect.Split(source + " " + string(expect.Exists)); {
	case err != nil || path != source:
		l.fail(line, "%q is not a path\na check with an operator goes in a list, as in expect: [\"data.total >= 2\"]", source)
	case !strings.HasPrefix(source, "${"):
		l.require(line, expect.Check{Path: source}.InVerdict())
	}
	return l.text(line, source)
}

func (l *loader) prepare(c check) check {
	c.dir = l.dir
	if l.fault != nil || slices.ContainsFunc(c.texts(), text.waits) {
		return c
	}
	ready, err := c.fill(nil, nil)
	if l.require(c.line, err); len(c.variables()) == 0 {
		c.ready = &ready
	}
	return c
}

func (c check) texts() []text { return append([]text{c.path, c.value}, c.json.holes...) }

func (c check) variables() (all []variable) {
	for _, t := range c.texts() {
		all = append(all, t.variables...)
	}
	return all
}

// fill hides credentials in the value, as they are hidden in the reply that it is compared with.
func (c check) fill(vars captured, secrets *secret.Set) (expect.Check, error) {
	if c.ready != nil {
		return *c.ready, nil
	}
	op, value := c.operand(vars, func(text string) string {
		hidden, _ := secrets.Hide(text)
		return hidden
	})
	filled, err := expect.New(c.path.fillAs(vars, inPath), op, value, c.dir)
	if err != nil {
		return filled, err
	}
	filled.Line = c.line
	return filled, filled.FitsVerdict()
}

// operand spells the value so that what a variable holds is data: never a pattern, nor a quote that ends a string.
func (c check) operand(vars captured, hide func(string) string) (expect.Op, string) {
	sole, isSole := c.value.sole(vars)
	compares := slices.Contains([]expect.Op{expect.Equal, expect.NotEqual, expect.Contains}, c.op)
	switch {
	case c.json.fragments != nil:
		return c.op, hide(string(c.json.fill(vars)))
	case c.op == expect.Matches:
		return c.op, c.value.fillAs(vars, func(_ string, v Value) string { return regexp.QuoteMeta(hide(v.text())) })
	case c.op == expect.Exactly:
		return c.op, hide(c.value.fillAs(vars, inJSON))
	case !compares || c.value.variables == nil:
		return c.op, c.value.fill(vars)
	case isSole && sole.loose && rawjson.Valid(sole.text()) && sole.text()[0] != '"':
		return c.op, hide(sole.text())
	case isSole && c.op == expect.Equal:
		return expect.Exactly, hide(string(sole.json))
	case isSole:
		return c.op, hide(string(sole.json))
	case strings.IndexAny(c.value.source, `"[{`) == 0 && rawjson.Valid(c.value.fillAs(vars, inJSON)):
		return c.op, hide(c.value.fillAs(vars, inJSON))
	}
	return c.op, hide(string(rawjson.Quote(c.value.fill(vars))))
}

// inJSON spells a value for its place in JSON: within a string, or as a whole.
func inJSON(before string, v Value) string {
	if quoted, _ := position(before); quoted {
		spelled := rawjson.Quote(v.text())
		return string(spelled[1 : len(spelled)-1])
	}
	return string(v.json)
}

// inPath spells a value for its place in a gjson path: as one key, or as what a query compares with.
func inPath(before string, v Value) string {
	if quoted, inQuery := position(before); quoted || inQuery {
		return inJSON(before, v)
	}
	return gjson.Escape(v.text())
}

// position says whether text ends within a string, and within parentheses.
func position(text string) (quoted, inQuery bool) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case c == '(' && !quoted:
			depth++
		case c == ')' && !quoted:
			depth--
		}
	}
	return quoted, depth > 0
}

// holdsSecret reports whether a variable of the check is named like a credential.
// One that is too short to be searched for must still stay out of a report.
func (c check) holdsSecret() bool {
	return slices.ContainsFunc(c.variables(), func(v variable) bool { return secret.NamedVariable(v.name) })
}
