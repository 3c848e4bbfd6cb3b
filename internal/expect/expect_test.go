package expect

import (
	"fmt"
	"math/big"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/seeded"
	"mcpdig/internal/verdict"
)

const sample = `{"id":9007199254740993,"zip":"01234","five":"5","n":5,"price":1.10,"on":true,"nil":null,"empty":"",
"name":"a b=c","tags":["x",7,{"k":1}],"items":[{"id":"a","n":1},{"id":"b = c","n":2}],"a.b":1,"huge":1e400}`

func TestChecks(t *testing.T) {
	for text, want := range map[string]bool{
		"id=9007199254740993": true, "id=9007199254740992": false, "id > 9007199254740992": true, "id<=9007199254740992": false,
		"zip=01234": true, "zip=1234": false, "five=5": true, "n=5": true, "n=5.0": true, "n=05": false, "price=1.1": true,
		`n="5"`: false, `five="5"`: true, "five:=5": false, "n:=5": true, "on=true": true, "on=1": false,
		"nil=null": true, "nil exists": true, "nil absent": false, "nil type null": true, "nil matches null": false,
		"empty=": true, `empty=""`: true, "name=a b=c": true, "name != a": true, "n != 5": false,
		"five > 4": false, "n >= 5": true, "n < 5": false, "huge > 1e399": true,
		"name contains b=": true, "tags contains 7": true, "tags contains y": false, `tags contains {"k":1.0}`: true,
		"tags.2 contains k": true, "n contains 5": false, "id matches 993$": true, "name matches ^b": false,
		"n type integer": true, "price type integer": false, "huge type integer": true, "price type number": true,
		"on type boolean": true, "tags type array": true, "five type number": false,
		"items.# = 2": true, `items.#(id=="b = c").n=2`: true, "items.#(n>1)#|#=1": true, "items.#.n=[1,2]": true, `a\.b=1`: true,
		"gone absent": true, "gone exists": false, "gone != 5": false, "gone=": false, "gone < 1": false, "gone type null": false,
	} {
		c, err := Parse(text, "")
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := c.Test(rawjson.Value(sample)); got.Met != want {
			t.Errorf("%s: met is %t, with %s", text, got.Met, got.Actual)
		}
	}
}

func TestMalformedChecksNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"": "starts with a path", "=1": "starts with a path", "data.a": "no operator follows", "data.a ~~ 1": "~~",
		"data.a==1": "no operator ==", "data.a=~x": "no operator =~", "data.a has 1": "no operator has", "data.a > x": "takes a number",
		"data.a matches (": "missing closing )", "data.a matches": "needs", "data.a contains": "needs", "data.a exists 1": "takes no value",
		"data.a type int": `no type "int"`, "data.a:=x": "takes JSON", "data.#(a=1 exists": "bracket open", "data schema gone.json": "gone.json",
		"klass=ok": "did you mean class", "title absent": "as in data.title", "class!=okay": "never", "ran=true": "yes, no, maybe",
	} {
		c, err := Parse(text, "")
		if err == nil {
			err = c.FitsVerdict()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestOutcomes(t *testing.T) {
	ok, missing := verdict.Verdict{Class: verdict.OK, Ran: verdict.Yes}, verdict.Verdict{Class: verdict.ToolError, Code: "not_found", Ran: verdict.Yes}
	down := verdict.Verdict{Class: verdict.TransportError, Code: "connection_refused", Ran: verdict.No}
	for checks, want := range map[string][3]Outcome{
		"ran=yes":                               {Met, Missed, Outage},
		"ran=no":                                {Missed, Missed, Outage},
		"code=not_found":                        {Missed, Met, Outage},
		"class!=ok":                             {Missed, Met, Outage},
		"code exists":                           {Missed, Met, Outage},
		"code matches refused":                  {Missed, Missed, Met},
		"class=transport_error;http_status=401": {Missed, Missed, Missed},
	} {
		var list []Check
		for text := range strings.SplitSeq(checks, ";") {
			c, _ := Parse(text, "")
			list = append(list, c)
		}
		for i, v := range []verdict.Verdict{ok, missing, down} {
			if _, got := Judge(list, v); got != want[i] {
				t.Errorf("%s of %s: outcome %d, want %d", checks, v.Class, got, want[i])
			}
		}
	}
}

func TestNumbersCompareAsFractionsDo(t *testing.T) {
	number := rapid.StringMatching(`-?(0|[1-9][019]{0,20})(\.[019]{1,3})?(e-?[0-3])?`)
	seeded.Check(t, func(t *rapid.T) {
		a, b := number.Draw(t, "a"), number.Draw(t, "b")
		x, _ := new(big.Rat).SetString(a)
		y, _ := new(big.Rat).SetString(b)
		order := x.Cmp(y)
		for check, want := range map[string]bool{
			"=" + b: order == 0, "!=" + b: order != 0, "<" + b: order < 0, "<=" + b: order <= 0, ">" + b: order > 0, ">=" + b: order >= 0,
			"type integer": x.IsInt(),
		} {
			c, err := Parse("n "+check, "")
			if err != nil || c.Test(rawjson.Value(fmt.Sprintf(`{"n":%s}`, a))).Met != want {
				t.Fatalf("%s %s is not %t (%v)", a, check, want, err)
			}
		}
	})
}
