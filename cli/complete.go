package cli

import (
	"bufio"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpdig/internal/complete"
	"mcpdig/internal/history"
	"mcpdig/internal/verdict"
	"mcpdig/render"
)

// addCompletion teaches the commands under root what their operands and flags
// can be. Only a Tab pays for that.
func (a *app) addCompletion(root *cobra.Command) {
	if len(a.args) == 0 {
		return
	}
	switch a.args[0] {
	case cobra.ShellCompRequestCmd, cobra.ShellCompNoDescRequestCmd:
		nowhere := render.Stream{Writer: io.Discard}
		a.print = render.New(nowhere, nowhere, false, a.secrets)
		out := bufio.NewWriterSize(a.stdout, 64<<10) // cobra writes each line by itself
		root.SetOut(out)
		root.SetErr(io.Discard)
		root.PersistentPostRunE = func(*cobra.Command, []string) error { return out.Flush() }
		a.teach(root)
	case completeLine:
		root.AddCommand(a.completeLineCommand())
	}
}

// teach takes the parsing from cobra, which for a Tab parses twice, doubling
// each -H, and reports a bad flag on the process's own stderr.
func (a *app) teach(command *cobra.Command) {
	command.InitDefaultHelpFlag()
	command.DisableFlagParsing, command.Args, command.ValidArgsFunction = true, cobra.ArbitraryArgs, a.completeWord
	for _, sub := range command.Commands() {
		a.teach(sub)
	}
}

// A tab is one press of that key.
type tab struct {
	*app
	command *cobra.Command
	// given are the operands before the cursor, and typed is the word or the flag's value under it.
	given []string
	typed string
}

// An offer holds candidates, or leaves it to the shell to find paths.
type offer struct {
	candidates     []complete.Candidate
	files, folders bool
}

func offering(candidates ...[]complete.Candidate) offer {
	return offer{candidates: slices.Concat(candidates...)}
}

func (a *app) completeWord(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	flags := command.Flags()
	err := flags.Parse(args)
	t := tab{app: a, command: command, given: flags.Args(), typed: typed}
	var o offer
	if open, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		o = t.flagValue(open.GetFlag())
	} else if name, value, joined := cutFlag(typed); joined {
		t.typed = value
		o = t.flagValue(flags.Lookup(name))
	} else if err == nil && !strings.HasPrefix(typed, "--") {
		o = t.operand()
	}
	lines, partial := complete.Lines(o.candidates, t.typed)
	switch directive := cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder; {
	case o.files:
		return nil, cobra.ShellCompDirectiveDefault
	case o.folders:
		return nil, cobra.ShellCompDirectiveFilterDirs
	case partial:
		return lines, directive | cobra.ShellCompDirectiveNoSpace
	default:
		return lines, directive
	}
}

// cutFlag splits --name=value.
func cutFlag(word string) (name, value string, ok bool) {
	word, isFlag := strings.CutPrefix(word, "--")
	name, value, joined := strings.Cut(word, "=")
	return name, value, isFlag && joined
}

// operand goes by the name that the command's Use line gives the word under the cursor.
func (t tab) operand() offer {
	names := strings.Fields(strings.NewReplacer("[", "", "]", "").Replace(t.command.Use))[1:]
	at := len(t.given)
	if at >= len(names) && strings.HasSuffix(strings.Join(names, ""), "...") {
		at = len(names) - 1
	}
	if at >= len(names) {
		return offer{}
	}
	ofServer := at > 0 && names[0] == "SERVER"
	switch name := strings.TrimSuffix(names[at], "..."); {
	case name == "SERVER":
		return offering(t.servers())
	case name == "ITEM":
		return offering(t.items(names[at-1], complete.Items{Given: t.given[at:], Typed: t.typed}))
	case name == "METHOD":
		return offering(complete.Methods())
	case name == "BODY|@FILE|@-":
		return offering(complete.AtFiles(t.typed))
	case ofServer:
		return offering(t.listed(name))
	case name == "ID":
		return offering(t.fromHistory(func(store *history.Store) []complete.Candidate { return complete.IDs(store, t.typed) }))
	case name == "NAME" && t.command.Name() == "remove":
		return offering(t.removableServers())
	case name == "FILE|-|CODE":
		return offering(complete.Files(t.typed), complete.Meanings(append(verdict.RPCNumbers(), verdict.Codes(t.dialects())...)))
	case name == "OLD" || name == "NEW":
		return offering(complete.Files(t.typed), t.servers())
	case name == "SHELL":
		return offering(complete.Words(shells()...))
	default:
		return offer{files: name == "FILE" || name == "RECORDING"}
	}
}

func (t tab) servers() []complete.Candidate {
	return append(complete.Servers(t.namedServers()), complete.Candidate{Value: demoServer, Description: "built in"})
}

func (t tab) removableServers() []complete.Candidate {
	c, err := t.loadConfig()
	if err != nil {
		return nil
	}
	path, _ := t.editedFile()
	edited, _ := os.Stat(path)
	var names []complete.Candidate
	list, _ := c.List()
	for _, s := range list {
		if file, _ := os.Stat(s.File); os.SameFile(file, edited) {
			names = append(names, complete.Candidate{Value: s.Name, Description: s.Source})
		}
	}
	return names
}

// fromHistory makes no history where there is none.
func (t tab) fromHistory(find func(*history.Store) []complete.Candidate) []complete.Candidate {
	path, _ := historyPath()
	if _, err := os.Stat(path); err != nil {
		return nil
	}
	store, err := t.openHistory()
	if err != nil {
		return nil
	}
	defer store.Close()
	return find(store)
}
