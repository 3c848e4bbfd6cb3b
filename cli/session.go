package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"mcpdig/internal/ask"
	"mcpdig/internal/call"
	"mcpdig/internal/client"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/secret"
	"mcpdig/internal/shellword"
	"mcpdig/internal/verdict"
	"mcpdig/internal/wire"
)

// A connection is a server and everything needed to talk to it. Nothing has been sent.
type connection struct {
	target
	config call.Config
	// authorizer is nil where mcpdig does not sign in.
	authorizer *authorizer
	// rejoined is set for the server that a shell holds.
	rejoined bool
}

// A session is a connection in use.
type session struct {
	*call.Session
	connection
}

// withSession runs use on a session that it closes afterwards.
func (a *app) withSession(server string, use func(session) error) error {
	c, err := a.connect(server)
	if err != nil {
		return err
	}
	if !c.rejoined {
		a.remember(&c)
	}
	return a.use(c, use)
}

// use runs work on a recorded session, which it closes afterwards unless a shell holds it.
func (a *app) use(c connection, work func(session) error) error {
	if recorder := a.newRecorder(a.recordTemplate(c)); recorder != nil {
		defer recorder.close()
		c.config.Recorder = recorder
	}
	if a.usesHeld(c) {
		return work(session{a.held.With(c.config), c})
	}
	s := call.Open(c.config)
	defer s.Close()
	return work(session{s, c})
}

// connect checks the flags, and puts them to work on server.
func (a *app) connect(server string) (connection, error) {
	if a.held != nil && server == a.held.name {
		return a.rejoin()
	}
	t, err := a.resolve(server)
	if err != nil {
		return connection{}, err
	}
	if err := cmp.Or(a.checkOutput(), a.checkRequest(t), a.policy.Validate(), a.addHeaders(&t)); err != nil {
		return connection{}, err
	}
	tlsConfig, err := newTLSConfig(t.settings.TLS)
	if err != nil {
		return connection{}, err
	}
	transport := wire.NewRoundTripper(tlsConfig)
	c := connection{target: t, config: a.callConfig(t, transport)}
	if c.authorizer, err = a.newAuthorizer(t, transport); c.authorizer != nil {
		c.config.Authorizer, c.config.Client.Credentials = c.authorizer, c.authorizer
	}
	return c, err
}

func (a *app) callConfig(t target, transport http.RoundTripper) call.Config {
	config := call.Config{
		Client:   a.clientConfig(t, transport),
		Verdict:  a.verdictOptions(t.name),
		Retries:  int(a.retries),
		DryRun:   a.dryRun || a.curl,
		Prompter: a.prompter(t.name),
		Secrets:  a.secrets,
		Notice:   a.print.Notice,
	}
	config.Verdict.Envelope = t.settings.Envelope
	a.followTasks(&config, t)
	return config
}

// connectSignedIn is connect for the commands that are about the sign-in itself.
func (a *app) connectSignedIn(server string) (connection, error) {
	c, err := a.connect(server)
	if err == nil && c.authorizer == nil {
		err = c.whyNoSignIn()
	}
	return c, err
}

func (a *app) checkRequest(t target) error {
	transports := []string{client.HTTP, client.SSE}
	if t.url == "" {
		transports = []string{client.Stdio}
	}
	faults := []error{oneOf("--transport", t.settings.Transport, transports), oneOf("--log-level", a.logLevel, mcp.LogLevels)}
	// A later revision may be named, to see how a server refuses it.
	if _, err := time.Parse(time.DateOnly, t.settings.Protocol); err != nil || !mcp.IsModern(t.settings.Protocol) {
		faults = append(faults, oneOf("--protocol", t.settings.Protocol, mcp.Revisions))
	}
	if !slices.Equal(a.capabilities, []string{"none"}) {
		for _, name := range a.capabilities {
			faults = append(faults, oneOf("--capabilities", name, client.Capabilities))
		}
	}
	if a.agent && a.retries > 0 {
		faults = append(faults, errors.New("--agent and --retry contradict each other: an agent never retries"))
	}
	return cmp.Or(append(faults, a.checkEnvelope(t.settings.Envelope), a.checkDetach(t))...)
}

func oneOf(flag, value string, allowed []string) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s cannot be %q here\nit takes %s", flag, value, strings.Join(allowed, ", "))
}

func (a *app) clientConfig(t target, transport http.RoundTripper) client.Config {
	config := client.Config{
		URL: t.url, Command: t.command, Header: t.header, RoundTripper: transport,
		Transport: t.settings.Transport, Protocol: t.settings.Protocol,
		Version: version(), Capabilities: a.capabilities, LogLevel: a.logLevel,
		Timeout: time.Duration(a.timeout), MaxTime: time.Duration(a.maxTime), MaxSize: int64(a.maxSize),
		Secrets: a.secrets,
	}
	for _, name := range []string{"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"} {
		proxy := os.Getenv(name)
		a.secrets.AddURL(proxy)
		a.secrets.AddURL("http://" + proxy) // its scheme may be left out
	}
	if t.url == "" {
		a.secrets.AddEnv(os.Environ()) // the server inherits them
	}
	if a.verbose {
		config.Trace, config.LogLevel = a.print, cmp.Or(a.logLevel, "debug")
	}
	if a.agent {
		config.MaxTime = min(config.MaxTime, verdict.AgentTimeout)
	}
	config.Notify = a.showNotification(cmp.Or(config.LogLevel, "warning"))
	return config
}

// showNotification draws progress, and prints log messages from level up.
func (a *app) showNotification(level string) func(string, rawjson.Value) {
	return func(method string, params rawjson.Value) {
		switch method {
		case mcp.Progress:
			a.print.Progress(params.Get("progress").Num, params.Get("total").Num, params.Get("message").Str)
		case mcp.Log:
			if own := params.Get("level").Str; slices.Index(mcp.LogLevels, own) >= slices.Index(mcp.LogLevels, level) {
				a.print.Log(own, params.Get("logger").Str, rawjson.Value(params.Get("data").Raw))
			}
		}
	}
}

func (a *app) verdictOptions(server string) verdict.Options {
	return verdict.Options{Server: server, Command: a.commandLine(a.args...), Envelope: a.envelope, Dialects: a.dialects(), Agent: a.agent}
}

// commandLine spells a command of ours for a hint.
func (a *app) commandLine(args ...string) string {
	line, _ := a.secrets.Hide("mcpdig " + shellword.Join(secret.Words(args)...))
	return line
}

func (a *app) prompter(server string) *ask.Prompter {
	return &ask.Prompter{Server: server, Policy: a.policy, Console: a.console, Browse: a.browse, Notice: a.print.Notice}
}
