package suite

import (
	"slices"
	"strings"

	"mcpdig/internal/rawjson"
)

// A text is a string with variables in it: one stands after each literal but the last.
type text struct {
	source    string
	literals  []string
	variables []variable
}

func (l *loader) text(line int, source string) text {
	t, literal := text{source: source}, ""
	for rest := source; ; {
		before, after, found := strings.Cut(rest, "${")
		if !found {
			t.literals = append(t.literals, literal+rest)
			return t
		}
		if kept, escaped := strings.CutSuffix(before, "$"); escaped {
			literal, rest = literal+kept+"${", after
			continue
		}
		expression, after, closed := strings.Cut(after, "}")
		if !closed {
			l.fail(line, "a ${ is not closed\n$${ is a literal ${")
		}
		v := l.variable(line, expression)
		if !l.afford(line, len(v.value.json)) {
			return text{literals: []string{""}}
		}
		t.literals, t.variables = append(t.literals, literal+before), append(t.variables, v)
		literal, rest = "", after
	}
}

// afford bounds what variables add to a file, since each can repeat those before it.
func (l *loader) afford(line, size int) bool {
	if l.filled += size; l.filled > maxExpanded {
		l.fail(line, "with its variables filled in, the suite is larger than %d MiB", maxExpanded>>20)
	}
	return l.fault == nil
}

// waits reports whether the text needs a captured value.
func (t text) waits() bool {
	return slices.ContainsFunc(t.variables, func(v variable) bool { return v.value.json == "" })
}

// isSole reports whether the text is one variable and no more.
func (t text) isSole() bool { return len(t.variables) == 1 && t.literals[0]+t.literals[1] == "" }

func (t text) sole(c captured) (Value, bool) {
	if !t.isSole() {
		return Value{}, false
	}
	return t.variables[0].in(c), true
}

// value keeps the type of a sole variable.
func (t text) value(c captured) Value {
	if value, ok := t.sole(c); ok {
		return value
	}
	return Value{json: rawjson.Quote(t.fill(c))}
}

func (t text) fill(c captured) string {
	return t.fillAs(c, func(_ string, v Value) string { return v.text() })
}

// fillAs has spell write each value, given all that stands before it.
func (t text) fillAs(c captured, spell func(before string, v Value) string) string {
	var b strings.Builder
	for i, literal := range t.literals {
		if b.WriteString(literal); i < len(t.variables) {
			b.WriteString(spell(b.String(), t.variables[i].in(c)))
		}
	}
	return b.String()
}

// Data is JSON with holes: a string with variables stands after each fragment but the last.
type data struct {
	fragments []string
	holes     []text
}

func (l *loader) data(n *node) data {
	var d data
	var fragment strings.Builder
	var write func(n *node)
	write = func(n *node) {
		switch {
		case n.form == list:
			fragment.WriteByte('[')
			for i, item := range n.items {
				if i > 0 {
					fragment.WriteByte(',')
				}
				write(item)
			}
			fragment.WriteByte(']')
		case n.form == mapping:
			fragment.WriteByte('{')
			for i, m := range n.members {
				if i > 0 {
					fragment.WriteByte(',')
				}
				fragment.WriteString(string(rawjson.Quote(m.key)) + ":")
				write(m.value)
			}
			fragment.WriteByte('}')
		case n.literal != "":
			fragment.WriteString(string(n.literal))
		case !strings.Contains(n.text, "${"):
			fragment.WriteString(string(rawjson.Quote(n.text)))
		default:
			d.fragments, d.holes = append(d.fragments, fragment.String()), append(d.holes, l.text(n.line, n.text))
			fragment.Reset()
		}
	}
	write(n)
	d.fragments = append(d.fragments, fragment.String())
	return d
}

// fill returns the absent Value for the zero data.
func (d data) fill(c captured) rawjson.Value {
	var b strings.Builder
	for i, fragment := range d.fragments {
		if b.WriteString(fragment); i < len(d.holes) {
			b.WriteString(string(d.holes[i].value(c).json))
		}
	}
	return rawjson.Value(b.String())
}
