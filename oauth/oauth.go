// Package oauth signs in to an MCP server: discovery, registration, grants and
// stored tokens. It authorizes a request and answers a challenge. It never
// sends a request to the MCP endpoint itself, and never prints.
package oauth

import (
	"context"
	"net/http"
	"time"

	"mcpdig/internal/secret"
	"mcpdig/oauth/vault"
)

// Config is all that an Authorizer needs.
type Config struct {
	// Server is the URL of the MCP endpoint.
	Server   string
	Settings Settings
	// Transport carries the proxy and TLS settings, which apply to every step.
	Transport *http.Transport
	Vault     *vault.Vault
	Person    Person
	// Secrets is told of every credential as soon as it is held.
	Secrets *secret.Set
	// Timeout bounds each HTTP step.
	Timeout time.Duration
	// Trace, if set, hears of each step when it ends.
	Trace func(Step)
}

// A Person is the way to whoever runs the command.
type Person interface {
	// Consent reports whether a sign-in that needs a person may begin.
	Consent(ctx context.Context, reason string) bool
	// Visit shows an http or https URL, and opens it in a browser.
	Visit(url string)
	// Paste waits for the URL that the browser was redirected to. An error
	// means that none will come.
	Paste(ctx context.Context) (string, error)
	// Device shows where to enter the code of a device grant.
	Device(url, userCode string)
	// Complain says what is wrong with a pasted URL.
	Complain(problem string)
}

// A Step is one thing that was tried, and how it ended.
type Step struct {
	Name, Method, URL, Outcome string
	Failed                     bool
}
