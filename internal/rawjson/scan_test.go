package rawjson

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzScanningAgreesWithTheStandardLibrary also shows that malformed text does no harm.
func FuzzScanningAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{
		` { "a" : "x\\" , "b\n":[1, {"c":"]}"} ,"\"\\\"", true],"d":-1.5e3 } `, `["\n\\\\","\t a\\\" b",null]`,
		`["\ud83d\ude00 \ud83d \ude00\u0041 \ud83d\u0041 \u00e9\/\b\f"]`, `["a long run of plain text, then\u00e9 \n, é and \\"]`, `{"a":"\`, `{"a":"\u12`, `{"a":[}`, `{"a"`, `[`, `"`,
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

func TestAnOutlineFindsWhatAScanFinds(t *testing.T) {
	long := Quote(strings.Repeat(`"]}\`, longValue))
	nested := long
	for range outlineDepth + 2 {
		nested = Value("").With("before", "[1, {}]").With("inner", " "+Array("0", nested, long)).With("after", long)
	}
	var compare func(outlined Outline)
	compare = func(outlined Outline) {
		var found []Value
		for _, inner := range outlined.All() {
			found = append(found, inner.Value)
			compare(inner)
		}
		for inner := range outlined.Elements() {
			found = append(found, inner.Value)
			compare(inner)
		}
		want := outlined.Value.Elements()
		for _, m := range outlined.Value.Members() {
			want = append(want, m.Value)
		}
		if !slices.Equal(found, want) {
			t.Fatalf("in %.40s the outline finds %.40q, want %.40q", outlined.Value, found, want)
		}
	}
	outlined := Read("\n " + string(nested))
	if compare(outlined); len(outlined.ends) == 0 {
		t.Error("no end was noted")
	}
}
