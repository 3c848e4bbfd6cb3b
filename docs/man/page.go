package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpdig/cli"
)

func pageName(command *cobra.Command) string {
	return strings.ReplaceAll(command.CommandPath(), " ", "-")
}

func page(command *cobra.Command, e edition) string {
	var r roff
	r.request("TH", strings.ToUpper(pageName(command)), "1", e.date, "mcpdig "+e.version, "mcpdig manual")
	r.WriteString(".nh\n.ad l\n") // a hyphenated flag could not be pasted
	r.section("NAME")
	r.line(escape(pageName(command) + " - " + command.Short))
	r.section("SYNOPSIS")
	r.line(synopsis(command))
	r.section("DESCRIPTION")
	r.prose(cmp.Or(command.Long, command.Short+"."))
	r.commands(command)
	if command.Example != "" {
		r.section("EXAMPLES")
		r.verbatim(command.Example)
	}
	r.options(command)
	if command.HasParent() {
		r.section("SEE ALSO")
		r.line(reference(command.Parent()))
	} else {
		r.definitions("EXIT STATUS", exitCodes)
		r.definitions("ENVIRONMENT", variables)
	}
	return r.String()
}

func synopsis(command *cobra.Command) string {
	operands := strings.TrimPrefix(command.UseLine(), command.CommandPath())
	if command.HasAvailableSubCommands() {
		operands = " COMMAND"
	}
	return bold(command.CommandPath()) + escape(operands)
}

func reference(command *cobra.Command) string { return bold(pageName(command)) + "(1)" }

func (r *roff) commands(command *cobra.Command) {
	if command.HasAvailableSubCommands() {
		r.section("COMMANDS")
	}
	for _, group := range append(slices.Clone(command.Groups()), new(cobra.Group)) {
		r.subsection(group.Title)
		for _, sub := range command.Commands() {
			if sub.GroupID == group.ID && sub.IsAvailableCommand() {
				r.term(reference(sub), sub.Short)
			}
		}
	}
}

func (r *roff) options(command *cobra.Command) {
	under := map[string][]*pflag.Flag{}
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden {
			under[cli.FlagHeading(flag)] = append(under[cli.FlagHeading(flag)], flag)
		}
	})
	if len(under) > 0 {
		r.section("OPTIONS")
	}
	for _, heading := range cli.FlagHeadings() {
		if len(under[heading]) > 0 {
			r.subsection(heading)
		}
		for _, flag := range under[heading] {
			r.option(flag)
		}
	}
}

func (r *roff) option(flag *pflag.Flag) {
	value, meaning := pflag.UnquoteUsage(flag)
	name := bold("--" + flag.Name)
	if flag.Shorthand != "" {
		name = bold("-"+flag.Shorthand) + ", " + name
	}
	if value != "" {
		name += " " + italic(value)
	}
	if preset := strings.Trim(flag.DefValue, "[]"); !slices.Contains([]string{"", "false", "0", "0s"}, preset) {
		meaning += " (default " + preset + ")"
	}
	r.term(name, meaning)
}

type definition struct{ term, meaning string }

func (r *roff) definitions(title string, list []definition) {
	r.section(title)
	for _, d := range list {
		r.term(bold(d.term), d.meaning)
	}
}

var exitCodes = []definition{
	{"0", "ok: a result that reports no failure"},
	{"1", "an --expect, a --get path, a test, a check or a diff did not hold"},
	{"2", "bad usage, config or input file; nothing was sent"},
	{"3", "tool_error: a result flagged isError"},
	{"4", "envelope_error: a result that is not flagged, whose payload is a failure"},
	{"5", "protocol_error: a JSON-RPC error, or JSON that is no valid reply"},
	{"6", "transport_error: no JSON-RPC reply, HTTP 401, 403 or 429, or a failed sign-in"},
	{"7", "input_required: the server waits for an answer that was not given"},
}

var variables = []definition{
	{"MCPDIG_HOME", "one folder for config, history, cache and credentials, in place of the platform's own"},
	{"BROWSER", "the program that is given a URL to open, as for a sign-in"},
	{"NO_COLOR", "turns colours off, unless it is empty"},
}
