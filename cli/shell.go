package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpdig/internal/call"
	"mcpdig/internal/shell"
	"mcpdig/internal/tty"
	"mcpdig/internal/verdict"
)

func (a *app) shellCommand(f flagSets) *cobra.Command {
	var keepGoing bool
	command := &cobra.Command{
		Use:   "shell SERVER",
		Short: "Keep one connection open, and type commands without SERVER",
		Long: `Keep one connection open, and type the usual commands without SERVER. A stdio
server keeps its state between them, and notifications are shown as they come.
Tab completes, Ctrl-C cancels a call, and Ctrl-D leaves. The flags given here
are the defaults of each line.

Piped input runs as a script, which stops at the first line that fails.`,
		Example: `  mcpdig shell demo
  mcpdig shell 'stdio:npx -y @modelcontextprotocol/server-memory'
  printf 'call delete_email id=em_1\ncall get_email id=em_1 --expect "class != ok"\n' | mcpdig shell demo --yes`,
		Args: operands,
		RunE: func(command *cobra.Command, args []string) error {
			s := &shellRun{app: a, defaults: lineDefaults(command.Flags(), a.args), keepGoing: keepGoing}
			return s.start(command.Context(), args[0])
		},
	}
	command.Flags().BoolVar(&keepGoing, "keep-going", false, "go on after a script's line fails, and exit as the first that did")
	command.Flags().AddFlag(f.data.Lookup("json"))
	command.Flags().AddFlag(f.verdict.Lookup("envelope"))
	return with(command, f.work, f.server)
}

// A shellRun is one run of the shell. Its app has the shell's own flags.
type shellRun struct {
	*app
	defaults  []givenFlag
	keepGoing bool

	// menu is the tree of commands, to look at and never to run.
	menu  *cobra.Command
	watch *watcher
	// setAside takes what was typed ahead out of the way of a question.
	setAside func()
}

func (s *shellRun) start(ctx context.Context, server string) error {
	c, err := s.connect(server)
	if err != nil {
		return err
	}
	s.menu = (&app{environment: s.environment}).rootCommand()
	s.holder = &holder{opened: s.options}
	work := s.runScript
	s.setAside = func() {}
	if keyboard, err := tty.OpenKeyboard(); err == nil {
		s.setAside = func() { keyboard.TypedAhead() }
		if tty.Is(s.stdin) {
			work = s.newDesk(keyboard, c.name).converse
		}
	}
	return s.hold(ctx, c, work)
}

// hold keeps c open for the length of work.
func (s *shellRun) hold(ctx context.Context, c connection, work func(context.Context) error) error {
	s.console = s.lineConsole(s.console)
	c.config.DryRun, c.config.Prompter = false, s.prompter(c.name)
	own := c.config
	s.holder.relay.through(&c.config.Client)
	s.held = &session{call.Open(c.config), c}
	defer s.held.Close()

	// After a refusal the shell is still of use: a line may sign in, or bring a token.
	_, outcome := s.held.Info(ctx)
	if v := outcome.Verdict; v.Class == verdict.TransportError {
		if v.HTTPStatus != http.StatusUnauthorized && v.HTTPStatus != http.StatusForbidden {
			return s.report(outcome, nil)
		}
		s.print.Verdict(v)
	}
	s.watch = &watcher{held: s.held, config: own, print: s.print}
	defer s.watch.stop()
	s.watch.resume(ctx)
	return work(ctx)
}

// runScript lets Ctrl-C end the whole, as the lines after an interrupted one may depend on it.
func (s *shellRun) runScript(ctx context.Context) (failed error) {
	for script := shell.NewScript(s.input(ctx)); ; {
		line, number, err := script.Next()
		switch {
		case ctx.Err() != nil:
			s.print.Error(fmt.Errorf("the script was interrupted before line %d", number))
			return cmp.Or(failed, error(exitTransportError))
		case errors.Is(err, io.EOF):
			return failed
		case err != nil:
			return fmt.Errorf("line %d: %w", number, err)
		}
		switch end := s.runLine(ctx, ctx, line); {
		case end.leave:
			return failed
		case end.code != exitOK && (!s.keepGoing || ctx.Err() != nil):
			s.print.Error(fmt.Errorf("line %d failed with %w, so the script stops", number, end.code))
			return cmp.Or(failed, error(end.code))
		case end.code != exitOK:
			s.print.Error(fmt.Errorf("line %d failed with %w", number, end.code))
			failed = cmp.Or(failed, error(end.code))
		}
		if s.print.Err() != nil {
			s.print.Error(fmt.Errorf("nobody reads the output, so the script stops after line %d", number))
			return cmp.Or(failed, error(exitUnmet))
		}
	}
}

// A givenFlag is a flag as it was typed.
type givenFlag struct {
	*pflag.Flag
	text string
}

// lineDefaults returns those of the shell's flags that any line takes over. The
// rest belong to its server, and must not follow a line to another.
func lineDefaults(flags *pflag.FlagSet, args []string) (defaults []givenFlag) {
	_ = flags.ParseAll(args, func(flag *pflag.Flag, text string) error { // they have been parsed before
		if heading := headingOf(flag); flag.Name == "login" || heading != ownFlags && heading != requestFlags && heading != signInFlags {
			defaults = append(defaults, givenFlag{flag, text})
		}
		return nil
	})
	return defaults
}
