package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"mcpdig/internal/config"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/secret"
)

func (a *app) serversCommand(f flagSets) *cobra.Command {
	return parent(with(&cobra.Command{
		Use:   "servers",
		Short: "List, add and remove named servers",
		Long: `List the names that can stand for SERVER, and where each came from: mcpdig's own
file, Claude Code, Claude Desktop, Cursor, VS Code, or this folder. Where two
files hold the same name, the first one listed wins.`,
		Example: `  mcpdig servers
  mcpdig servers --get 'servers.#.name'
  mcpdig servers add mail https://mcp.example.com/mcp --token-env MAIL_TOKEN`,
		RunE: func(*cobra.Command, []string) error { return a.listServers() },
	}, f.data, f.files), a.serversAddCommand(f), a.serversRemoveCommand(f))
}

func (a *app) listServers() error {
	c, err := a.loadConfig()
	if err != nil {
		return err
	}
	servers, unread := c.List()
	type warning struct {
		Code    string `json:"code"`
		Message string `json:"message"`
	}
	listing := struct {
		Servers  []config.Summary `json:"servers"`
		Warnings []warning        `json:"warnings,omitempty"`
	}{Servers: append([]config.Summary{}, servers...)}
	for _, fault := range unread {
		listing.Warnings = append(listing.Warnings, warning{"unreadable_file", fault.Error()})
		if !a.json {
			a.print.Warn(fault.Error())
		}
	}
	return a.reportData(rawjson.Marshal(listing), func() {
		if a.print.Servers(servers); len(servers) == 0 {
			a.print.Notice("there are no named servers\nadd one with `mcpdig servers add NAME SERVER`")
		}
	})
}

func (a *app) serversRemoveCommand(f flagSets) *cobra.Command {
	return with(&cobra.Command{
		Use:     "remove NAME",
		Short:   "Remove a server from mcpdig's own file",
		Example: `  mcpdig servers remove mail`,
		Args:    operands,
		RunE:    func(command *cobra.Command, args []string) error { return a.removeServer(command.Context(), args[0]) },
	}, f.data, f.files)
}

func (a *app) removeServer(ctx context.Context, name string) error {
	path, err := a.editedFile()
	if err != nil {
		return err
	}
	if err = config.Remove(ctx, path, name); errors.Is(err, config.ErrAbsent) {
		return a.notOurs(name, path)
	}
	if err != nil {
		return err
	}
	return a.reportEdit(name, path, fmt.Sprintf("removed %s from %s", name, path))
}

func (a *app) notOurs(name, path string) error {
	c, err := a.loadConfig()
	if err != nil {
		return err
	}
	entry, found, unread := c.Find(name)
	if !found {
		return a.unknownServer(secret.Words([]string{name})[0], unread)
	}
	return fmt.Errorf("%q is not in %s\nit comes from %s (%s); remove it there", name, path, entry.File, entry.Program)
}

// editedFile returns the file that add and remove change.
func (a *app) editedFile() (string, error) {
	if a.configFile != "" {
		return a.configFile, nil
	}
	return config.Path()
}

func (a *app) reportEdit(name, path, done string) error {
	return a.reportData(rawjson.Object().With("name", rawjson.Quote(name)).With("file", rawjson.Quote(path)), func() { a.print.Notice(done) })
}
