package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcpdig/internal/bundle"
	"mcpdig/internal/record"
	"mcpdig/internal/suite"
)

type exportFormat struct {
	name  string
	print func(*app, []record.Record) error
}

// exportFormats starts with the default.
var exportFormats = []exportFormat{
	{"bundle", func(a *app, records []record.Record) error { a.print.Bundle(records); return nil }},
	{"markdown", func(a *app, records []record.Record) error { a.print.Ticket(records); return nil }},
	{"curl", func(a *app, records []record.Record) error { a.print.Script(records); return nil }},
	{"test", (*app).exportSuite},
}

func (a *app) exportSuite(records []record.Record) error {
	text, err := suite.Export(records, a.dialects())
	if err == nil {
		a.print.SuiteFile(text)
	}
	return err
}

func exportFormatNames() string {
	var names []string
	for _, format := range exportFormats {
		names = append(names, format.name)
	}
	return strings.Join(names, ", ")
}

type exportOptions struct {
	format    string
	redact    []string
	noPayload bool
}

func (a *app) exportCommand(f flagSets) *cobra.Command {
	var o exportOptions
	command := &cobra.Command{
		Use:   "export ID...",
		Short: "Write recorded calls as a bundle, for a ticket, as curl or as a test",
		Long: `Write recorded calls to stdout: as a bundle that import and serve read, as
Markdown for a ticket, as a shell script that sends them with curl, or as a suite
for test.

Credentials are always hidden. Personal data stays in unless you remove it.`,
		Example: `  mcpdig export req-42 > bundle.json
  mcpdig export last --format markdown --redact arguments.to --redact 'data.items.#.email'
  mcpdig export req-42 req-43 --no-payload
  mcpdig export last --format test > regression.yaml`,
		Args: operands,
		RunE: func(_ *cobra.Command, args []string) error { return a.export(args, o) },
	}
	flags := command.Flags()
	flags.StringVar(&o.format, "format", exportFormats[0].name, "write this `FORMAT`: "+exportFormatNames())
	flags.StringArrayVar(&o.redact, "redact", nil, "hide the values at this `PATH` or key, and wherever else they appear")
	flags.BoolVar(&o.noPayload, "no-payload", false, "keep only ids, names, statuses, codes and times")
	return with(command, f.files)
}

func (a *app) export(ids []string, o exportOptions) error {
	format := slices.IndexFunc(exportFormats, func(f exportFormat) bool { return f.name == o.format })
	if format < 0 {
		return fmt.Errorf("there is no format %q\n--format takes one of %s", o.format, exportFormatNames())
	}
	records, err := a.findRecords(ids)
	if err != nil {
		return err
	}
	if records, err = bundle.Redact(records, o.redact); err != nil {
		return err
	}
	if o.noPayload {
		records = bundle.WithoutPayload(records)
	}
	return exportFormats[format].print(a, records)
}

// findRecords returns each record once, however many of ids lead to it.
func (a *app) findRecords(ids []string) ([]record.Record, error) {
	store, err := a.openHistory()
	if err != nil {
		return nil, err
	}
	defer store.Close()
	var records []record.Record
	seen := map[string]bool{}
	for _, id := range ids {
		r, err := a.findRecord(store, id)
		if err != nil {
			return nil, err
		}
		if !seen[r.ID] {
			records, seen[r.ID] = append(records, r), true
		}
	}
	return records, nil
}
