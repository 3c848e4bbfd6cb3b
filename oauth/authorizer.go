package oauth

import (
	"context"
	"errors"
	"net/http"
	"time"

	"mcpdig/internal/exchange"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/secret"
)

type client struct {
	ID, PrivateKey string
	Algorithms     []string
}

type Authorizer struct{}

type Farewell struct {
	WasSignedIn bool   `json:"was_signed_in"`
	Revoked     bool   `json:"revoked"`
	Problem     string `json:"problem,omitempty"`
}

type Status struct {
	Resource    string        `json:"resource"`
	Issuer      string        `json:"issuer"`
	ClientID    string        `json:"client_id,omitempty"`
	Grant       string        `json:"grant"`
	Scopes      []string      `json:"scopes,omitempty"`
	Expires     time.Time     `json:"expires,omitzero"`
	Refreshable bool          `json:"refreshable"`
	DPoP        bool          `json:"dpop"`
	Storage     string        `json:"storage"`
	Claims      rawjson.Value `json:"claims,omitempty"`
	Problems    []string      `json:"problems,omitempty"`
}

func New(Config) *Authorizer { return &Authorizer{} }

func (*Authorizer) Authorize(context.Context, string, string, http.Header) error { return nil }
func (*Authorizer) Answer(context.Context, exchange.Exchange) (bool, error)      { return false, nil }
func (*Authorizer) Observe(exchange.Exchange)                                    {}
func (*Authorizer) Login(context.Context, http.Header) error                     { return errors.ErrUnsupported }
func (*Authorizer) Logout(context.Context) (Farewell, error)                     { return Farewell{}, errors.ErrUnsupported }
func (*Authorizer) Status() (Status, bool, error)                                { return Status{}, false, nil }
func (*Authorizer) Token(context.Context) (secret.Value, error)                  { return secret.Value{}, ErrNotSignedIn }
