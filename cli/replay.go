package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpdig/internal/ask"
	"mcpdig/internal/call"
	"mcpdig/internal/items"
	"mcpdig/internal/mcp"
	"mcpdig/internal/record"
	"mcpdig/internal/replay"
	"mcpdig/internal/schema"
	"mcpdig/internal/shellword"
)

type replayOptions struct {
	server string
	force  bool
}

func (a *app) replayCommand(f flagSets) *cobra.Command {
	var o replayOptions
	command := &cobra.Command{
		Use:   "replay ID [ITEM...]",
		Short: "Make a recorded call again, and compare",
		Long: `Make a recorded call again with today's credentials, and compare old and new,
ignoring ids and times. Items override the recorded arguments. Answers and
confirmations are never sent again: the server asks afresh.`,
		Example: `  mcpdig call demo get_domain domain=example.org
  mcpdig replay last
  mcpdig replay last domain=example.net --get replay.same`,
		Args: operands,
		RunE: func(command *cobra.Command, args []string) error {
			return a.replay(command.Context(), args[0], args[1:], o, command.Flags())
		},
	}
	command.Flags().StringVar(&o.server, "server", "", "send it to this `SERVER` instead; an imported call needs it")
	command.Flags().BoolVar(&o.force, "force", false, "do not ask, though the tool may change something")
	return with(command, f.items, f.verdict, f.work, f.server)
}

func (a *app) replay(ctx context.Context, id string, words []string, o replayOptions, given *pflag.FlagSet) error {
	overrides, err := items.Parse(words, a.base, a.input(ctx))
	if err != nil {
		return err
	}
	before, err := a.loadRecord(id)
	if err != nil {
		return err
	}
	c, err := a.reconnect(before, o.server, given)
	if err != nil {
		return err
	}
	plan, err := replay.Read(before, c.config.Verdict.Dialects)
	if err != nil {
		return err
	}
	arguments, err := plan.Override(overrides, a.base != "")
	if err != nil {
		return err
	}
	c.config.Client.Prefer = plan.Revision
	return a.use(c, func(s session) error {
		if !o.force && !plan.Harmless() {
			if err := a.permitWrites(ctx, s, plan.Method, plan.Name, "Send it again?"); err != nil {
				return err
			}
		}
		outcome, err := resend(ctx, s.Session, plan, arguments)
		if err != nil {
			return err
		}
		if outcome.Preview != nil {
			return a.report(outcome, nil)
		}
		outcome.Verdict.Replay = replay.Compare(before, record.Record{}.With(outcome.Exchanges, outcome.Verdict))
		exit := a.report(outcome, a.print.Payload)
		if !a.json {
			a.print.Replay(before, outcome.Verdict)
		}
		return exit
	})
}

// reconnect finds where a replay goes. Only a call that was made on this
// machine says so itself, and its credentials go nowhere else.
func (a *app) reconnect(r record.Record, server string, given *pflag.FlagSet) (connection, error) {
	was := r.Settings
	if r.Origin != record.Imported {
		a.envelope = cmp.Or(a.envelope, was.Envelope)
		if !given.Changed("capabilities") && was.Capabilities != nil {
			a.capabilities = was.Capabilities
		}
	}
	switch {
	case server != "":
		return a.connect(server)
	case r.Origin == record.Imported:
		return connection{}, errors.New("an imported call does not choose where it goes\nname the server with --server")
	case record.Withheld(r.Server):
		return connection{}, errors.New("the server's address held a secret, which was not stored\nname the server with --server")
	}
	if file, err := os.Stat(was.Config); a.configFile == "" && err == nil && file.ModTime().After(r.Time) {
		return connection{}, fmt.Errorf("%s has changed since that call trusted it\nto trust it as it is now, add --config %s", was.Config, shellword.Quote(was.Config))
	}
	a.configFile, a.protocol, a.transport = cmp.Or(a.configFile, was.Config), cmp.Or(a.protocol, was.Protocol), cmp.Or(a.transport, was.Transport)
	headers := a.givenHeaderNames()
	if !headers["Authorization"] {
		a.tokenEnv = cmp.Or(a.tokenEnv, was.TokenEnv)
	}
	for name, values := range was.Header {
		for _, value := range values {
			if !headers[name] {
				a.headers = append(a.headers, name+": "+value)
			}
		}
	}
	c, err := a.connect(r.Server)
	if err != nil {
		return c, err
	}
	if now := a.address(c.target); now != was.Address {
		return c, fmt.Errorf("%s stood for %s then, and stands for %s now\nname the one that you mean with --server", r.Server, was.Address, now)
	}
	c.config.Client.Command.Dir = cmp.Or(c.config.Client.Command.Dir, was.Dir)
	return c, nil
}

func (a *app) givenHeaderNames() map[string]bool {
	names := map[string]bool{}
	for _, line := range a.headers {
		name, _, _ := strings.Cut(line, ":")
		names[http.CanonicalHeaderKey(name)] = true
	}
	return names
}

// permitWrites asks before a request that the live server does not mark as read-only.
func (a *app) permitWrites(ctx context.Context, s session, method, name, question string) error {
	if s.config.DryRun {
		return nil
	}
	if method == mcp.CallTool {
		tool, unreachable := s.Describe(ctx, name)
		if unreachable != nil {
			return a.halt(*unreachable)
		}
		if tool.Annotations.Mark() == mcp.ReadOnly {
			return nil
		}
	}
	doubt := fmt.Sprintf("%s does not mark %s as read-only, so it may change something", s.name, cmp.Or(name, method, "this request"))
	switch yes, err := a.prompter(s.name).Confirm(ctx, doubt+". "+question); {
	case errors.Is(err, ask.ErrUnanswered):
		return fmt.Errorf("%s\nadd --force to go ahead", doubt)
	case !yes:
		return errNotSent
	}
	return nil
}

func resend(ctx context.Context, s *call.Session, plan replay.Plan, arguments items.Items) (call.Outcome, error) {
	_, listing := mcp.ListField[plan.Method]
	params := arguments.Build(schema.Schema{})
	switch {
	case plan.Raw != nil:
		return s.Raw(ctx, *plan.Raw), nil
	case plan.Method == mcp.CallTool:
		return s.ToolWith(ctx, plan.Params, arguments)
	case plan.HasArguments():
		params = plan.Params.With("arguments", params)
	case listing && params == "{}":
		return s.List(ctx, plan.Method), nil
	}
	return s.Send(ctx, plan.Method, params), nil
}
