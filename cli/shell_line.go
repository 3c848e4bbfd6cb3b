package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"mcpdig/internal/ask"
	"mcpdig/internal/shell"
	"mcpdig/render"
)

// A lineEnd is what came of a line.
type lineEnd struct {
	code exit
	// leave asks for the shell to end, and unkept for the line to be in no history.
	leave, unkept bool
}

// runLine runs a line as a command of its own, under ctx. What it leaves running has lasting.
func (s *shellRun) runLine(lasting, ctx context.Context, line string) lineEnd {
	words, err := shell.Words(line)
	switch {
	case err != nil:
		return lineEnd{code: exit(s.exitCode(err))}
	case len(words) == 0:
		return lineEnd{}
	case len(words) == 1 && (words[0] == "exit" || words[0] == "quit"):
		return lineEnd{leave: true}
	case len(words) == 1 && (words[0] == "help" || words[0] == "?"):
		s.print.ShellHelp(s.commands())
		return lineEnd{}
	}
	command, args := s.withServer(words)
	if unfit(command) {
		return lineEnd{code: exit(s.exitCode(fmt.Errorf("%s does not run in the shell\nleave it with exit, or use another terminal", topName(command))))}
	}
	child := s.child(command, args)
	child.console = s.lineConsole(s.console)
	switch topName(command) {
	case "listen":
		s.watch.pause() // or each event would be shown twice
	case "servers":
		defer s.configs.Clear()
	}
	s.watch.tellIfEnded()
	code := s.runChild(ctx, child)
	s.watch.resume(lasting)
	return lineEnd{code: code, unkept: child.noHistory}
}

// child returns the app for one command, which has the held connection unless it is for another.
func (s *shellRun) child(command *cobra.Command, args []string) *app {
	child := &app{environment: s.environment, args: args, held: s.held, holder: s.holder}
	child.stdin = noStdin{}
	// A suite has its own settings, and so its own connection.
	if topName(command) == "test" || takesServer(command) && !slices.Contains(args, s.held.name) {
		child.held = nil
	}
	return child
}

type noStdin struct{}

func (noStdin) Read([]byte) (int, error) {
	return 0, errors.New("stdin is where the shell gets its commands\nname a file in place of -")
}

func (s *shellRun) runChild(ctx context.Context, child *app) exit {
	defer s.holder.relay.point(s.watch.config.Client)
	root := child.rootCommand()
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error { return s.applyDefaults(command) }
	return exit(child.execute(ctx, root))
}

// rivals are flags of which a line's own replaces all of the shell's.
func rivals(name string) []string {
	for _, group := range [][]string{{"yes", "decline", "answer"}, {"dry-run", "curl"}} {
		if slices.Contains(group, name) {
			return group
		}
	}
	return []string{name}
}

// applyDefaults sets the values and not the flags, so that Changed still tells what the line gave.
func (s *shellRun) applyDefaults(command *cobra.Command) error {
	flags := command.Flags()
	for _, given := range s.defaults {
		if flag := flags.Lookup(given.Name); flag != nil && headingOf(flag) != ownFlags && !slices.ContainsFunc(rivals(given.Name), flags.Changed) {
			if err := flag.Value.Set(given.text); err != nil {
				return err
			}
		}
	}
	return nil
}

// lineConsole keeps what was typed before a line's first question from answering it.
func (s *shellRun) lineConsole(console func() ask.Console) func() ask.Console {
	return sync.OnceValue(func() ask.Console {
		s.setAside()
		return console()
	})
}

// withServer returns the command that words name, and its arguments with SERVER
// put in. A line that starts with mcpdig, as a hint does, is complete as it is.
func (s *shellRun) withServer(words []string) (*cobra.Command, []string) {
	whole := len(words) > 0 && words[0] == s.menu.Name()
	if whole {
		words = words[1:]
	}
	command, rest, _ := s.menu.Find(words) // running it reports an unknown one
	if whole || !takesServer(command) {
		return command, words
	}
	return command, slices.Concat(strings.Fields(command.CommandPath())[1:], []string{s.held.name}, rest)
}

func takesServer(command *cobra.Command) bool {
	return strings.HasPrefix(command.Use, command.Name()+" SERVER")
}

func topName(command *cobra.Command) string {
	for command.HasParent() && command.Parent().HasParent() {
		command = command.Parent()
	}
	return command.Name()
}

// unfit reports whether a command wants the standard streams for itself, or is about another shell.
func unfit(command *cobra.Command) bool {
	return slices.Contains([]string{"shell", "proxy", "serve", "demo", "completion"}, topName(command))
}

// commands lists what can be typed.
func (s *shellRun) commands() (list []render.Choice) {
	for _, command := range s.menu.Commands() {
		if command.IsAvailableCommand() && !unfit(command) {
			list = append(list, render.Choice{Word: strings.Replace(command.Use, " SERVER", "", 1), Meaning: command.Short})
		}
	}
	return append(list, render.Choice{Word: "help [COMMAND]", Meaning: "Show this list, or one command's flags"},
		render.Choice{Word: "exit", Meaning: "Leave the shell; so do quit and Ctrl-D"})
}
