package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/tidwall/gjson"

	"mcpdig/internal/call"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/suggest"
	"mcpdig/internal/verdict"
)

func (a *app) toolsCommand(f flagSets) *cobra.Command {
	return with(&cobra.Command{
		Use:   "tools SERVER [TOOL]",
		Short: "List the tools, or show one with a call ready to paste",
		Example: `  mcpdig tools demo
  mcpdig tools demo send_email
  mcpdig tools demo --get 'data.#.name'`,
		Args: operands,
		RunE: func(command *cobra.Command, args []string) error {
			return a.withSession(args[0], func(s session) error {
				outcome := s.Tools(command.Context())
				if len(args) > 1 && outcome.Verdict.Class == verdict.OK {
					return a.reportTool(s.name, args[1], outcome)
				}
				return a.report(outcome, func(v verdict.Verdict) { a.print.Tools(mcp.Decode[mcp.Tool](v.Data)) })
			})
		},
	}, f.verdict, f.server)
}

// reportTool narrows a listing to one tool.
func (a *app) reportTool(server, name string, listing call.Outcome) error {
	var names []string
	for tool := range gjson.Parse(string(listing.Verdict.Data)).Values() {
		if names = append(names, tool.Get("name").Str); tool.Get("name").Str != name {
			continue
		}
		listing.Verdict.Data = rawjson.Value(tool.Raw)
		return a.report(listing, func(v verdict.Verdict) { a.print.Tool(server, mcp.Decode[mcp.Tool](rawjson.Array(v.Data))[0]) })
	}
	for _, warning := range listing.Verdict.Warnings {
		a.print.Warn(warning.Message)
	}
	hint := "`" + a.commandLine("tools", server) + "` lists them"
	if near := suggest.Near(name, names); near != "" {
		hint = fmt.Sprintf("did you mean %q?", near)
	}
	return fmt.Errorf("the server lists no tool named %q\n%s", name, hint)
}
