package secret_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"mcpdig/internal/secret"
	"mcpdig/internal/seeded"
)

func setOf(values ...string) *secret.Set {
	s := new(secret.Set)
	for _, value := range values {
		s.Add(value)
	}
	return s
}

func escaped(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted[1 : len(quoted)-1])
}

var spellings = []func(string) string{
	func(s string) string { return s },
	escaped,
	func(s string) string { return escaped(escaped(escaped(s))) },
	func(s string) string { return escaped(strings.ReplaceAll(escaped(s), "/", `\/`)) },
	func(s string) (all string) {
		for _, unit := range utf16.Encode([]rune(s)) {
			all += fmt.Sprintf(`\u%04X`, unit)
		}
		return all
	},
	url.QueryEscape,
	func(s string) string { return strings.ReplaceAll(url.PathEscape(url.PathEscape(s)), "%2525", "%25") },
	func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) },
	func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) },
}

func TestHideFindsEverySpelling(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`[a-z/"é][a-zA-Z0-9/+="\\&<é😀\n -]{10,30}[a-z0-9=]`).Draw(t, "value")
		spelled := spellings[rapid.IntRange(0, len(spellings)-1).Draw(t, "spelling")](value)
		before := strings.Repeat(".", rapid.IntRange(0, 20).Draw(t, "offset"))
		got, found := setOf(value).Hide(before + spelled)
		if rest := strings.Replace(got, `.\`, ".", 1); !found || strings.Trim(rest, `.\`) != secret.Hidden {
			t.Fatalf("%q became %q", spelled, got)
		}
	})
}

func TestHideKeepsJSONValid(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[nu0"\\\n<é]{0,20}`)
		document, _ := json.Marshal([]any{text.Draw(t, "a"), rapid.Uint64().Draw(t, "n"), map[string]any{"k" + text.Draw(t, "b"): true}, 1234567890123})
		start := rapid.IntRange(0, len(document)-12).Draw(t, "start")
		value := strings.ToValidUTF8(string(document[start:rapid.IntRange(start+12, len(document)).Draw(t, "end")]), "")
		got, found := setOf(value).Hide(string(document))
		if !json.Valid([]byte(got)) || len([]rune(value)) >= 12 && (!found || strings.Contains(got, value)) {
			t.Fatalf("hiding %q in %s gave %s", value, document, got)
		}
	})
}

func TestHide(t *testing.T) {
	s := setOf("123456789012", "nabcdefghijkl", "looks%25escaped")
	redacts(t, func(text string) string { text, _ = s.Hide(text); return text },
		`{"a":‹123456789012›,"b":‹-9123456789012.5›,"c":"x«123456789012»y«123456789012»"}`,
		`["«\nabcdefghijkl»"]`, "«looks%25escaped» and 12345678901")
	var none *secret.Set
	none.Add("123456789012")
	if _, found := none.Hide("123456789012"); found {
		t.Error("a nil set holds nothing")
	}
}

func FuzzHide(f *testing.F) {
	f.Add(`s3cret/value"0123`, `{"password":"s3cret\/value\"0123"}`)
	f.Add("123456789012", `[123456789012,"{\"token\":1}"]`)
	f.Fuzz(func(t *testing.T, value, text string) {
		hidden, found := setOf(value).Hide(text)
		if !found && hidden != text {
			t.Errorf("changed to %q", hidden)
		}
		for _, got := range []string{hidden, secret.JSON(text)} {
			if json.Valid([]byte(text)) && !json.Valid([]byte(got)) {
				t.Errorf("no longer JSON: %q", got)
			}
		}
		if words := secret.Words([]string{value, text, "stdio:" + text}); len(words) != 3 {
			t.Errorf("got %q", words)
		}
	})
}

func BenchmarkHide(b *testing.B) {
	s := setOf("s3cret-value-0123456789", "ghp_16C7e42F292c6912E7710c838347Ae178B4a", "eyJhbGciOiJFUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln")
	var rows strings.Builder
	for i := 0; rows.Len() < 11<<20; i++ {
		fmt.Fprintf(&rows, `{\"id\":%d,\"name\":\"domain-%x.example.org\",\"status\":\"secure\"},`, i, i*7919)
	}
	b.SetBytes(int64(rows.Len()))
	b.ReportAllocs()
	for b.Loop() {
		s.Hide(rows.String())
	}
}
