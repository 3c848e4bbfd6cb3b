package cli

import "github.com/spf13/cobra"

// addCompletion teaches the commands under root what their operands and flags can be.
func (a *app) addCompletion(*cobra.Command) {}
