package wwwauth

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func read(line string) []Challenge { return Read(http.Header{"Www-Authenticate": {line}}) }

func TestRead(t *testing.T) {
	for line, want := range map[string]string{
		`Basic realm="a, b=c", BEARER Error=x, DPoP`: `[{basic map[realm:a, b=c]} {bearer map[error:x]} {dpop map[]}]`,
		`Negotiate YII7, Bearer scope = "a b"`:       `[{negotiate map[]} {bearer map[scope:a b]}]`,
		`Bearer a="\"\\" b=""`:                       `[{bearer map[a:"\ b:]}]`,
		`,Bearer, u=https://h/?a=b , scope=a b`:      `[{bearer map[scope:a b u:https://h/?a=b]}]`,
		`Bearer error="x", scope="read wr`:           `[{bearer map[error:x scope:]}]`,
		`error="x"`:                                  `[]`,
	} {
		if got := fmt.Sprint(read(line)); got != want {
			t.Errorf("%s gives %s, want %s", line, got, want)
		}
	}
}

func FuzzAQuotedValueStaysOneValue(f *testing.F) {
	f.Add(`a\", Basic realm=b`)
	f.Fuzz(func(t *testing.T, value string) {
		read(value)
		got := read(`Bearer realm="` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `", error=x`)
		if len(got) != 1 || got[0].Params["realm"] != value || got[0].Params["error"] != "x" {
			t.Errorf("%q gives %q", value, got)
		}
	})
}
