package cli

import "github.com/spf13/cobra"

// An entry is a command that has not been built.
type entry struct {
	group, name string
	build       func(*app, flagSets) *cobra.Command
}

// entries returns the commands in the order of the help.
func entries() []entry {
	return []entry{
		{"Look around", "info", (*app).infoCommand},
		{"Look around", "tools", (*app).toolsCommand},
		{"Look around", "resources", (*app).resourcesCommand},
		{"Look around", "prompts", (*app).promptsCommand},
		{"Call", "call", (*app).callCommand},
		{"Call", "read", (*app).readCommand},
		{"Call", "prompt", (*app).promptCommand},
		{"Call", "rpc", (*app).rpcCommand},
		{"Call", "raw", (*app).rawCommand},
		{"Stay connected", "shell", (*app).shellCommand},
		{"Stay connected", "listen", (*app).listenCommand},
		{"Stay connected", "task", (*app).taskCommand},
		{"Investigate", "explain", (*app).explainCommand},
		{"Investigate", "history", (*app).historyCommand},
		{"Investigate", "show", (*app).showCommand},
		{"Investigate", "replay", (*app).replayCommand},
		{"Investigate", "export", (*app).exportCommand},
		{"Investigate", "import", (*app).importCommand},
		{"Investigate", "proxy", (*app).proxyCommand},
		{"Investigate", "serve", (*app).serveCommand},
		{"Assert", "test", (*app).testCommand},
		{"Assert", "check", (*app).checkCommand},
		{"Assert", "snapshot", (*app).snapshotCommand},
		{"Assert", "diff", (*app).diffCommand},
		{"Assert", "bench", (*app).benchCommand},
		{"Sign in", "login", (*app).loginCommand},
		{"Sign in", "logout", (*app).logoutCommand},
		{"Sign in", "auth", (*app).authCommand},
		{"Set up", "servers", (*app).serversCommand},
		{"Set up", "demo", (*app).demoCommand},
		{"Set up", "version", (*app).versionCommand},
		{"Set up", "completion", (*app).completionCommand},
	}
}

// neededCommands spares a plain run the building of all the others.
func (a *app) neededCommands() []entry {
	all := entries()
	for i, e := range all {
		if len(a.args) > 0 && a.args[0] == e.name {
			return all[i : i+1]
		}
	}
	return all
}
