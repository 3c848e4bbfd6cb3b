package schema

import (
	"fmt"
	"testing"

	"mcpdig/internal/rawjson"
)

func TestMalformedNamesThePlace(t *testing.T) {
	for text, want := range map[rawjson.Value]string{
		`{"type":["string","null"],"items":[{"type":"integer"}],"default":{"type":"text"}}`: "<nil>",
		`{"properties":{"type":{"type":"string"},"required":true}}`:                         "<nil>",
		`{"properties":{"a":{"anyOf":[{"type":"text"}]}}}`:                                  `#/properties/a/anyOf/type is "text", not a JSON Schema type`,
		`{"properties":{"a":"string"}}`:                                                     `#/properties/a is "string", not a schema`,
		`{"$defs":{"a":{"required":true}}}`:                                                 "#/$defs/a/required is true, not an array of names",
		`{"minimum":"1"}`:                                                                   `#/minimum is "1", not a number`,
	} {
		if got := fmt.Sprint(New(text).Malformed()); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
