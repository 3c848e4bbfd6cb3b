package rawjson_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"mcpdig/internal/rawjson"
)

func FuzzValue(f *testing.F) {
	f.Add(` {"a.b": [1e3, -0.0, "\u00e9\ud800"], "": {"\"": null}} `)
	for _, malformed := range []string{`[1, 2`, `[1,]`, `{"a":1,}`, `{"a" 1}`, `01`, `-`, `1.`, `1e+`, `.5`, `tru`, `[] []`, `{]`,
		`"a long text with \x in it"`, `"\u12g4"`, `"\u+123"`, "\"a long text with a\ttab\"", `"\"`} {
		f.Add(malformed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		valid := rawjson.Valid(text)
		if valid != (json.Valid([]byte(text)) && !rawjson.TooDeep(text)) {
			t.Fatalf("valid is %t, and encoding/json disagrees", valid)
		}
		var back string
		if err := json.Unmarshal([]byte(rawjson.Quote(text)), &back); err != nil || utf8.ValidString(text) && back != text {
			t.Fatalf("quoted, it reads back as %q, %v", back, err)
		}
		if !valid || !utf8.ValidString(text) {
			return
		}
		v := rawjson.Value(text)
		rebuilt := v.Compact()
		switch strings.TrimSpace(text)[0] {
		case '{':
			rebuilt = rawjson.Object(v.Members()...)
		case '[':
			rebuilt = rawjson.Array(v.Elements()...)
		}
		if !json.Valid([]byte(rebuilt)) || !rawjson.Equal(v, rebuilt) || rawjson.Equal(v, rawjson.Array(v)) {
			t.Fatalf("taken apart and joined, it is %s", rebuilt)
		}
	})
}
