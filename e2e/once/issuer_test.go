package once

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
)

// An issuer grants tokens to any client, and honours only its latest.
type issuer struct {
	mu     sync.Mutex
	serial int
	// needed is a scope that the gateway has come to want, and granted holds those of the token.
	needed, granted string
}

func (i *issuer) token() string { return fmt.Sprintf("access-token-%06d", i.serial) }

func (i *issuer) grant(body string) string {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.serial++
	if form, _ := url.ParseQuery(body); form.Has("scope") {
		i.granted = form.Get("scope")
	}
	return fmt.Sprintf(`{"access_token":%q,"token_type":"Bearer","refresh_token":"refresh-token-%06d","expires_in":3600}`, i.token(), i.serial)
}

// tighten makes the token that the client holds not do any more.
func (i *issuer) tighten(how kind) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if how == expiry {
		i.serial++
	} else {
		i.needed = fmt.Sprintf("pay-%06d", i.serial)
	}
}

// admit turns a request away unless its token will do.
func (w *world) admit(rw http.ResponseWriter, r *http.Request) bool {
	i := &w.issuer
	i.mu.Lock()
	defer i.mu.Unlock()
	switch {
	case !w.SignIn:
		return true
	case r.Header.Get("Authorization") != "Bearer "+i.token():
		rw.Header().Set("WWW-Authenticate", `Bearer error="invalid_token"`)
		rw.WriteHeader(http.StatusUnauthorized)
	case !strings.Contains(i.granted, i.needed):
		rw.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer error="insufficient_scope", scope=%q`, i.needed))
		rw.WriteHeader(http.StatusForbidden)
	default:
		return true
	}
	return false
}

// metadata serves as the resource's document and as the issuer's.
func (w *world) metadata(rw http.ResponseWriter, _ *http.Request) {
	rw.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(rw, `{"resource":"%s/mcp","authorization_servers":[%[1]q],"issuer":%[1]q,"token_endpoint":"%[1]s/token",
		"grant_types_supported":["client_credentials","refresh_token"]}`, w.url)
}
