package cli

import "github.com/spf13/cobra"

func (a *app) shellCommand(flagSets) *cobra.Command { return &cobra.Command{Use: "shell"} }
