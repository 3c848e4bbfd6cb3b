package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"mcpdig/completions"
	"mcpdig/internal/complete"
)

const (
	completeLine = "__completeLine"
	// lineVariable holds the line up to the cursor. No shell alters a variable on its way, as some do an argument.
	lineVariable = "MCPDIG_LINE"
)

func scripts() map[string]string {
	return map[string]string{"bash": completions.Bash, "zsh": completions.Zsh, "fish": completions.Fish, "powershell": completions.PowerShell}
}

func shells() []string { return slices.Sorted(maps.Keys(scripts())) }

func (a *app) completionCommand(flagSets) *cobra.Command {
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print the Tab completion script for a shell",
		Long: `Print the Tab completion script for bash, zsh, fish or powershell.

Tab completes servers, tools, arguments and their values, prompts, resources,
request ids and codes. It answers from the cache or within a second, and never
prompts, signs in or starts a program that you have not allowed.

To have it in every new shell, add one line to the shell's start-up file:
  ~/.bashrc                   eval "$(mcpdig completion bash)"
  ~/.zshrc, after compinit    source <(mcpdig completion zsh)
  ~/.config/fish/config.fish  mcpdig completion fish | source
  $PROFILE                    mcpdig completion powershell | Out-String | Invoke-Expression`,
		Example: `  mcpdig completion bash
  mcpdig completion zsh > _mcpdig`,
		Args: operands,
		RunE: func(_ *cobra.Command, args []string) error {
			script, ok := scripts()[args[0]]
			if !ok {
				return fmt.Errorf("there is no script for %q\nSHELL is one of %s", args[0], strings.Join(shells(), ", "))
			}
			_, err := io.WriteString(a.stdout, script)
			return err
		},
	}
}

// completeLineCommand is what the scripts run. It prints the kind of answer
// (whole, partial, files or folders) and then a candidate a line. Given bash's
// own word, COMP_TYPE and COLUMNS, it prints them ready for COMPREPLY.
func (a *app) completeLineCommand() *cobra.Command {
	return &cobra.Command{
		Use: completeLine, Hidden: true, DisableFlagParsing: true,
		RunE: func(command *cobra.Command, bash []string) error {
			text := os.Getenv(lineVariable)
			_ = os.Unsetenv(lineVariable) // a stdio server has no business with it
			kind, lines := a.completeWords(command.Context(), complete.ReadLine(text).Arguments())
			if len(bash) == 3 {
				columns, _ := strconv.Atoi(bash[2])
				lines = complete.ForBash(candidatesOf(lines), strings.TrimSuffix(text, bash[0]), bash[1], columns)
			}
			_, err := io.WriteString(a.stdout, strings.Join(append([]string{kind}, lines...), "\n")+"\n")
			return err
		},
	}
}

// completeWords puts words to __complete, and returns candidates for the whole of the last.
func (a *app) completeWords(ctx context.Context, words []string) (kind string, lines []string) {
	var out strings.Builder
	child := &app{environment: a.environment, args: append([]string{cobra.ShellCompRequestCmd}, words...)}
	child.stdout = &out
	child.run(ctx)
	lines = strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
	number, _ := strconv.Atoi(strings.TrimPrefix(lines[len(lines)-1], ":"))
	lines = lines[:len(lines)-1]
	if name, _, joined := cutFlag(words[len(words)-1]); joined {
		for i := range lines {
			lines[i] = "--" + name + "=" + lines[i]
		}
	}
	switch directive := cobra.ShellCompDirective(number); {
	case directive == cobra.ShellCompDirectiveDefault:
		return "files", nil
	case directive == cobra.ShellCompDirectiveFilterDirs:
		return "folders", nil
	case directive&cobra.ShellCompDirectiveNoSpace != 0:
		return "partial", lines
	}
	return "whole", lines
}
