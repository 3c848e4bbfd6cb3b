package secret_test

import (
	"encoding/json"
	"strings"
	"testing"

	"mcpdig/internal/secret"
)

func FuzzRedact(f *testing.F) {
	f.Add(`{"a":"{\"password\":\"b\"}","api_key":[1,{}]}`)
	f.Add(`https://a:b@c/?token=%zz#d --token 'e`)
	f.Fuzz(func(t *testing.T, text string) {
		secret.URL(text)
		secret.Words(strings.Split(text, " "))
		if hidden := secret.JSON(text); !json.Valid([]byte(text)) {
			return
		} else if !json.Valid([]byte(hidden)) {
			t.Fatalf("%s is no longer JSON", hidden)
		}
		const marker = "planted-marker"
		if hidden := secret.JSON(`[` + text + `,{"password":"` + marker + `"}]`); strings.Count(hidden, marker) > strings.Count(text, marker) {
			t.Fatalf("what came before shields a password: %s", hidden)
		}
	})
}
