package config

import (
	"testing"

	"mcpdig/internal/rawjson"
)

func FuzzDocument(f *testing.F) {
	f.Add(`{"servers":{"a":{"command":"x","args":[1,"${A:-{b}}"],},}, /* c */ "history":{"max_age":"1d"}} // d`)
	f.Add(`{"version":1,"dialects":{"d":{"shapes":[{}]}},"servers":{"a":{"url":"http://a","headers":{"A":null}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		document, err := standardize(text)
		if err != nil {
			return
		}
		if !rawjson.Valid(string(document)) {
			t.Fatalf("%q is not JSON", document)
		}
		_ = new(Config).take(document)
		for _, entry := range document.Member("servers").Members() {
			if s, err := parseServer(entry.Value); err == nil && s.Address() == "" {
				t.Fatalf("%s leads nowhere", entry.Value)
			}
		}
	})
}
