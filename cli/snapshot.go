package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"mcpdig/internal/atomicfile"
	"mcpdig/internal/drift"
	"mcpdig/internal/exchange"
	"mcpdig/internal/textfile"
	"mcpdig/internal/verdict"
)

func (a *app) snapshotCommand(f flagSets) *cobra.Command {
	var output string
	command := &cobra.Command{
		Use:   "snapshot SERVER",
		Short: "Write down a server's tools, prompts and resources, for diff",
		Long: `Write down a server's contract: its tools, prompts, resources, templates and
instructions, as sorted JSON. The same contract gives the same bytes, so the file
can be committed. If a listing fails, its verdict is shown and nothing is written.`,
		Example: `  mcpdig snapshot demo -o contract.json
  mcpdig diff contract.json demo
  mcpdig snapshot demo --get 'tools.#.name'`,
		Args: operands,
		RunE: func(command *cobra.Command, args []string) error {
			if output == "-" {
				output = ""
			}
			return a.snapshot(command.Context(), args[0], output)
		},
	}
	command.Flags().StringVarP(&output, "output", "o", "", "replace this `FILE`, once every listing is in")
	return with(command, f.data, f.server)
}

func (a *app) snapshot(ctx context.Context, server, output string) error {
	mode, err := snapshotMode(output)
	if err != nil {
		return err
	}
	c, err := a.connect(server)
	if err != nil {
		return err
	}
	s, err := a.takeSnapshot(ctx, c)
	if err != nil {
		return err
	}
	file := s.JSON()
	if output != "" {
		text, _ := a.secrets.Hide(string(file))
		if err := atomicfile.Write(output, []byte(text), mode); err != nil {
			a.print.Error(fmt.Errorf("%s could not be written: %w", output, err))
			return exitUnmet
		}
	}
	found := a.reportData(file, func() {
		if output == "" {
			a.print.Snapshot(file)
		}
	})
	if !a.json {
		a.print.SnapshotTaken(s, output)
	}
	return found
}

// snapshotMode returns the mode of the file at path, unless that must not be replaced.
func snapshotMode(path string) (fs.FileMode, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return 0o644, nil
	case err != nil:
		return 0, err
	case !info.Mode().IsRegular():
		return 0, fmt.Errorf("%s is not a regular file\nwithout -o, the snapshot goes to stdout", path)
	}
	text, err := textfile.Read(path, nil)
	if err != nil {
		return 0, err
	}
	if _, err := drift.Parse(text); errors.Is(err, drift.ErrNewer) {
		return 0, fmt.Errorf("%s: %w", path, err)
	}
	return info.Mode().Perm(), nil
}

// takeSnapshot returns an exit if there is none, having shown why.
func (a *app) takeSnapshot(ctx context.Context, c connection) (s drift.Snapshot, err error) {
	err = a.use(c, func(live session) error {
		taken, failed := drift.Take(ctx, live.Session, func(w exchange.Warning) { a.print.Warn(w.Code + ": " + w.Message) })
		if failed == nil {
			s = taken
			return nil
		}
		if err := a.report(*failed, func(verdict.Verdict) {}); err != nil {
			return err
		}
		return exitOK // a preview
	})
	return s, err
}
