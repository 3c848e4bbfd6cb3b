package cli

import (
	"strings"

	"github.com/spf13/pflag"

	"mcpdig/internal/client"
	"mcpdig/internal/complete"
	"mcpdig/internal/drift"
	"mcpdig/internal/history"
	"mcpdig/internal/mcp"
	"mcpdig/internal/verdict"
	"mcpdig/oauth"
)

// flagValue completes the value of flag, which is nil if the command has none by the name typed.
func (t tab) flagValue(flag *pflag.Flag) offer {
	if flag == nil {
		return offer{}
	}
	kind, _ := pflag.UnquoteUsage(flag)
	if kind == "FILE" || kind == "DIR" {
		return offer{files: kind == "FILE", folders: kind == "DIR"}
	}
	var settled string
	if flag.Value.Type() == "stringSlice" {
		settled = t.typed[:strings.LastIndex(t.typed, ",")+1]
		t.typed = t.typed[len(settled):]
	}
	return offering(complete.After(settled, t.flagChoices(flag.Name, kind)))
}

// flagChoices goes by the flag's name, or by the name that its help gives its value.
func (t tab) flagChoices(name, kind string) []complete.Candidate {
	recorded := func(field func(history.Entry) string) []complete.Candidate {
		return t.fromHistory(func(store *history.Store) []complete.Candidate { return complete.Recorded(store, field) })
	}
	switch {
	case kind == "SERVER":
		return t.servers()
	case kind == "VAR":
		return complete.Variables()
	case name == "args":
		return complete.AtFiles(t.typed)
	case name == "server":
		return append(recorded(func(e history.Entry) string { return e.Server }), t.servers()...)
	case name == "tool":
		return recorded(func(e history.Entry) string { return e.Name })
	case name == "code":
		return append(complete.Meanings(verdict.Codes(t.dialects())), recorded(func(e history.Entry) string { return e.Code })...)
	}
	if registered, ok := t.command.GetFlagCompletionFunc(name); ok {
		lines, _ := registered(t.command, t.given, t.typed)
		return candidatesOf(lines)
	}
	return complete.Words(t.fixedValues(name)...)
}

func (t tab) fixedValues(flag string) []string {
	switch flag {
	case "protocol":
		return mcp.Revisions
	case "transport":
		return []string{client.HTTP, client.SSE, client.Stdio}
	case "capabilities":
		return append([]string{"none"}, client.Capabilities...)
	case "log-level":
		return mcp.LogLevels
	case "envelope":
		return verdict.Envelopes(t.dialects())
	case "grant":
		return []string{oauth.GrantCode, oauth.GrantDevice, oauth.GrantClientCredentials, oauth.GrantJWTBearer, oauth.GrantIDJAG}
	case "format":
		return strings.Split(exportFormatNames(), ", ")
	case "class":
		return verdict.Classes
	case "fail-on":
		return []string{string(drift.Breaking), "any"}
	}
	return nil
}

// candidatesOf reads cobra's form: a value, a tab and a description.
func candidatesOf(lines []string) []complete.Candidate {
	candidates := make([]complete.Candidate, len(lines))
	for i, line := range lines {
		candidates[i].Value, candidates[i].Description, _ = strings.Cut(line, "\t")
	}
	return candidates
}
