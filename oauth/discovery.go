package oauth

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"github.com/tidwall/gjson"

	"mcpdig/internal/secret"
	"mcpdig/oauth/vault"
)

type issuerMetadata struct {
	oauthex.AuthServerMeta
	DeviceEndpoint string `json:"device_authorization_endpoint"`

	// source is where the document was found. It is "" for assumed endpoints.
	source string
}

// A site is an MCP server with the authorization server that it names.
type site struct {
	resource oauthex.ProtectedResourceMetadata
	issuer   issuerMetadata
	// published is false if resource was made up.
	published bool
}

func (s site) key() vault.Key {
	return vault.Key{Resource: s.resource.Resource, Issuer: s.issuer.Issuer}
}

// discover reads both metadata documents anew.
func (a *Authorizer) discover(ctx context.Context, c challenge) (site, error) {
	w := a.web()
	step := request{step: stepResourceMetadata, url: a.config.Server, side: SideSettings}
	if !secure(a.config.Server) {
		return site{}, w.fail(step, Error{Expected: secureURL, Got: secret.URL(a.config.Server), Hint: "A token never travels over plain HTTP. Use the server's https URL."})
	}
	resource, published, err := a.resourceMetadata(ctx, c.metadataURL)
	if err != nil {
		return site{published: published}, err
	}
	issuer, listed := a.chooseIssuer(resource.AuthorizationServers)
	if !listed {
		return site{}, w.fail(step, Error{Expected: "the issuer " + a.config.Settings.Issuer, Got: "only " + strings.Join(resource.AuthorizationServers, ", "),
			Hint: "--issuer chooses among the issuers that the server names."})
	}
	metadata, err := w.issuerMetadata(ctx, request{step: stepIssuerMetadata, url: issuer, side: SideServer}, !published)
	return site{resource, metadata, published}, err
}

// resourceMetadata makes up, for a server that publishes none, the document
// that revision 2025-03-26 implies: its origin is its authorization server.
func (a *Authorizer) resourceMetadata(ctx context.Context, named string) (document oauthex.ProtectedResourceMetadata, published bool, err error) {
	w := a.web()
	r := request{step: stepResourceMetadata, method: http.MethodGet, url: named, side: SideServer}
	var got reply
	if named != "" {
		if u, err := a.server.Parse(named); err == nil {
			r.url = u.String()
		}
		got, err = w.send(ctx, r)
	} else {
		root := origin(a.server) + "/.well-known/oauth-protected-resource"
		r, got, err = w.search(ctx, r, root+strings.TrimSuffix(a.server.EscapedPath(), "/"), root)
		if err == nil && absent(got) {
			document.Resource, document.AuthorizationServers = strings.TrimSuffix(bare(a.server), "/"), []string{origin(a.server)}
			return document, false, nil
		}
	}
	if err == nil {
		err = w.decode(r, got, "protected-resource metadata", &document)
	}
	switch {
	case err != nil:
	case !covers(document.Resource, a.server):
		err = w.fail(r, Error{Expected: "the resource " + bare(a.server) + " or a parent path of it", Got: fmt.Sprintf("%q", document.Resource),
			Hint: "The metadata must name the URL that clients use. If the one that it names is right, use that as the server."})
	case len(document.AuthorizationServers) == 0:
		err = w.fail(r, Error{Expected: "an issuer in authorization_servers", Got: "none"})
	default:
		w.pass(r, "resource "+document.Resource+", issuer "+strings.Join(document.AuthorizationServers, ", "))
	}
	return document, true, err
}

// chooseIssuer prefers the issuer of the flags, then the one in use, then the first.
func (a *Authorizer) chooseIssuer(issuers []string) (issuer string, ok bool) {
	wanted := a.config.Settings.Issuer
	if wanted == "" && a.held != nil {
		wanted = a.held.Issuer
	}
	i := slices.IndexFunc(issuers, func(issuer string) bool { return sameIssuer(issuer, wanted) })
	return issuers[max(i, 0)], i >= 0 || a.config.Settings.Issuer == ""
}

// issuerMetadata fetches the metadata of the issuer r.url. If there is none and
// mayAssume is set, it returns the default endpoints of revision 2025-03-26.
func (w *web) issuerMetadata(ctx context.Context, r request, mayAssume bool) (issuerMetadata, error) {
	var document issuerMetadata
	issuer := r.url
	u, err := url.Parse(issuer)
	if err != nil || !secure(issuer) {
		return document, w.forbid(r, errInsecure)
	}
	root, path := origin(u), strings.TrimSuffix(u.EscapedPath(), "/")
	r.method = http.MethodGet
	found, got, err := w.search(ctx, r, root+"/.well-known/oauth-authorization-server"+path,
		root+"/.well-known/openid-configuration"+path, root+path+"/.well-known/openid-configuration")
	found.side = SideAuthorizationServer
	switch {
	case err != nil:
		return document, err
	case absent(got) && mayAssume:
		w.pass(request{step: r.step, url: issuer}, "none published; assuming /authorize, /token and /register")
		return issuerMetadata{AuthServerMeta: oauthex.AuthServerMeta{
			Issuer: issuer, AuthorizationEndpoint: root + "/authorize", TokenEndpoint: root + "/token",
			RegistrationEndpoint: root + "/register", CodeChallengeMethodsSupported: []string{"S256"},
		}}, nil
	case absent(got):
		return document, w.fail(request{step: r.step, url: issuer}, Error{Expected: "OAuth or OpenID metadata at a well-known URL", Got: "none (last " + describe(got) + ")",
			Side: SideAuthorizationServer, Hint: "If this URL is not the issuer, whoever names it must correct it."})
	}
	if err := w.decode(found, got, "authorization server metadata", &document); err != nil {
		return document, err
	}
	switch {
	case !sameIssuer(document.Issuer, issuer):
		return document, w.fail(found, Error{Expected: "the issuer " + issuer, Got: fmt.Sprintf("%q", document.Issuer),
			Hint: "Metadata must name the issuer that it was fetched from (RFC 8414)."})
	case !secure(document.TokenEndpoint):
		return document, w.fail(found, Error{Expected: "a token_endpoint that is " + secureURL, Got: fmt.Sprintf("%q", document.TokenEndpoint)})
	}
	document.source = found.url
	w.pass(found, "issuer "+document.Issuer)
	return document, nil
}

// search asks each place in turn for a JSON document. Failing that, it returns
// the first reply that shows a fault, or else an absent one.
func (w *web) search(ctx context.Context, r request, places ...string) (request, reply, error) {
	var best request
	var bestReply reply
	for _, r.url = range slices.Compact(places) {
		got, err := w.send(ctx, r)
		if err != nil || got.ok() && !absent(got) {
			return r, got, err
		}
		if absent(got) {
			w.pass(r, "not here ("+describe(got)+")")
		}
		if absent(bestReply) {
			best, bestReply = r, got
		}
	}
	return best, bestReply, nil
}

// absent allows for sites that answer every path with a page or a demand to sign in.
func absent(got reply) bool {
	if got.ok() {
		return !gjson.Parse(got.body).IsObject()
	}
	return got.status < http.StatusInternalServerError && got.status != http.StatusTooManyRequests
}
