package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"

	"github.com/spf13/pflag"

	"mcpdig/internal/client"
	"mcpdig/internal/exchange"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/wire"
	"mcpdig/oauth"
)

// A holder is the shell, as the commands that are typed in it need it.
type holder struct {
	// opened holds the flags that the connection was made with.
	opened options
	relay  relay
}

// rejoin is connect for the server that the shell holds: the same connection
// and sign-in, under this line's flags.
func (a *app) rejoin() (connection, error) {
	c, opened := a.held.connection, a.holder.opened
	a.protocol, a.transport, a.capabilities = opened.protocol, opened.transport, opened.capabilities
	c.header = c.header.Clone()
	c.settings.TokenEnv, c.settings.Envelope = a.tokenEnv, cmp.Or(a.envelope, c.settings.Envelope)
	if err := cmp.Or(a.checkUnfixed(), a.checkOutput(), a.checkRequest(c.target), a.policy.Validate(), a.addHeaders(&c.target)); err != nil {
		return connection{}, err
	}
	a.adoptHeaders(opened)
	c.config = a.callConfig(c.target, c.config.Client.RoundTripper)
	a.holder.relay.through(&c.config.Client)
	if c.header["Authorization"] != nil {
		c.authorizer = nil
	}
	if c.authorizer != nil {
		var trace func(oauth.Step)
		if a.verbose {
			trace = a.print.SignInStep
		}
		c.authorizer.Begin(&person{app: a, server: c.name}, trace)
		c.config.Authorizer, c.config.Client.Credentials = c.authorizer, c.authorizer
	}
	c.rejoined = true
	return c, nil
}

// fixedFlag reports whether a flag has had its effect once a connection is open.
func fixedFlag(flag *pflag.Flag) bool {
	switch flag.Name {
	case "header", "token-env", "login":
		return false
	}
	return headingOf(flag) == requestFlags || headingOf(flag) == signInFlags
}

func (a *app) checkUnfixed() (err error) {
	a.shared.server.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && fixedFlag(flag) {
			err = fmt.Errorf("--%s cannot change on an open connection\ngive it to `mcpdig shell` itself", flag.Name)
		}
	})
	if server, _ := a.held.Connection(); a.maxSize != a.holder.opened.maxSize && server.Transport != client.HTTP {
		err = errors.New("--max-size cannot change on an open stream\ngive it to `mcpdig shell` itself")
	}
	return err
}

// adoptHeaders adds those of the shell to the line's flags, which its records are made from.
func (a *app) adoptHeaders(opened options) {
	own := a.givenHeaderNames()
	own["Authorization"] = own["Authorization"] || a.tokenEnv != ""
	if !own["Authorization"] {
		a.tokenEnv = opened.tokenEnv
	}
	for _, line := range opened.headers {
		if name, _, _ := strings.Cut(line, ":"); !own[http.CanonicalHeaderKey(name)] {
			a.headers = append(a.headers, line)
		}
	}
}

// usesHeld reports whether c is the shell's own connection. A replay may name
// the same command line in another folder, which is another server.
func (a *app) usesHeld(c connection) bool {
	here, _ := os.Getwd()
	return c.rejoined && cmp.Or(c.config.Client.Command.Dir, here) == cmp.Or(a.held.command.Dir, here)
}

// A relay passes what a connection hears to the line that runs now. A stream
// outlasts the line that opened it, and would otherwise keep that line's -v.
type relay struct{ to atomic.Pointer[client.Config] }

// through makes config the one that is told, by way of r.
func (r *relay) through(config *client.Config) {
	r.point(*config)
	config.Trace, config.Notify = r, r.notify
}

func (r *relay) point(config client.Config) {
	if config.Trace == nil {
		config.Trace = wire.Quiet{}
	}
	r.to.Store(&config)
}

func (r *relay) notify(method string, params rawjson.Value) { r.to.Load().Notify(method, params) }

func (r *relay) Sending(request exchange.Request) { r.to.Load().Trace.Sending(request) }
func (r *relay) Received(message string)          { r.to.Load().Trace.Received(message) }
func (r *relay) ServerStderr(line string)         { r.to.Load().Trace.ServerStderr(line) }
func (r *relay) Note(text string)                 { r.to.Load().Trace.Note(text) }

func (r *relay) Headers(status int, header http.Header, timing exchange.Timing) {
	r.to.Load().Trace.Headers(status, header, timing)
}
