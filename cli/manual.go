package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Commands returns the command tree for the man pages to be written from. It is not for running.
func Commands() *cobra.Command { return new(app).rootCommand() }

// FlagHeadings returns the headings that a command's flags stand under, in order.
func FlagHeadings() []string { return flagHeadings }

// FlagHeading returns the one of FlagHeadings that flag stands under.
func FlagHeading(flag *pflag.Flag) string { return headingOf(flag) }
