package rawjson

import (
	"cmp"
	"hash/maphash"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// Equal reports whether a and b mean the same. Spacing, escapes, the order of
// keys and the spelling of numbers make no difference.
//
// Where more than spacing differs, it compares digests under a random seed,
// which takes one pass and no memory however deep the documents nest.
func Equal(a, b Value) bool {
	switch {
	case a == b || sameButForSpacing(string(a), string(b)):
		return true
	case a == "" || b == "" || a.opener() != b.opener():
		return false
	}
	seed := maphash.MakeSeed()
	left, right := digester{seed, string(a)}, digester{seed, string(b)}
	return left.value() == right.value()
}

// opener returns the bracket that v begins with, or 0.
func (v Value) opener() byte {
	if c := at(string(v), skipSpace(string(v), 0)); c == '{' || c == '[' {
		return c
	}
	return 0
}

func sameButForSpacing(a, b string) bool {
	i, j := skipSpace(a, 0), skipSpace(b, 0)
	for i < len(a) && a[i] == at(b, j) {
		size := 1
		if a[i] == '"' {
			end, _ := stringEnd(a, i)
			if size = end - i; !strings.HasPrefix(b[j:], a[i:end]) {
				return false
			}
		}
		i, j = skipSpace(a, i+size), skipSpace(b, j+size)
	}
	return i == len(a) && j == len(b)
}

type digester struct {
	seed maphash.Seed
	rest string
}

// value consumes the next value and returns its digest.
func (d *digester) value() uint64 {
	switch d.peek() {
	case '[':
		sum := uint64('[')
		for d.rest = d.rest[1:]; !d.closes(); {
			sum = d.mix(sum, d.value())
		}
		return d.mix('[', sum)
	case '{':
		var sum uint64
		for d.rest = d.rest[1:]; !d.closes(); {
			sum += d.mix(d.value(), d.value()) // addition forgets the order
		}
		return d.mix('{', sum)
	}
	scalar := gjson.Parse(d.rest)
	d.rest = d.rest[min(max(len(scalar.Raw), 1), len(d.rest)):]
	if scalar.Type == gjson.Number {
		return maphash.Comparable(d.seed, parseDecimal(scalar.Raw))
	}
	return d.mix(uint64(scalar.Type), maphash.String(d.seed, scalar.Str))
}

func (d *digester) mix(a, b uint64) uint64 { return maphash.Comparable(d.seed, [2]uint64{a, b}) }

// peek skips spacing and separators, and returns the next byte, or 0 at the end.
func (d *digester) peek() byte {
	for ; d.rest != ""; d.rest = d.rest[1:] {
		if c := d.rest[0]; c > ' ' && c != ',' && c != ':' {
			return c
		}
	}
	return 0
}

// closes consumes the end of an array or an object, if that comes next.
func (d *digester) closes() bool {
	c := d.peek()
	if c == ']' || c == '}' {
		d.rest = d.rest[1:]
		return true
	}
	return c == 0
}

// CompareNumbers orders two JSON numbers by their exact values, as cmp.Compare does.
func CompareNumbers(a, b string) int {
	x, y := parseDecimal(a), parseDecimal(b)
	if x.sign != y.sign {
		return cmp.Compare(x.sign, y.sign)
	}
	return x.sign * cmp.Or(x.exponent.compare(y.exponent), strings.Compare(x.digits, y.digits))
}

// IsInteger reports whether a JSON number has no fraction, however it is spelled.
func IsInteger(number string) bool {
	d := parseDecimal(number)
	return d.sign == 0 || d.exponent.plus(-int64(len(d.digits))).sign >= 0
}

// A decimal is sign × 0.digits × 10^exponent. Equal numbers have equal decimals.
type decimal struct {
	sign     int
	digits   string
	exponent integer
}

func parseDecimal(number string) decimal {
	number, negative := strings.CutPrefix(number, "-")
	exponent := ""
	if i := strings.IndexAny(number, "eE"); i >= 0 {
		number, exponent = number[:i], number[i+1:]
	}
	whole, fraction, _ := strings.Cut(number, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return decimal{}
	}
	d := decimal{1, strings.TrimRight(digits, "0"), parseInteger(exponent).plus(int64(len(digits) - len(fraction)))}
	if negative {
		d.sign = -1
	}
	return d
}

// An integer of any length. math/big takes quadratic time to read one.
type integer struct {
	sign   int
	digits string
}

func parseInteger(text string) integer {
	digits := strings.TrimLeft(text, "+-0")
	switch {
	case digits == "":
		return integer{}
	case text[0] == '-':
		return integer{-1, digits}
	}
	return integer{1, digits}
}

func (n integer) compare(m integer) int {
	if n.sign != m.sign {
		return cmp.Compare(n.sign, m.sign)
	}
	return n.sign * cmp.Or(cmp.Compare(len(n.digits), len(m.digits)), strings.Compare(n.digits, m.digits))
}

func (n integer) plus(small int64) integer {
	if len(n.digits) <= 18 {
		size, _ := strconv.ParseInt(cmp.Or(n.digits, "0"), 10, 64)
		return parseInteger(strconv.FormatInt(int64(n.sign)*size+small, 10))
	}
	// n is so much larger that its sign stays.
	digits, carry := []byte("0"+n.digits), int64(n.sign)*small
	for i := len(digits) - 1; i >= 0 && carry != 0; i-- {
		sum := int64(digits[i]-'0') + carry
		digit := (sum%10 + 10) % 10
		digits[i], carry = '0'+byte(digit), (sum-digit)/10
	}
	return integer{n.sign, strings.TrimLeft(string(digits), "0")}
}
