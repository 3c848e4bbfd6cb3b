package rawjson_test

import (
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/seeded"
)

func TestEqual(t *testing.T) {
	for _, c := range []struct {
		a, b rawjson.Value
		want bool
	}{
		{`{"a":1,"b":[true,null]}`, "{ \"b\": [true, null],\n \"a\": 1.0 }", true},
		{`"é/"`, `"\u00e9\/"`, true},
		{`[0,100]`, `[-0.0,1e2]`, true},
		{`9007199254740993`, `9007199254740992`, false},
		{`{"a":["b c",1]}`, " {\n\t\"a\" : [ \"b c\", 1 ] } ", true},
		{`["b c"]`, `["bc"]`, false},
		{`["b\" c"]`, `["b\"c"]`, false},
		{`12`, `123`, false},
		{`[1,2]`, `[2,1]`, false},
		{`{"a":1,"b":2}`, `{"a":2,"b":1}`, false},
		{`{"a":"b"}`, `{"b":"a"}`, false},
		{`[[1],2]`, `[[1,2]]`, false},
		{`{}`, `[]`, false},
		{`1`, `"1"`, false},
		{`null`, `false`, false},
		{`null`, ``, false},
	} {
		if got := rawjson.Equal(c.a, c.b); got != c.want {
			t.Errorf("Equal(%s, %s) = %v", c.a, c.b, got)
		}
	}
}

func TestCompareNumbersWithHugeExponents(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want int
	}{
		{"1e99999999999999999999", "0.1e100000000000000000000", 0},
		{"0.001e1000000000000000000", "1e999999999999999997", 0},
		{"100e-100000000000000000000", "1e-99999999999999999998", 0},
		{"1e99999999999999999999", "9e99999999999999999998", 1},
		{"-1e-99999999999999999999", "0", -1},
	} {
		if got := rawjson.CompareNumbers(c.a, c.b); got != c.want {
			t.Errorf("CompareNumbers(%s, %s) = %d, want %d", c.a, c.b, got, c.want)
		}
	}
}

func TestCompareNumbersAgreesWithFractions(t *testing.T) {
	number := rapid.StringMatching(`-?(0|[12][01]{0,20})(\.[01]{1,3})?([eE][-+]?[0-3]{1,2})?`)
	seeded.Check(t, func(t *rapid.T) {
		a, b := number.Draw(t, "a"), number.Draw(t, "b")
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		if got, want := rawjson.CompareNumbers(a, b), x.Cmp(y); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}
