package cli

import "github.com/spf13/cobra"

func (a *app) listenCommand(flagSets) *cobra.Command { return &cobra.Command{Use: "listen"} }
