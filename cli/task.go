package cli

import "github.com/spf13/cobra"

func (a *app) taskCommand(flagSets) *cobra.Command { return &cobra.Command{Use: "task"} }
