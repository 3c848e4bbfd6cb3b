package cli

import (
	"cmp"
	"errors"
	"fmt"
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

// agentWait is how long an agent platform waits for each request.
const agentWait = 15 * time.Second

// A session is a call.Session, and where it goes.
type session struct {
	*call.Session
	target
}

// withSession checks the flags, and runs use on a session that it closes afterwards.
func (a *app) withSession(server string, use func(session) error) error {
	t, err := a.resolve(server)
	if err != nil {
		return err
	}
	if err := cmp.Or(a.checkOutput(), a.checkRequest(t), a.policy.Validate(), a.addHeaders(&t)); err != nil {
		return err
	}
	config, err := a.clientConfig(t)
	if err != nil {
		return err
	}
	s := call.Open(call.Config{
		Client:   config,
		Verdict:  a.verdictOptions(t.name),
		Retries:  int(a.retries),
		DryRun:   a.dryRun || a.curl,
		Prompter: a.prompter(t.name),
		Secrets:  a.secrets,
		Notice:   a.print.Notice,
	})
	defer s.Close()
	return use(session{s, t})
}

func (a *app) checkRequest(t target) error {
	transports := []string{client.HTTP, client.SSE}
	if t.url == "" {
		transports = []string{client.Stdio}
	}
	faults := []error{oneOf("--transport", a.transport, transports), oneOf("--log-level", a.logLevel, mcp.LogLevels)}
	// A later revision may be named, to see how a server refuses it.
	if _, err := time.Parse(time.DateOnly, a.protocol); err != nil || !mcp.IsModern(a.protocol) {
		faults = append(faults, oneOf("--protocol", a.protocol, mcp.Revisions))
	}
	if !slices.Equal(a.capabilities, []string{"none"}) {
		for _, name := range a.capabilities {
			faults = append(faults, oneOf("--capabilities", name, client.Capabilities))
		}
	}
	if a.agent && a.retries > 0 {
		faults = append(faults, errors.New("--agent and --retry contradict each other: an agent never retries"))
	}
	return cmp.Or(faults...)
}

func oneOf(flag, value string, allowed []string) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s cannot be %q here\nit takes %s", flag, value, strings.Join(allowed, ", "))
}

func (a *app) clientConfig(t target) (client.Config, error) {
	tlsConfig, err := a.tls.config()
	if err != nil {
		return client.Config{}, err
	}
	config := client.Config{
		URL: t.url, Command: t.command, Header: t.header, RoundTripper: wire.NewRoundTripper(tlsConfig),
		Transport: a.transport, Protocol: a.protocol,
		Version: version(), Capabilities: a.capabilities, LogLevel: a.logLevel,
		Timeout: time.Duration(a.timeout), MaxTime: time.Duration(a.maxTime), MaxSize: int64(a.maxSize),
	}
	if t.url == "" {
		a.secrets.AddEnv(os.Environ()) // the server inherits them
	}
	if a.verbose {
		config.Trace, config.LogLevel = a.print, cmp.Or(a.logLevel, "debug")
	}
	if a.agent {
		config.MaxTime = min(config.MaxTime, agentWait)
	}
	config.Notify = a.showNotification(cmp.Or(config.LogLevel, "warning"))
	return config, nil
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
	command, _ := a.secrets.Hide(shellword.Join(append([]string{"mcpdig"}, secret.Words(a.args)...)...))
	return verdict.Options{Server: server, Command: command, Envelope: a.envelope, Agent: a.agent}
}

func (a *app) prompter(server string) *ask.Prompter {
	return &ask.Prompter{Server: server, Policy: a.policy, Console: a.console, Browse: a.browse, Notice: a.print.Notice}
}
