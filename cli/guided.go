package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"mcpdig/internal/items"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
)

// menuSize is how many tools are offered at once.
const menuSize = 30

var errNotSent = errors.New("nothing was sent")

// guide has the person choose the tool, if name is empty, and fill in what given leaves open.
func (a *app) guide(ctx context.Context, s session, name string, given items.Items) (string, items.Items, error) {
	tools, failed := s.Offered(ctx)
	if failed != nil {
		return "", given, a.halt(*failed)
	}
	var added []string
	if name == "" {
		picked, err := a.pickTool(ctx, tools)
		if err != nil {
			return "", given, err
		}
		name, added = picked.Name, []string{picked.Name}
	}
	i, err := findTool(tools, name, a.commandLine("tools", s.name))
	if err != nil {
		return "", given, err
	}
	tool := tools[i]
	a.print.ToolIntro(a.console(), tool)
	arguments, words, err := a.fillArguments(ctx, s, schema.New(tool.InputSchema), given)
	if err != nil {
		return "", given, errNotSent
	}
	a.print.NextTime(a.console(), a.commandLine(unguided(a.args, append(added, words...))...))
	if tool.Annotations.Mark() != mcp.ReadOnly && !s.config.DryRun {
		if yes, _ := a.prompter(s.name).Confirm(ctx, "Send it?"); !yes {
			return "", given, errNotSent
		}
	}
	return tool.Name, items.Object(arguments), nil
}

// pickTool takes only a number or a whole name: anything else searches, and is never completed.
func (a *app) pickTool(ctx context.Context, tools []mcp.Tool) (mcp.Tool, error) {
	if len(tools) == 0 {
		return mcp.Tool{}, errors.New("the server lists no tools")
	}
	var menu []mcp.Tool
	for typed := ""; ; {
		if matches := mcp.Search(tools, typed); len(matches) == 0 {
			a.console().Complain("no tool matches that")
		} else {
			menu = nil
			for _, i := range matches[:min(len(matches), menuSize)] {
				menu = append(menu, tools[i])
			}
			a.print.ToolMenu(a.console(), menu, len(matches))
		}
		line, err := a.console().ReadLine(ctx, "Tool (a number, a name, or words to search for): ")
		if errors.Is(err, io.EOF) || ctx.Err() != nil {
			return mcp.Tool{}, errNotSent
		} else if err != nil {
			return mcp.Tool{}, fmt.Errorf("the terminal cannot be read: %w", err)
		}
		typed = strings.TrimSpace(line)
		if n, err := strconv.Atoi(typed); err == nil && n >= 1 && n <= len(menu) {
			return menu[n-1], nil
		}
		if i := slices.IndexFunc(tools, func(t mcp.Tool) bool { return t.Name == typed }); i >= 0 && typed != "" {
			return tools[i], nil
		}
	}
}

// fillArguments returns all the arguments, and as request items those that were asked for.
func (a *app) fillArguments(ctx context.Context, s session, input schema.Schema, given items.Items) (rawjson.Value, []string, error) {
	arguments := given.Build(input)
	fields := slices.DeleteFunc(input.Fields(), func(f schema.Field) bool { return arguments.Member(f.Name) != "" })
	answers, err := a.prompter(s.name).Fill(ctx, fields)
	var words []string
	for _, f := range fields {
		// An optional argument's default is the server's to apply.
		if value := answers.Member(f.Name); value != "" && (f.Required || !rawjson.Equal(value, f.Default)) {
			arguments, words = arguments.With(f.Name, value), append(words, f.Item(value))
		}
	}
	return arguments, words, err
}

// unguided returns the command line that needs no guide.
func unguided(args, added []string) []string {
	args = slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "-i" || arg == "--interactive" })
	if !slices.Contains(args, "--") && slices.ContainsFunc(added, func(word string) bool { return strings.HasPrefix(word, "-") }) {
		args = append(args, "--") // a name that the server chose must not be read as a flag
	}
	return append(args, added...)
}
