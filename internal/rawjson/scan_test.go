package rawjson

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzScanningAgreesWithTheStandardLibrary also shows that malformed text does no harm.
func FuzzScanningAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		` { "a" : "x\\" , "b\n":[1, {"c":"]}"} ,"\"\\\"", true],"d":-1.5e3 } `, `["\n\\\\","\t a\\\" b",null]`,
		`["\ud83d\ude00 \ud83d \ude00\u0041 \ud83d\u0041 \u00e9\/\b\f"]`, `{"a":"\`, `{"a":"\u12`, `{"a":[}`, `{"a"`, `[`, `"`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		members, elements := Value(text).Members(), Value(text).Elements()
		if !Valid(text) || !utf8.ValidString(text) {
			return
		}
		var object map[string]Value
		var array []Value
		_, _ = json.Unmarshal([]byte(text), &object), json.Unmarshal([]byte(text), &array)
		last := map[string]Value{}
		for _, m := range members {
			last[m.Key] = m.Value
		}
		for key, want := range object {
			if last[key] != want || len(last) != len(object) {
				t.Fatalf("%q of %s is %s, want %s", key, text, last[key], want)
			}
		}
		if Array(elements...) != Array(array...) {
			t.Fatalf("the elements of %s are %q", text, elements)
		}
		for _, element := range elements {
			var want string
			if strings.HasPrefix(string(element), `"`) && json.Unmarshal([]byte(element), &want) == nil && element.Parse().Str != want {
				t.Fatalf("%s reads as %q, want %q", element, element.Parse().Str, want)
			}
		}
	})
}
