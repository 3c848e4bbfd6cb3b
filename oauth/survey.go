package oauth

import (
	"context"
	"errors"
	"net/http"
	"slices"
)

// A Survey is what a server and its authorization server tell a client that is not signed in.
type Survey struct {
	// OffersToken, MetadataURL and Scopes are from the challenge.
	OffersToken bool
	MetadataURL string
	Scopes      []string

	// Published reports whether resource metadata was found, sound or not.
	Published       bool
	SupportedScopes []string
	// IssuerURL is where the authorization server's metadata was found.
	IssuerURL       string
	CodeGrant, PKCE bool
	// At most one fault is set: discovery ends with it.
	ResourceFault, IssuerFault *Error
}

// Survey follows a refusal's challenge as a sign-in would. It sends no credential.
func (a *Authorizer) Survey(ctx context.Context, refusal http.Header) (Survey, error) {
	c := readChallenge(refusal)
	found, err := a.discover(ctx, c)
	s := Survey{
		OffersToken: c.bearer || c.dpop, MetadataURL: c.metadataURL, Scopes: c.scopes,
		Published: found.published, SupportedScopes: found.resource.ScopesSupported,
		IssuerURL: found.issuer.source,
		CodeGrant: found.issuer.AuthorizationEndpoint != "",
		PKCE:      slices.Contains(found.issuer.CodeChallengeMethodsSupported, "S256"),
	}
	switch fault, ok := errors.AsType[*Error](err); {
	case !ok:
		return s, err
	case fault.Step == stepResourceMetadata:
		s.ResourceFault = fault
	default:
		s.IssuerFault = fault
	}
	return s, nil
}

// Passing reports whether the fault may be gone by the next attempt.
func (e *Error) Passing() bool { return passing(e) }
