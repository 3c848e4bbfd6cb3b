package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"mcpdig/internal/call"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/suggest"
	"mcpdig/internal/verdict"
)

func (a *app) toolsCommand(f flagSets) *cobra.Command {
	var query string
	command := &cobra.Command{
		Use:   "tools SERVER [TOOL]",
		Short: "List the tools, or show one with a call ready to paste",
		Example: `  mcpdig tools demo
  mcpdig tools demo --search 'domain read-only'
  mcpdig tools demo send_email
  mcpdig tools demo --get 'data.#.name'`,
		Args: operands,
		RunE: func(command *cobra.Command, args []string) error {
			if query != "" && len(args) > 1 {
				return errors.New("--search narrows the list, so it takes no TOOL")
			}
			return a.withSession(args[0], func(s session) error {
				listing := s.Tools(command.Context())
				switch {
				case listing.Verdict.Class != verdict.OK:
				case len(args) > 1:
					return a.reportTool(s.name, args[1], listing)
				case query != "":
					listing.Verdict.Data = searchTools(listing.Verdict.Data, query)
					listing.Verdict.Payload = string(listing.Verdict.Data)
				}
				return a.report(listing, func(v verdict.Verdict) { a.print.Tools(mcp.Decode[mcp.Tool](v.Data)) })
			})
		},
	}
	command.Flags().StringVarP(&query, "search", "s", "", "list only the tools with all these `WORDS` in their name, description or mark")
	return with(command, f.verdict, f.server)
}

func searchTools(tools rawjson.Value, query string) rawjson.Value {
	all := tools.Elements()
	var found []rawjson.Value
	for _, i := range mcp.Search(mcp.Decode[mcp.Tool](tools), query) {
		found = append(found, all[i])
	}
	return rawjson.Array(found...)
}

// reportTool narrows a listing to one tool.
func (a *app) reportTool(server, name string, listing call.Outcome) error {
	tools := mcp.Decode[mcp.Tool](listing.Verdict.Data)
	i, err := findTool(tools, name, a.commandLine("tools", server))
	if err != nil {
		for _, warning := range listing.Verdict.Warnings {
			a.print.Warn(warning.Message)
		}
		return err
	}
	listing.Verdict.Data = listing.Verdict.Data.Elements()[i]
	return a.report(listing, func(verdict.Verdict) { a.print.Tool(server, tools[i]) })
}

// findTool returns an index. lister is the command that would show the names.
func findTool(tools []mcp.Tool, name, lister string) (int, error) {
	names := make([]string, len(tools))
	for i, tool := range tools {
		if names[i] = tool.Name; tool.Name == name {
			return i, nil
		}
	}
	hint := "`" + lister + "` lists them"
	if near := suggest.Near(name, names); near != "" {
		hint = fmt.Sprintf("did you mean %q?", near)
	}
	return 0, fmt.Errorf("the server lists no tool named %q\n%s", name, hint)
}
