package oauth

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"mcpdig/internal/secret"
)

// The values of Settings.Grant.
const (
	GrantCode              = "code"
	GrantDevice            = "device"
	GrantClientCredentials = "client-credentials"
	GrantJWTBearer         = "jwt-bearer"
	GrantIDJAG             = "id-jag"
)

// Settings are the sign-in flags.
type Settings struct {
	ClientID          string
	ClientSecret      secret.Value
	ClientMetadataURL string
	// Scopes holds scopes, or lists of them with spaces between.
	Scopes []string
	// Grant is empty for the grant of the stored credential, or else GrantCode.
	Grant string
	// PrivateKey is the PEM text of the key that authenticates the client.
	PrivateKey secret.Value
	// Assertion is the JWT of GrantJWTBearer, or the ID token of GrantIDJAG.
	Assertion              secret.Value
	IdPIssuer, IdPClientID string //nolint:revive // IdP is how the term is spelled
	DPoP                   bool
	RedirectURI, Issuer    string
}

// Validate finds the faults that show before anything is sent.
func (s Settings) Validate() error {
	return cmp.Or(s.validateGrant(), s.validateClient(), s.validateURLs())
}

func (s Settings) validateGrant() error {
	asserts := s.Grant == GrantJWTBearer || s.Grant == GrantIDJAG
	switch {
	case s.Grant != "" && grantType(s.Grant) == "":
		return fmt.Errorf("--grant %q is unknown\nuse code, device, client-credentials, jwt-bearer or id-jag", s.Grant)
	case s.Grant == GrantClientCredentials && s.ClientSecret.IsZero() && s.PrivateKey.IsZero():
		return errors.New("--grant client-credentials needs --client-id, with --client-secret-env VAR or --private-key FILE")
	case asserts && s.Assertion.IsZero():
		return fmt.Errorf("--grant %s needs --assertion-env VAR", s.Grant)
	case !asserts && !s.Assertion.IsZero():
		return errors.New("--assertion-env needs --grant jwt-bearer or --grant id-jag")
	case s.Grant == GrantIDJAG && (s.IdPIssuer == "" || !s.namesClient()):
		return errors.New("--grant id-jag needs --idp-issuer and --client-id")
	case s.Grant != GrantIDJAG && (s.IdPIssuer != "" || s.IdPClientID != ""):
		return errors.New("--idp-issuer and --idp-client-id need --grant id-jag")
	}
	return nil
}

func (s Settings) validateClient() error {
	switch {
	case !s.ClientSecret.IsZero() && !s.PrivateKey.IsZero():
		return errors.New("--client-secret-env and --private-key exclude each other")
	case !s.ClientSecret.IsZero() && s.ClientID == "":
		return errors.New("--client-secret-env needs --client-id")
	case s.PrivateKey.IsZero():
		return nil
	case !s.namesClient():
		return errors.New("--private-key needs --client-id or --client-metadata-url")
	}
	if _, err := parseKey(s.PrivateKey.Reveal()); err != nil {
		return fmt.Errorf("--private-key: %w", err)
	}
	return nil
}

func (s Settings) validateURLs() error {
	for _, flag := range [][2]string{{"--issuer", s.Issuer}, {"--idp-issuer", s.IdPIssuer}, {"--redirect-uri", s.RedirectURI}} {
		if name, value := flag[0], flag[1]; value != "" && (!secure(value) || strings.Contains(value, "#")) {
			return fmt.Errorf("%s %q must be %s, with no fragment", name, value, secureURL)
		}
	}
	if s.ClientMetadataURL == "" {
		return nil
	}
	if u, err := url.Parse(s.ClientMetadataURL); err != nil || u.Scheme != "https" || u.Host == "" || len(u.Path) < 2 {
		return fmt.Errorf("--client-metadata-url %q must be an https URL with a path, such as https://example.org/client.json", s.ClientMetadataURL)
	}
	return nil
}

func (s Settings) namesClient() bool { return s.ClientID != "" || s.ClientMetadataURL != "" }

// grantType returns a grant's name on the wire, or "" for an unknown one.
func grantType(grant string) string {
	switch grant {
	case GrantCode:
		return "authorization_code"
	case GrantDevice:
		return "urn:ietf:params:oauth:grant-type:device_code"
	case GrantClientCredentials:
		return "client_credentials"
	case GrantJWTBearer, GrantIDJAG:
		return "urn:ietf:params:oauth:grant-type:jwt-bearer"
	}
	return ""
}

func needsPerson(grant string) bool { return grant == GrantCode || grant == GrantDevice }
