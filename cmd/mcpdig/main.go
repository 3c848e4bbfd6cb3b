// Command mcpdig is a client and debugger for MCP servers.
package main

import (
	"os"

	"mcpdig/cli"
)

func main() { os.Exit(cli.Main()) }
