package suite

import (
	"strings"
	"testing"

	"mcpdig/internal/secret"
)

func FuzzLoad(f *testing.F) {
	f.Add("server: demo\nvars: {a: 1}\nx-a: &a {k: '${a}'}\ntests:\n- call: t\n  args: {<<: *a, b: [1, ~]}\n  expect: [class = ok]\n  capture: {id: data.id}\n")
	f.Add("a: &a [*a]\n? [b]\n: !!binary |\n  x\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "schema") { // that check reads a file
			return
		}
		s, err := Load(Stdin, strings.NewReader(text), Options{
			Getenv: func(string) string { return "" }, Secrets: new(secret.Set), CheckEnvelope: func(string) error { return nil },
		})
		if err == nil && (len(s.tests) == 0 || s.Server == "") {
			t.Fatalf("a suite with nothing to run was loaded: %+v", s)
		}
	})
}
