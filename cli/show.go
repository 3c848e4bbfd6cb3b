package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"mcpdig/internal/rawjson"
)

func (a *app) showCommand(f flagSets) *cobra.Command {
	return with(&cobra.Command{
		Use:   "show ID",
		Short: "Show a recorded call, by any id that it was seen with",
		Long: `Show a recorded call: each round, the verdict, and what an audit log is searched by.

ID is the server's request id, the upstream's, a trace id or mcpdig's own; a
unique start of one; or "last". --json prints the verdict, with the rest under "call".`,
		Example: `  mcpdig call demo get_email id=em_404
  mcpdig show last
  mcpdig show last --get call.exchanges.0.request.body`,
		Args: operands,
		RunE: func(_ *cobra.Command, args []string) error {
			r, err := a.loadRecord(args[0])
			if err != nil {
				return err
			}
			v := r.Judged()
			var exit error
			if a.checks.list != nil {
				exit = a.judgeChecks(&v)
			}
			made := rawjson.Marshal(r).With("verdict", "").With("because", "").With("arguments", r.Arguments())
			found := a.reportData(v.JSON().With("call", made), func() { a.print.Record(r, v) })
			a.showChecks(v, exit)
			return cmp.Or(exit, found)
		},
	}, f.expect, f.files)
}
