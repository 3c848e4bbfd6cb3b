package cli

import (
	"os"

	"mcpdig/internal/cache"
	"mcpdig/internal/home"
	"mcpdig/internal/rawjson"
)

// serverCache returns what is remembered of t, or nil where there can be nothing.
func (a *app) serverCache(t target) *cache.Server {
	root, err := home.Cache()
	if err != nil || t.demo {
		return nil
	}
	address := t.url
	if t.url == "" {
		dir, _ := os.Getwd()
		address = string(rawjson.Marshal([]any{dir, t.command}))
	}
	s := t.settings
	certificate, _ := os.ReadFile(s.TLS.Cert) // connecting reports one that cannot be read
	return cache.Open(root, address, os.Getenv(s.SignIn.AssertionEnv), string(certificate),
		string(rawjson.Marshal([]any{t.header, s.SignIn, s.TLS, s.Protocol, s.Transport, a.capabilities})))
}

// remember lets c use the cache. A preview and an agent's call go without, since
// nothing would correct what is stale in them.
func (a *app) remember(c *connection) {
	if known := a.serverCache(c.target); known != nil && !a.noCache && !a.agent && !c.config.DryRun {
		c.config.Cache = known
	}
}

// forget is for a change of who is signed in, which may change what the server lists.
func (a *app) forget(t target) {
	if known := a.serverCache(t); known != nil {
		known.ForgetListings()
	}
}
