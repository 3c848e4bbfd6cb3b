package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpdig/internal/suggest"
)

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "mcpdig",
		Short: "Call MCP servers, and get a verdict on every reply",
		Long: `mcpdig calls MCP servers and gives every reply a verdict: which layer spoke,
what it said, whether anything ran, and what to do next.

SERVER is a URL, "stdio:COMMAND LINE", a name that "mcpdig servers" lists, or
"demo", the built-in server.`,
		Example: `  mcpdig demo
  mcpdig tools https://mcp.example.com/mcp
  mcpdig call demo get_domain domain=example.org
  mcpdig tools 'stdio:npx -y @modelcontextprotocol/server-memory'`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.stdout)
	root.SetUsageFunc(usage)
	root.SetFlagErrorFunc(flagError)
	cobra.EnableCommandSorting = false

	a.shared = a.flagSets()
	for _, e := range a.neededCommands() {
		if !root.ContainsGroup(e.group) {
			root.AddGroup(&cobra.Group{ID: e.group, Title: e.group})
		}
		command := e.build(a, a.shared)
		command.GroupID = e.group
		root.AddCommand(command)
	}
	root.CompletionOptions.DisableDefaultCmd = true
	a.addCompletion(root)
	return root
}

// with gives a command the flags of each set.
func with(command *cobra.Command, sets ...*pflag.FlagSet) *cobra.Command {
	command.Flags().SortFlags = false
	for _, set := range sets {
		command.Flags().AddFlagSet(set)
	}
	return command
}

// parent makes command a name for others. Alone it shows its help; with an
// unknown name after it, it fails, which cobra's own would not.
func parent(command *cobra.Command, children ...*cobra.Command) *cobra.Command {
	command.Args = cobra.NoArgs
	if command.RunE == nil {
		command.RunE = func(command *cobra.Command, _ []string) error { return command.Help() }
	}
	command.AddCommand(children...)
	return command
}

// operands checks the arguments against those that the command's Use line names.
func operands(command *cobra.Command, args []string) error {
	names := strings.Fields(command.Use)[1:]
	usage := "\nusage: " + command.Parent().CommandPath() + " " + command.Use
	if len(args) < len(names) && !strings.HasPrefix(names[len(args)], "[") {
		return fmt.Errorf("%s is missing%s", strings.TrimSuffix(names[len(args)], "..."), usage)
	}
	if len(args) > len(names) && !strings.Contains(command.Use, "...") {
		return fmt.Errorf("%d arguments are too many%s", len(args), usage)
	}
	return nil
}

func flagError(command *cobra.Command, err error) error {
	if unknown, ok := err.(*pflag.NotExistError); ok { //nolint:errorlint // pflag wraps nothing
		var names []string
		command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		if near := suggest.Near(unknown.GetSpecifiedName(), names); near != "" {
			return fmt.Errorf("%w\ndid you mean --%s?", err, near)
		}
	}
	return fmt.Errorf("%w\nsee `%s --help`", err, command.CommandPath())
}

// usage is cobra's, with the flags under the headings of their sets.
func usage(command *cobra.Command) error {
	var text strings.Builder
	section := func(title, body string) {
		if body != "" {
			fmt.Fprintf(&text, "%s:\n%s\n\n", title, strings.TrimRight(body, "\n"))
		}
	}
	if command.HasAvailableSubCommands() {
		section("Usage", "  "+command.CommandPath()+" COMMAND")
	} else {
		section("Usage", "  "+command.UseLine())
	}
	section("Examples", command.Example)
	for _, group := range append(slices.Clone(command.Groups()), &cobra.Group{Title: "Commands"}) {
		var lines strings.Builder
		for _, sub := range command.Commands() {
			if sub.GroupID == group.ID && sub.IsAvailableCommand() {
				fmt.Fprintf(&lines, "  %-12s%s\n", sub.Name(), sub.Short)
			}
		}
		section(group.Title, lines.String())
	}
	for _, heading := range flagHeadings {
		set := pflag.NewFlagSet(heading, pflag.ContinueOnError)
		set.SortFlags = false
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if headingOf(flag) == heading && flag.Name != "help" {
				set.AddFlag(flag)
			}
		})
		section(heading, set.FlagUsagesWrapped(100))
	}
	_, err := fmt.Fprint(command.OutOrStdout(), strings.TrimSuffix(text.String(), "\n"))
	return err
}
