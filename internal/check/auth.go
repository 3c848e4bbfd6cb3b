package check

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"mcpdig/internal/mcp"
	"mcpdig/internal/report"
	"mcpdig/internal/secret"
	"mcpdig/internal/verdict"
	"mcpdig/oauth"
)

const badToken = "Bearer mcpdig-check-bad-token" //nolint:gosec // it is no credential

// A gate is what a caller with no credential meets.
type gate struct {
	reply
	oauth.Survey
	// unsurveyed is why the metadata was not read.
	unsurveyed error
}

func authRules() []Rule {
	const discovery = "basic/authorization/authorization-server-discovery#"
	moved := func(modern, since, older string) sections {
		return sections{{mcp.Modern, modern}, {since, "basic/authorization#" + older}}
	}
	guarded := []need{overHTTP, credentialsInHeaders, closed}
	rules := []Rule{{
		ID: "no-token", name: "A request with no token gets a 401", Level: report.Failed, needs: []need{overHTTP, credentialsInHeaders},
		sections: moved("basic/authorization#error-handling", withBatches, "error-handling"),
		fix:      "Answer a request with no token with HTTP 401, which is what starts a client's sign-in.",
		inspect:  inspectNoToken,
	}, {
		ID: "bad-token", name: "A bad token gets a 401", Level: report.Failed, needs: guarded,
		sections: moved("basic/authorization#token-handling", withBatches, "token-handling"),
		fix:      `Validate every token, and answer a bad one with HTTP 401 and error="invalid_token" in the challenge.`,
		probe:    func(s *subject) probe { return s.bearing(badToken) }, judge: judgeBadToken,
	}, {
		ID: "challenge", name: "A 401 says how to sign in", Level: report.Failed, needs: []need{overHTTP, credentialsInHeaders, closed, challenged},
		sections: sections{
			{mcp.Modern, discovery + "protected-resource-metadata-discovery-requirements"},
			{mcp.Legacy, "basic/authorization#protected-resource-metadata-discovery-requirements"},
			{june2025, "basic/authorization#authorization-server-location"},
		},
		fix:     `Send WWW-Authenticate: Bearer resource_metadata="URL" with every 401.`,
		inspect: inspectChallenge,
	}, {
		ID: "challenge-scope", name: "A 401 names the scopes to ask for", Level: report.Warning,
		needs:    []need{overHTTP, credentialsInHeaders, closed, challenged, since(mcp.Legacy)},
		sections: moved("basic/authorization#scope-selection-strategy", mcp.Legacy, "protected-resource-metadata-discovery-requirements"),
		fix:      `Add scope="..." to the challenge. Without it a client asks for every scope that the metadata lists.`,
		inspect:  inspectChallengeScope,
	}, {
		ID: "resource-metadata", name: "The server publishes its resource metadata", Level: report.Failed,
		needs:    []need{overHTTP, credentialsInHeaders, closed, since(june2025)},
		sections: moved(discovery+"authorization-server-location", june2025, "authorization-server-location"),
		fix:      "Serve RFC 9728 metadata whose resource is the server's URL, and whose authorization_servers is not empty.",
		inspect:  inspectResourceMetadata,
	}, {
		ID: "issuer-metadata", name: "The authorization server publishes its metadata", Level: report.Failed,
		needs:    []need{overHTTP, credentialsInHeaders, closed, since(june2025), issuerNamed},
		sections: moved("basic/authorization#overview", june2025, "overview"),
		fix:      "Serve RFC 8414 or OpenID metadata at the issuer's well-known URL, with that same issuer and an https token endpoint.",
		inspect:  func(s *subject) finding { return judgeFault(s.gate().IssuerFault) },
	}, {
		ID: "pkce", name: "The authorization server announces PKCE", Level: report.Failed,
		needs:    []need{overHTTP, credentialsInHeaders, closed, since(mcp.Legacy), codeGrantOffered},
		sections: moved("basic/authorization/security-considerations#authorization-code-protection", mcp.Legacy, "authorization-code-protection"),
		fix:      `List "S256" in code_challenge_methods_supported. Clients must refuse to sign in without it.`,
		inspect:  inspectPKCE,
	}}
	for i := range rules {
		rules[i].anonymous, rules[i].binding = true, []need{usesOAuth}
	}
	return rules
}

// bearing is a request with none of the user's credentials, and authorization in their place.
func (s *subject) bearing(authorization string) probe {
	h := http.Header{}
	for _, name := range credentialHeaders(s.Call.Client.Header) {
		h.Set(name, "")
	}
	h.Set("Authorization", authorization)
	return probe{method: s.listing().method, header: h, apart: true, traced: true}
}

func (s *subject) knock(ctx context.Context) gate {
	g := gate{reply: s.send(ctx, s.bearing(""), gentle)}
	if g.shut() {
		g.Survey, g.unsurveyed = s.Survey(ctx, g.Response.Header)
	}
	return g
}

