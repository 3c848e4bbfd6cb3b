package secret_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mcpdig/internal/secret"
)

func TestValueCannotPrintItself(t *testing.T) {
	v := secret.New("swordfish")
	holder := struct{ Shown, private secret.Value }{v, v}
	marshalled, _ := json.Marshal(holder)
	if got := fmt.Sprintf("%v %+v %#v %d %q %s", v, holder, holder, v, v, marshalled); strings.Contains(got, "swordfish") {
		t.Error(got)
	}
	if v.Reveal() != "swordfish" || v.IsZero() || !secret.New("").IsZero() {
		t.Error("the value is lost")
	}
}

func TestNamed(t *testing.T) {
	for name := range strings.FieldsSeq(`password Password2 new_password_confirm apiKey APIKey x-api-key OPENAI_API_KEY token
		accessToken refresh_token IDToken id_token client_secret secretAccessKey privateKey Cookie authorization dpopProof`) {
		if !secret.Named(name) {
			t.Errorf("%s is a secret", name)
		}
	}
	for name := range strings.FieldsSeq(`key pageToken nextToken progressToken confirmationToken max_tokens idempotency_key
		tokenizer secretary secret_name api_key_id token_type author fromToken monkey`) {
		if secret.Named(name) {
			t.Errorf("%s is data", name)
		}
	}
}

func TestHeader(t *testing.T) {
	h, want := http.Header{}, http.Header{}
	for _, c := range [][3]string{
		{"Authorization", "Bearer abc", "Bearer [hidden]"},
		{"Proxy-Authorization", "abc def", "[hidden]"},
		{"X-Auth-Token", "abc", "[hidden]"},
		{"Dpop", "abc", "[hidden]"},
		{"Cookie", "a=b; c=d", "[hidden]"},
		{"Mcp-Param-Api-Key", "abc", "[hidden]"},
		{"Location", "/in?token=abc", "/in?token=[hidden]"},
		{"Mcp-Param-Key", "abc", "abc"},
		{"Idempotency-Key", "abc", "abc"},
		{"Www-Authenticate", `Bearer scope="a"`, `Bearer scope="a"`},
	} {
		h.Set(c[0], c[1])
		want.Set(c[0], c[2])
	}
	if got := secret.Header(h); !reflect.DeepEqual(got, want) || h.Get("Dpop") != "abc" {
		t.Errorf("got %v from %v", got, h)
	}
}

// redacts checks cases in which «» mark what must be hidden, and ‹› what must become a JSON string.
func redacts(t *testing.T, redact func(string) string, cases ...string) {
	t.Helper()
	for _, c := range cases {
		want := c
		for marks, with := range map[[2]string]string{{"«", "»"}: "[hidden]", {"‹", "›"}: `"[hidden]"`} {
			for strings.Contains(want, marks[0]) {
				before, rest, _ := strings.Cut(want, marks[0])
				_, after, _ := strings.Cut(rest, marks[1])
				want = before + with + after
			}
		}
		if got := redact(strings.NewReplacer("«", "", "»", "", "‹", "", "›", "").Replace(c)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestURL(t *testing.T) {
	redacts(t, secret.URL,
		"https://user:«p@ss»@example.org/a@b?key=«abc»&pageToken=2&api%5Fkey=«x»#access_token=«y»",
		"https://«0123456789abcdef»@example.org", "http://[bad/?password=«a»&token=", "mailto:billing@example.org", "?", "")
}

func TestJSON(t *testing.T) {
	redacts(t, secret.JSON,
		`{ "a" : [{"password" : ‹"x\"y"›, "n": 1.10}], "key":"k", "pass\u0077ord":‹12›, "secret":true}`,
		`{"credentials":‹{"a":["}"]}›,"b":"password"}`,
		`{"properties":{"password":{"type":"string"},"apiKey":‹"x"›}}`,
		`{"text":"{\"access_token\":\"«abc»\"}"}`,
		`{"password":‹"never closed›`, `{password: ‹'a b'›,}}`, `{"a":"it's","secret":‹[1,›`)
}

func TestWords(t *testing.T) {
	redacts(t, func(line string) string { return strings.Join(secret.Words(strings.Split(line, "|")), "|") },
		`call|https://example.org/?token=«a»|t|password=«a=b»|key=k|apiKey:=‹"a"›|a[password]=«x»|o:={"secret":‹1›}|password=@file`,
		`--api-key|«a»|--password=«-x»|--token-env|TOKEN|--key|client.pem|--dpop|demo|GITHUB_TOKEN=«a»`,
		`-H|Authorization: Bearer «a»|-HX-Api-Key:«a»|-H=Cookie: «a=b»|--header=X-Token: «a»|--header|Accept: a|-vH|X-Key: «a»|-H|X-Api-Key «a»`,
		`--args|{"password":‹"a"›}|--args={"password":‹"a"›}|--answer|password=«a»|--answer=secret=«a»|--yes|password=«a»`,
		`stdio:env  STRIPE_KEY=«a» 'my server' --token «"a b"» --no-auth main.js --db postgres://u:«p»@h/d`,
		`stdio:sh -c 'API_KEY=«a» server --header'|stdio:remote --header 'X-Api-Key: «a»'`,
		`read|demo|secret://vault/a|token:abc`)
}

func TestSetLearns(t *testing.T) {
	values := make([]string, 10)
	for i := range values {
		values[i] = fmt.Sprintf("value-%d-0123456789", i)
	}
	s := new(secret.Set)
	s.AddHeader(http.Header{"Authorization": {"Bearer " + values[0]}, "Set-Cookie": {"s=" + values[1] + "; Domain=mail.example.org"}, "Cookie": {"a=b; c=" + values[2]}})
	s.AddURL("https://u:" + values[3] + "@example.org/?key=" + values[4])
	s.AddJSON(`{"credentials":{"a_rather_long_key":"` + values[5] + `"},"pageToken":"a-page-0123456789"}`)
	s.AddWords([]string{"stdio:server --token " + values[6], "password=" + values[7], "secret=too-short"})
	s.AddEnv([]string{"GITHUB_TOKEN=" + values[8], "DB=postgres://u:" + values[9] + "@h", "PWD=/home/someone/project", "CACHE_KEY=a-page-0123456789"})
	if got, _ := s.Hide(strings.Join(values, " ")); got != strings.Join(slices.Repeat([]string{secret.Hidden}, len(values)), " ") {
		t.Error(got)
	}
	if got, found := s.Hide("mail.example.org a_rather_long_key a-page-0123456789 too-short /home/someone/project"); found {
		t.Error(got)
	}
}
