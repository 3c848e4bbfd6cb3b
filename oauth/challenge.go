package oauth

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"mcpdig/internal/wwwauth"
)

// A challenge is what a refusal's WWW-Authenticate headers ask for.
type challenge struct {
	metadataURL, code string
	scopes            []string
	// The schemes on offer.
	bearer, dpop, other bool
}

func readChallenge(header http.Header) challenge {
	var c challenge
	for _, offer := range wwwauth.Read(header) {
		switch offer.Scheme {
		case "bearer":
			c.bearer = true
		case "dpop":
			c.dpop = true
		default:
			c.other = true
			continue
		}
		c.metadataURL = cmp.Or(c.metadataURL, offer.Params["resource_metadata"])
		c.code = cmp.Or(c.code, offer.Params["error"])
		c.scopes = union(c.scopes, []string{offer.Params["scope"]})
	}
	return c
}

func (c challenge) wantsOAuth() bool { return c.bearer || c.dpop || !c.other }

func (c challenge) wantsScopes(status int) bool {
	return len(c.scopes) > 0 && (c.code == "insufficient_scope" || c.code == "" && status == http.StatusForbidden)
}

// union returns each scope once, in order. An element may hold several.
func union(lists ...[]string) []string {
	var scopes []string
	seen := map[string]bool{}
	for scope := range strings.FieldsSeq(strings.Join(slices.Concat(lists...), " ")) {
		if !seen[scope] {
			seen[scope] = true
			scopes = append(scopes, scope)
		}
	}
	return scopes
}

// missing returns the wanted scopes that held lacks.
func missing(wanted, held []string) []string { return union(held, wanted)[len(union(held)):] }
