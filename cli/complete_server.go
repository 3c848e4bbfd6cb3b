package cli

import (
	"context"
	"strings"
	"time"

	"mcpdig/internal/ask"
	"mcpdig/internal/call"
	"mcpdig/internal/complete"
)

const (
	// A Tab takes less than a second: tabAnswer for the server to answer, and up to tabFarewell to part from it.
	tabAnswer   = 700 * time.Millisecond
	tabFarewell = 200 * time.Millisecond

	// Most servers' lists have no lifetime, and yet seldom change. On an open connection a new one costs little.
	listAge     = 5 * time.Minute
	heldListAge = 5 * time.Second
)

// listed completes the operand that follows SERVER.
func (t tab) listed(operand string) []complete.Candidate {
	switch operand {
	case "TOOL":
		return t.consult(func(ctx context.Context, s complete.Server) []complete.Candidate { return s.Tools(ctx) })
	case "NAME":
		return t.consult(func(ctx context.Context, s complete.Server) []complete.Candidate { return s.Prompts(ctx) })
	case "URI":
		return t.consult(func(ctx context.Context, s complete.Server) []complete.Candidate { return s.URIs(ctx, t.typed) })
	}
	return nil
}

// items completes an item of the operand before them.
func (t tab) items(operand string, it complete.Items) []complete.Candidate {
	if files, ok := it.Files(); ok {
		return files
	}
	find := map[string]func(complete.Server, context.Context, string, complete.Items) []complete.Candidate{
		"TOOL": complete.Server.ToolItems, "NAME": complete.Server.PromptItems, "URI": complete.Server.TemplateItems,
	}[operand]
	if find == nil {
		return nil
	}
	return t.consult(func(ctx context.Context, s complete.Server) []complete.Candidate { return find(s, ctx, t.given[1], it) })
}

// consult runs find on the server of the line, or on the shell's.
func (t tab) consult(find func(context.Context, complete.Server) []complete.Candidate) []complete.Candidate {
	ctx, cancel := context.WithTimeout(t.command.Context(), tabAnswer)
	defer cancel()
	if t.held != nil {
		server := complete.Server{Cache: t.held.config.Cache, MaxAge: heldListAge}
		if config, ok := t.held.unobtrusive(); ok {
			server.Session = t.held.With(config)
		}
		return find(ctx, server)
	}

	t.policy, t.verbose, t.agent, t.dryRun, t.curl = ask.Policy{NoInput: true}, false, false, false, false
	c, err := t.connect(t.given[0])
	if err != nil {
		return nil
	}
	t.remember(&c)
	server := complete.Server{Cache: c.config.Cache, MaxAge: listAge}
	if config, ok := c.unobtrusive(); ok && (c.url != "" || t.mayStart(c)) {
		config.Client.Command.Grace = tabFarewell / 2
		server.Session = call.Open(config)
		defer closeSoon(server.Session)
	}
	return find(ctx, server)
}

// unobtrusive returns the config for requests that the user did not ask for:
// they answer no question, are not recorded, and leave the sign-in as it is.
// It reports false if they would have to go without the user's token.
func (c connection) unobtrusive() (call.Config, bool) {
	config := c.config
	config.Prompter, config.Authorizer, config.Recorder, config.Notice = nil, nil, nil, nil
	config.Retries, config.DryRun = 0, false
	if c.authorizer == nil {
		return config, true
	}
	frozen, ok := c.authorizer.Frozen()
	config.Client.Credentials = &authorizer{Authorizer: frozen}
	return config, ok
}

// mayStart reports whether a Tab may start c's program. A word on the line, or
// a --config on it, is no consent until the line has been run.
func (t tab) mayStart(c connection) bool {
	onlyTyped := strings.HasPrefix(t.given[0], stdioPrefix) || t.configFile != ""
	return !onlyTyped || c.config.Cache != nil && c.config.Cache.Known()
}

func closeSoon(s *call.Session) {
	closed := make(chan struct{})
	go func() {
		s.Close()
		close(closed)
	}()
	select {
	case <-closed:
	case <-time.After(tabFarewell):
	}
}
