package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"mcpdig/internal/importer"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/textfile"
)

func (a *app) importCommand(f flagSets) *cobra.Command {
	return with(&cobra.Command{
		Use:   "import FILE...",
		Short: "Add the calls in a bundle, a HAR file or a log to the history",
		Long: `Add the calls in a file to the history, where show and replay find them.
Nothing is sent, credentials are hidden, and importing twice adds nothing.

FILE is a bundle, a HAR file, JSON-RPC lines, the output of curl -v, or an MCP
log of Claude Desktop. "-" is stdin.`,
		Example: `  mcpdig import ticket.har
  mcpdig import ~/Library/Logs/Claude/mcp-server-mail.log
  mcpdig import bundle.json --get calls.0.id`,
		Args: operands,
		RunE: func(command *cobra.Command, args []string) error { return a.importFiles(command.Context(), args) },
	}, f.data, f.files)
}

func (a *app) importFiles(ctx context.Context, names []string) error {
	if a.noHistory {
		return errors.New("import writes to the history, which --no-history forbids\n`mcpdig explain FILE` judges a reply without keeping it")
	}
	options := a.verdictOptions("")
	options.Command = "" // no flag of this command answers a question
	// Every file is read first, so that a bad one leaves the history as it was.
	results := make([]importer.Result, len(names))
	for i, name := range names {
		text, err := textfile.Read(name, a.input(ctx))
		if err != nil {
			return err
		}
		if results[i], err = importer.Read(name, text, a.secrets, options); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	store, err := a.openHistory()
	if err != nil {
		return err
	}
	defer store.Close()
	var report importer.Report
	for i, result := range results {
		if err := report.Store(ctx, store, names[i], result); err != nil {
			return err
		}
	}
	return a.reportData(rawjson.Marshal(report), func() { a.print.Imported(report) })
}
