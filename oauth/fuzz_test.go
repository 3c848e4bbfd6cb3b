package oauth

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"unicode"
)

func FuzzChallenge(f *testing.F) {
	f.Add(`Basic realm="a,b", Bearer error=insufficient_scope, scope="a b\" a", DPoP algs="ES256"`)
	f.Add(`Bearer scope="`)
	f.Fuzz(func(t *testing.T, header string) {
		c := readChallenge(http.Header{"Www-Authenticate": {header}})
		for i, scope := range c.scopes {
			if scope == "" || strings.ContainsFunc(scope, unicode.IsSpace) || slices.Index(c.scopes, scope) != i || !c.bearer && !c.dpop {
				t.Fatalf("%q is no scope of its own in %+v", scope, c)
			}
		}
	})
}
