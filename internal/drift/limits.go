package drift

import (
	"math/big"
	"slices"
	"strconv"
	"unicode/utf8"

	"mcpdig/internal/jsontype"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
)

// A limit is a keyword that bounds a number, or a size, from one side.
type limit struct {
	types              jsontype.Set
	keyword, exclusive string
	// allows is the side of the bound on which valid values lie.
	allows int
}

const (
	above = 1
	below = -1
)

var limits = [...]limit{
	{jsontype.Number, "minimum", "exclusiveMinimum", above}, {jsontype.Number, "maximum", "exclusiveMaximum", below},
	{jsontype.String, "minLength", "", above}, {jsontype.String, "maxLength", "", below},
	{jsontype.Array, "minItems", "", above}, {jsontype.Array, "maxItems", "", below},
	{jsontype.Object, "minProperties", "", above}, {jsontype.Object, "maxProperties", "", below},
}

// A bound with no value is none.
type bound struct {
	value     rawjson.Value
	exclusive bool
}

// within reports whether x allows no more than y.
func (l limit) within(x, y bound) bool {
	if x.value == "" || y.value == "" {
		return y.value == ""
	}
	order := l.allows * rawjson.CompareNumbers(string(x.value), string(y.value))
	return order > 0 || order == 0 && (x.exclusive || !y.exclusive)
}

// bound returns the tightest that the parts set.
func (a alternative) bound(l limit) (tightest bound) {
	for _, n := range a.parts {
		exclusive := n.understood(l.exclusive)
		bounds := []bound{{n.understood(l.keyword), exclusive == "true"}} // how draft 4 writes it
		if !parse(exclusive).IsBool() {
			bounds = append(bounds, bound{exclusive, true})
		}
		for _, b := range bounds {
			if !l.within(tightest, b) {
				tightest = b
			}
		}
	}
	return tightest
}

// implied returns the bound that follows from what else a says.
func (a alternative) implied(l limit) bound {
	declared := a.bound(l)
	switch {
	case a.values != nil && l.types == jsontype.Number:
		return bound{value: a.values[0]}
	case a.values != nil && l.types == jsontype.String:
		return bound{value: rawjson.Value(strconv.Itoa(utf8.RuneCountInString(parse(a.values[0]).Str)))}
	case l.types != jsontype.Number && l.allows == above:
		return bound{value: "0"}
	case a.types == jsontype.Integer && declared.exclusive: // above 0 is from 1 up
		if n := rational(declared.value); n != nil && n.IsInt() {
			return bound{value: rawjson.Value(n.Add(n, big.NewRat(int64(l.allows), 1)).RatString())}
		}
	}
	return declared
}

func limitGaps(a, b alternative) (gaps []gap) {
	for _, l := range limits {
		if l.types&a.types == 0 {
			continue
		}
		if x, y := a.bound(l), b.bound(l); !l.within(x, y) && !l.within(a.implied(l), y) {
			gaps = append(gaps, l.gap(x, y))
		}
	}
	return gaps
}

func (l limit) gap(x, y bound) gap {
	if y.exclusive && (x.exclusive || x.value == "") {
		return gap{reason: looser, keyword: l.exclusive, sub: x.value, super: y.value}
	}
	spell := func(b bound) rawjson.Value {
		if b.exclusive && b.value != "" {
			return rawjson.Object(rawjson.Member{Key: l.exclusive, Value: b.value})
		}
		return b.value
	}
	return gap{reason: looser, keyword: l.keyword, sub: spell(x), super: spell(y)}
}

// matchGaps compares the keywords whose values have no order.
func matchGaps(a, b alternative) (gaps []gap) {
	for _, keyword := range []string{"pattern", "format", "contentEncoding", "contentMediaType", "multipleOf", "uniqueItems"} {
		if subject(keyword)&a.types == 0 {
			continue
		}
		for _, wanted := range b.all(keyword) {
			if !a.satisfies(keyword, wanted) {
				gaps = append(gaps, gap{reason: differs, keyword: keyword, sub: oneOrMany(a.all(keyword)), super: wanted})
			}
		}
	}
	return gaps
}

func (a alternative) satisfies(keyword string, wanted rawjson.Value) bool {
	own := a.all(keyword)
	switch {
	case wanted == "false" || slices.Contains(own, wanted):
		return true
	case keyword == "pattern" && a.values != nil:
		return schema.Matches(parse(wanted).Str, parse(a.values[0]).Str)
	case keyword == "multipleOf":
		if own = append(own, a.values...); a.types == jsontype.Integer {
			own = append(own, "1")
		}
		return slices.ContainsFunc(own, func(n rawjson.Value) bool { return divides(wanted, n) })
	}
	return false
}

func divides(divisor, number rawjson.Value) bool {
	d, n := rational(divisor), rational(number)
	return d != nil && n != nil && d.Sign() != 0 && n.Quo(n, d).IsInt()
}
