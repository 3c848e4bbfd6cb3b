package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
)

// A Server is an entry as it is written, with its variables not yet expanded.
type Server struct {
	URL     string          `json:"url,omitempty"`
	Headers map[string]Text `json:"headers,omitempty"`

	Command string          `json:"command,omitempty"`
	Args    []Text          `json:"args,omitempty"`
	Env     map[string]Text `json:"env,omitempty"`
	EnvFile string          `json:"envFile,omitempty"`
	Dir     string          `json:"cwd,omitempty"`

	Settings
}

// Settings are the part of an entry that flags can also give.
type Settings struct {
	TokenEnv  string `json:"token_env,omitempty"`
	SignIn    SignIn `json:"sign_in,omitzero"`
	TLS       TLS    `json:"tls,omitzero"`
	Protocol  string `json:"protocol,omitempty"`
	Transport string `json:"transport,omitempty"`
	Envelope  string `json:"envelope,omitempty"`
}

// SignIn names where each credential is, and never holds one.
type SignIn struct {
	Grant             string   `json:"grant,omitempty"`
	Scopes            []string `json:"scopes,omitempty"`
	ClientID          string   `json:"client_id,omitempty"`
	ClientSecretEnv   string   `json:"client_secret_env,omitempty"`
	PrivateKey        string   `json:"private_key,omitempty"`
	ClientMetadataURL string   `json:"client_metadata_url,omitempty"`
	AssertionEnv      string   `json:"assertion_env,omitempty"`
	ProviderIssuer    string   `json:"idp_issuer,omitempty"`
	ProviderClientID  string   `json:"idp_client_id,omitempty"`
	DPoP              bool     `json:"dpop,omitempty"`
	RedirectURI       string   `json:"redirect_uri,omitempty"`
	Issuer            string   `json:"issuer,omitempty"`
}

// IsZero reports whether nothing is set.
func (s SignIn) IsZero() bool { return reflect.ValueOf(s).IsZero() }

// TLS holds the names of PEM files.
type TLS struct {
	CACert   string `json:"cacert,omitempty"`
	Cert     string `json:"cert,omitempty"`
	Key      string `json:"key,omitempty"`
	Insecure bool   `json:"insecure,omitempty"`
}

// Text is a string that a file may also give as a number or a boolean, as in "PORT": 8080.
type Text string

// UnmarshalJSON keeps a number's digits.
func (t *Text) UnmarshalJSON(raw []byte) error {
	if kind := gjson.ParseBytes(raw).Type; kind == gjson.Number || kind == gjson.True || kind == gjson.False {
		*t = Text(raw)
		return nil
	}
	return json.Unmarshal(raw, (*string)(t))
}

// Words returns the command and its arguments, or nil for a server with a URL.
func (s Server) Words() []string {
	if s.Command == "" {
		return nil
	}
	words := []string{s.Command}
	for _, arg := range s.Args {
		words = append(words, string(arg))
	}
	return words
}

// Over returns s, with base filling what s leaves open.
func (s Settings) Over(base Settings) Settings {
	if s.TLS.Cert == "" { // a key belongs to its certificate
		s.TLS.Cert, s.TLS.Key = base.TLS.Cert, cmp.Or(s.TLS.Key, base.TLS.Key)
	}
	s.TLS.CACert, s.TLS.Insecure = cmp.Or(s.TLS.CACert, base.TLS.CACert), s.TLS.Insecure || base.TLS.Insecure
	s.TokenEnv, s.Envelope = cmp.Or(s.TokenEnv, base.TokenEnv), cmp.Or(s.Envelope, base.Envelope)
	s.Protocol, s.Transport = cmp.Or(s.Protocol, base.Protocol), cmp.Or(s.Transport, base.Transport)
	s.SignIn = s.SignIn.over(base.SignIn)
	return s
}

// over leaves out what belongs to a client or a grant that s replaces.
func (s SignIn) over(base SignIn) SignIn {
	if s.ClientMetadataURL == "" && (s.ClientID == "" || s.ClientID == base.ClientID) {
		s.ClientID, s.ClientMetadataURL = base.ClientID, base.ClientMetadataURL
		if s.ClientSecretEnv == "" && s.PrivateKey == "" {
			s.ClientSecretEnv, s.PrivateKey = base.ClientSecretEnv, base.PrivateKey
		}
	}
	if s.Grant = cmp.Or(s.Grant, base.Grant); s.Grant == base.Grant {
		s.AssertionEnv = cmp.Or(s.AssertionEnv, base.AssertionEnv)
		s.ProviderIssuer, s.ProviderClientID = cmp.Or(s.ProviderIssuer, base.ProviderIssuer), cmp.Or(s.ProviderClientID, base.ProviderClientID)
	}
	if s.Scopes == nil {
		s.Scopes = base.Scopes
	}
	s.RedirectURI, s.Issuer, s.DPoP = cmp.Or(s.RedirectURI, base.RedirectURI), cmp.Or(s.Issuer, base.Issuer), s.DPoP || base.DPoP
	return s
}

// parseServer reads an entry of any program's file.
func parseServer(entry rawjson.Value) (Server, error) {
	var s Server
	if err := decode(entry, &s); err != nil {
		return Server{}, err
	}
	if s.SignIn.IsZero() {
		s.SignIn = foreignSignIn(entry)
	}
	switch kind := entry.Get("type").Str; kind {
	case "", "stdio", "http", "streamable-http", "streamableHttp": // editors, too, fall back from http to sse
	case "sse":
		s.Transport = cmp.Or(s.Transport, kind)
	default:
		return s, fmt.Errorf("its type %q is not http, sse or stdio", kind)
	}
	switch {
	case s.URL == "" && s.Command == "":
		return s, errors.New("it has neither a url nor a command")
	case s.URL != "" && s.Command != "":
		return s, errors.New("it has both a url and a command")
	case s.URL != "":
		s.Args, s.Env, s.EnvFile, s.Dir = nil, nil, "", ""
	default:
		s.Headers = nil
	}
	return s, nil
}

// foreignSignIn reads Claude Code's "oauth" and Cursor's "auth".
func foreignSignIn(entry rawjson.Value) SignIn {
	s := SignIn{ClientID: cmp.Or(entry.Get("oauth.clientId").Str, entry.Get("auth.CLIENT_ID").Str)}
	if port := entry.Get("oauth.callbackPort").Int(); port != 0 {
		s.RedirectURI = fmt.Sprintf("http://localhost:%d/callback", port)
	}
	for _, scope := range append(entry.Get("oauth.scopes").Array(), entry.Get("auth.scopes").Array()...) {
		s.Scopes = append(s.Scopes, scope.Str)
	}
	if variable, ok := strings.CutPrefix(entry.Get("auth.CLIENT_SECRET").Str, "${env:"); ok {
		s.ClientSecretEnv = strings.TrimSuffix(variable, "}")
	}
	return s
}
