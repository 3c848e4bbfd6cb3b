package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpdig/internal/call"
	"mcpdig/internal/client"
	"mcpdig/internal/mcp"
	"mcpdig/internal/record"
	"mcpdig/internal/verdict"
)

func (a *app) taskCommand(f flagSets) *cobra.Command {
	get := a.taskVerb((*call.Session).Task, &cobra.Command{
		Use:   "get SERVER ID",
		Short: "Show where a task stands, or its outcome",
		Example: `  mcpdig task get https://mcp.example.com/mcp task_1f2e
  mcpdig task get https://mcp.example.com/mcp task_1f2e --get task.status`,
	})
	wait := a.taskVerb((*call.Session).Wait, &cobra.Command{
		Use:   "wait SERVER ID",
		Short: "Follow a task to its end, and answer its questions",
		Long: `Follow a task to its end, and give the verdict that its call would have had.
--max-time bounds the whole wait, and --timeout an outage of the server.
Ctrl-C ends the wait, not the task.`,
		Example: `  mcpdig task wait https://mcp.example.com/mcp task_1f2e --max-time 10m
  mcpdig task wait https://mcp.example.com/mcp task_1f2e --yes`,
	})
	cancel := a.taskVerb((*call.Session).Cancel, &cobra.Command{
		Use:     "cancel SERVER ID",
		Short:   "Ask the server to stop a task",
		Example: `  mcpdig task cancel https://mcp.example.com/mcp task_1f2e`,
	})
	return parent(&cobra.Command{
		Use:   "task",
		Short: "Get, wait for or cancel a task",
		Long: `A call that becomes a task is followed to its end. These commands come back to
one that was left: with --detach, by Ctrl-C, or with a question unanswered.`,
		Example: `  mcpdig call demo audit_mailbox
  mcpdig call https://mcp.example.com/mcp audit_mailbox --detach
  mcpdig task wait https://mcp.example.com/mcp task_1f2e`,
	}, with(get, f.verdict, f.server), with(wait, f.verdict, without(f.work, "detach"), f.server), with(cancel, f.verdict, f.server))
}

func without(set *pflag.FlagSet, name string) *pflag.FlagSet {
	rest := newFlagSet()
	set.VisitAll(func(flag *pflag.Flag) {
		if flag.Name != name {
			rest.AddFlag(flag)
		}
	})
	return rest
}

func (a *app) taskVerb(do func(*call.Session, context.Context, call.Handle) call.Outcome, command *cobra.Command) *cobra.Command {
	command.Args = operands
	command.RunE = func(command *cobra.Command, args []string) error {
		id := strings.TrimSpace(args[1])
		switch {
		case id == "":
			return errors.New("the task's ID is empty\n`mcpdig call SERVER TOOL --detach` prints one")
		case a.agent:
			return errors.New("--agent does not apply here: an agent follows no task")
		}
		c, err := a.connect(args[0])
		if err != nil {
			return err
		}
		handle := a.recallTask(&c, id)
		return a.use(c, func(s session) error {
			return a.report(do(s.Session, command.Context(), handle), func(v verdict.Verdict) {
				switch {
				case v.Pending():
					a.print.Task(*v.Task)
				case command.Name() != "cancel":
					a.print.Payload(v)
				}
			})
		})
	}
	return command
}

// recallTask looks in the history for the tool, the revision and the session of
// a task. Only a call that was made from here, to the same address, counts.
func (a *app) recallTask(c *connection, id string) call.Handle {
	handle := call.Handle{ID: id}
	r := a.taskRecord(id)
	if r.Origin != record.Called || r.Settings.Address != a.address(c.target) || r.Verdict.IDs[verdict.TaskID] != id || r.Verdict.Task == nil {
		return handle
	}
	handle.Tool = r.Verdict.Task.Tool
	for _, ex := range slices.Backward(r.Exchanges) {
		if ex.Sent && !ex.Setup && !c.fleeting() && cmp.Or(c.settings.Protocol, ex.Protocol) == ex.Protocol {
			handle.Revision, handle.Session = ex.Protocol, ex.Request.Header.Get(mcp.HeaderSession)
			c.config.Client.Prefer = ex.Protocol
			break
		}
	}
	return handle
}

// taskRecord returns the zero Record if there is none: the server may know the task all the same.
func (a *app) taskRecord(id string) (r record.Record) {
	path, _ := historyPath()
	if _, err := os.Stat(path); err != nil {
		return r
	}
	if store, err := a.openHistory(); err == nil {
		defer store.Close()
		r, _, _ = store.Find(id)
	}
	return r
}

// fleeting reports whether the server is one that mcpdig starts, and ends.
func (t target) fleeting() bool { return t.demo || t.url == "" }

func (a *app) checkDetach(t target) error {
	switch {
	case !a.detach:
	case a.agent:
		return errors.New("--agent and --detach contradict each other: an agent follows no task")
	case !slices.Contains(a.capabilities, client.Tasks):
		return errors.New("--detach needs tasks among the --capabilities")
	case t.fleeting() && a.held == nil:
		return fmt.Errorf("--detach would lose the task: this server ends with the command\nleave it out, or detach within `%s`", a.commandLine("shell", t.name))
	}
	return nil
}

// followTasks says what becomes of a task on t.
func (a *app) followTasks(config *call.Config, t target) {
	config.Tasks = call.Tasks{Detach: a.detach, Watch: a.print.Waiting}
	config.Verdict.Tasks = verdict.TaskOptions{
		Fleeting: t.fleeting() && a.held == nil,
		Command:  func(verb, id string) string { return a.taskLine(verb, t.name, id) },
	}
}

// taskLine spells a task command with the flags that it takes to reach the server.
func (a *app) taskLine(verb, server, id string) string {
	if strings.HasPrefix(id, "-") {
		id = " " + id // no flag now, and unlike after "--", flags can still follow
	}
	if a.held != nil {
		return strings.TrimPrefix(a.commandLine("task", verb, id), "mcpdig ")
	}
	words := []string{"task", verb, server, id}
	a.shared.server.VisitAll(func(flag *pflag.Flag) {
		if heading := headingOf(flag); flag.Changed && (heading == requestFlags || heading == signInFlags || flag.Name == "config") {
			words = append(words, flagWords(flag)...)
		}
	})
	return a.commandLine(words...)
}

func flagWords(flag *pflag.Flag) (words []string) {
	values := []string{flag.Value.String()}
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		values = list.GetSlice()
	}
	for _, value := range values {
		switch flag.NoOptDefVal {
		case "":
			words = append(words, "--"+flag.Name, value)
		case value:
			words = append(words, "--"+flag.Name)
		}
	}
	return words
}
