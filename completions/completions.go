// Package completions holds the shell scripts. Each hands the line to
// `mcpdig __completeLine` and shows what comes back. They stand in for cobra's,
// which evaluate the line, and with it whatever a server's names put there.
package completions

import _ "embed"

// The script for each shell.
var (
	//go:embed mcpdig.bash
	Bash string
	//go:embed _mcpdig
	Zsh string
	//go:embed mcpdig.fish
	Fish string
	//go:embed mcpdig.ps1
	PowerShell string
)
