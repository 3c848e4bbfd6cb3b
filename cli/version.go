package cli

import (
	"runtime"
	"runtime/debug"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"mcpdig/internal/mcp"
)

// release is set by the linker in a release build.
var release string

// version is the release's, or else the one that Go stamped on the binary.
var version = sync.OnceValue(func() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(build.Main.Version, "v") {
		return build.Main.Version[1:]
	}
	return "devel"
})

func (a *app) versionCommand(flagSets) *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: `  mcpdig version`,
		Args:    operands,
		Run: func(*cobra.Command, []string) {
			a.print.Line("mcpdig " + version() + " (" + runtime.Version() + ", " + runtime.GOOS + "/" + runtime.GOARCH + ")")
			a.print.Line("MCP " + strings.Join(mcp.Revisions, ", "))
		},
	}
}
