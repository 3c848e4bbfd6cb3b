package cli

import (
	"errors"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcpdig/internal/history"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/shell"
	"mcpdig/internal/verdict"
)

func (a *app) historyCommand(f flagSets) *cobra.Command {
	var filter history.Filter
	command := &cobra.Command{
		Use:   "history",
		Short: "List recorded calls, the newest first",
		Example: `  mcpdig history
  mcpdig history --class tool_error --since 2h
  mcpdig history --tool send_email --text example.org --json`,
		RunE: func(*cobra.Command, []string) error { return a.listHistory(filter) },
	}
	flags := command.Flags()
	flags.StringVar(&filter.Server, "server", "", "only where the server's name holds `TEXT`")
	flags.StringVar(&filter.Tool, "tool", "", "only the tool, prompt or URI of this `NAME`")
	flags.StringVar(&filter.Class, "class", "", "only this `CLASS` of verdict")
	flags.StringVar(&filter.Code, "code", "", "only this `CODE`")
	flags.Var((*moment)(&filter.Since), "since", "only from this time on: 90m, 7d, 2027-01-04 or 2027-01-04T09:30:00Z")
	flags.Var((*moment)(&filter.Until), "until", "only up to this time")
	flags.StringVar(&filter.Text, "text", "", "only where a request or a reply holds `TEXT`")
	flags.IntVarP(&filter.Limit, "limit", "n", 30, "list at most `N`; 0 lists all")
	return parent(with(command, f.data, f.files), a.historyClearCommand())
}

func (a *app) listHistory(filter history.Filter) error {
	if err := oneOf("--class", filter.Class, verdict.Classes); err != nil {
		return err
	}
	store, err := a.openHistory()
	if err != nil {
		return err
	}
	defer store.Close()
	if err := store.Prune(); err != nil {
		a.print.Warn(err.Error())
	}
	entries, err := store.List(filter)
	if err != nil {
		return err
	}
	return a.reportData(rawjson.Marshal(entries), func() { a.print.History(entries) })
}

// shellHistoryFile lies beside the history of calls.
const shellHistoryFile = "shell-history.json"

func (a *app) historyClearCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "clear",
		Short:   "Delete every recorded call, and the lines typed in the shell",
		Example: `  mcpdig history clear`,
		Args:    operands,
		RunE: func(*cobra.Command, []string) error {
			path, err := historyPath()
			if err == nil {
				err = history.Clear(path)
			}
			if err == nil {
				err = shell.History{Path: filepath.Join(filepath.Dir(path), shellHistoryFile)}.Clear()
			}
			if err == nil {
				a.print.Notice("the history is empty")
			}
			return err
		},
	}
}

// A moment is a time, or how long ago it was. A time with no zone is local.
type moment time.Time

func (m *moment) Type() string   { return "TIME" }
func (m *moment) String() string { return "" }

func (m *moment) Set(text string) error {
	if ago, err := parseAge(text); err == nil {
		*m = moment(time.Now().Add(-ago))
		return nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), time.Local); err == nil {
			*m = moment(at)
			return nil
		}
	}
	return errors.New("want an age such as 90m or 7d, or a time such as 2027-01-04 or 2027-01-04T09:30:00Z")
}

// parseAge is time.ParseDuration with days.
func parseAge(text string) (time.Duration, error) {
	if days, isDays := strings.CutSuffix(text, "d"); isDays {
		count, err := strconv.ParseUint(days, 10, 16)
		return time.Duration(count) * 24 * time.Hour, err
	}
	return time.ParseDuration(text)
}