// shut reports whether the server refused a request for what it bore.
func (r reply) shut() bool {
	_, moot := r.moot()
	return !moot && !r.result().Exists() && r.code() != mcp.MethodNotFound
}

func credentialsInHeaders(s *subject) string {
	return lackUnless(secret.URL(s.Call.Client.URL) == s.Call.Client.URL, "the credential is part of the URL")
}

func closed(s *subject) string {
	_, moot := s.gate().moot()
	return cmp.Or(lackUnless(!moot, "a request with no token got no answer"), lackUnless(s.gate().shut(), "the server asked for no sign-in"))
}

func challenged(s *subject) string {
	return lackUnless(s.gate().status() == http.StatusUnauthorized, "the server sent no 401")
}

// usesOAuth is what makes the authorization rules binding: a server may have a scheme of its own.
func usesOAuth(s *subject) string {
	g := s.gate()
	found := g.Published && (g.ResourceFault == nil || !g.ResourceFault.Passing())
	return lackUnless(g.MetadataURL != "" || found, "the server does not use OAuth")
}

func issuerNamed(s *subject) string {
	return lackUnless(s.gate().Published && s.gate().ResourceFault == nil, "no resource metadata names one")
}

func codeGrantOffered(s *subject) string {
	g := s.gate()
	return cmp.Or(lackUnless(g.IssuerURL != "", "no metadata was read"), lackUnless(g.CodeGrant, "there is no authorization endpoint"))
}

func inspectNoToken(s *subject) finding {
	r := s.gate().reply
	switch f, moot := r.moot(); {
	case moot:
		return f.on(r)
	case r.status() == http.StatusUnauthorized:
		return finding{}
	case r.shut():
		return breach("expected HTTP 401, got %s", r).on(r)
	case s.greeting.boreCredential(): // it may guard only its tools
		return remark("the server answers %s without the credential that it was given", r.probe.method).on(r)
	}
	return skip("the server asked for no sign-in")
}

func judgeBadToken(s *subject, r reply) finding {
	switch {
	case r.status() != http.StatusUnauthorized:
		return breach("expected HTTP 401, got %s", r)
	case s.gate().OffersToken && verdict.Challenge(r.Response.Header).Error == "":
		return remark("the challenge has no error, so a client cannot tell a bad token from none: %s", r.challenge())
	}
	return finding{}
}

func (r reply) challenge() string {
	return cmp.Or(excerpt(strings.Join(r.Response.Header.Values("WWW-Authenticate"), ", ")), "none")
}

func inspectChallenge(s *subject) finding {
	g := s.gate()
	level := breach
	if s.Protocol != june2025 { // later, the well-known URL will do; earlier, there was no metadata
		level = doubt
	}
	switch {
	case !g.OffersToken:
		return level("expected a Bearer challenge in WWW-Authenticate, got %s", g.challenge()).on(g.reply)
	case g.MetadataURL != "" || s.Protocol < june2025:
		return finding{}
	case s.Protocol > june2025 && g.Published:
		level = remark
	}
	return level("the challenge has no resource_metadata: %s", g.challenge()).on(g.reply)
}

func inspectChallengeScope(s *subject) finding {
	switch g := s.gate(); {
	case len(g.Scopes) > 0:
		return finding{}
	case len(g.SupportedScopes) == 0 || !g.OffersToken:
		return skip("the server names no scopes")
	default:
		return breach("the challenge has no scope: %s", g.challenge()).on(g.reply)
	}
}

// signIn stands for the command that shows each step of discovery.
func signIn() reply { return reply{probe: probe{command: "login", traced: true}} }

func inspectResourceMetadata(s *subject) finding {
	switch g := s.gate(); {
	case g.unsurveyed != nil:
		return finding{status: report.Outage, text: g.unsurveyed.Error(), about: signIn()}
	case g.ResourceFault == nil && !g.Published:
		return breach("the challenge names no metadata, and there is none at /.well-known/oauth-protected-resource").on(signIn())
	default:
		return judgeFault(g.ResourceFault)
	}
}

func judgeFault(fault *oauth.Error) finding {
	switch {
	case fault == nil:
		return finding{}
	case fault.Side == oauth.SideSettings:
		return skip("a sign-in needs " + fault.Expected)
	}
	f := breach("%s: expected %s, got %s", fault.URL, fault.Expected, fault.Got).on(signIn())
	if fault.Passing() {
		f.status = report.Outage
	}
	return f
}

func inspectPKCE(s *subject) finding {
	if g := s.gate(); !g.PKCE {
		return breach("%s has no S256 in code_challenge_methods_supported", g.IssuerURL).on(signIn())
	}
	return finding{}
}
