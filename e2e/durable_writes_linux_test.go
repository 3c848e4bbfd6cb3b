package e2e

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"mcpdig/internal/mcp"
)

// storedWrites sets a user up for each write that mcpdig makes.
var storedWrites = map[string]func(*user) storedWrite{
	"first call": func(u *user) storedWrite {
		return storedWrite{args: []string{"call", "demo", "echo", "message=hi"}, warns: true, state: u.recorded,
			before: `[]`, midway: `["maybe"]`, after: `["yes"]`}
	},
	"call": func(u *user) storedWrite {
		u.importsCalls(1)
		return storedWrite{args: []string{"call", "demo", "echo", "message=" + strings.Repeat("hi", 5000)}, warns: true, state: u.recorded,
			before: `["yes"]`, midway: `["maybe","yes"]`, after: `["yes","yes"]`}
	},
	"import": func(u *user) storedWrite {
		u.importsCalls(1)
		u.write("more.jsonl", loggedCalls(260))
		return storedWrite{args: []string{"import", "more.jsonl"}, state: u.recordedOf(260), before: "one", midway: "some", after: "all"}
	},
	"prune": func(u *user) storedWrite {
		u.importsCalls(20)
		u.write("brief.json", `{"history": {"max_age": "1ms"}}`)
		return storedWrite{args: []string{"history", "--config", "brief.json"}, state: u.recordedOf(20), before: "all", after: "none", warns: true}
	},
	"clear": func(u *user) storedWrite {
		u.importsCalls(20)
		return storedWrite{args: []string{"history", "clear"}, state: u.recordedOf(20), before: "all", after: "none", needsNoRoom: true}
	},

	"login": func(u *user) storedWrite {
		_, first := u.signsIn()
		_, second := u.protected()
		return storedWrite{args: []string{"login", second, "--grant", "device"}, state: u.tokens(first, second),
			before: "first", after: "both"}
	},
	"logout": func(u *user) storedWrite {
		_, first := u.signsIn()
		_, second := u.signsIn()
		return storedWrite{args: []string{"logout", second}, state: u.tokens(first, second),
			before: "both", after: "first"}
	},
	"refresh": func(u *user) storedWrite {
		i, server := u.signsIn()
		u.expireToken()
		state := func() string {
			stored := regexp.MustCompile(`refresh-secret-\d+`).FindString(fileText(u.t, u.home, "credentials.json"))
			return stored + ", next " + u.run("tools", server, "--json").get("next").Str
		}
		// Between the issuer's answer and the disk, nothing can keep the new token from a kill.
		return storedWrite{args: []string{"auth", "token", server}, reset: i.rewind(1), state: state,
			before: "refresh-secret-1, next none", afterKill: "refresh-secret-1, next login", after: "refresh-secret-2, next none"}
	},

	"servers add": func(u *user) storedWrite {
		u.run("servers", "add", "a", "demo").exits(0)
		return storedWrite{args: []string{"servers", "add", "b", "demo"}, state: u.serverNames, before: `["a"]`, after: `["a","b"]`}
	},
	"servers remove": func(u *user) storedWrite {
		u.write(ownConfig, `{"servers": {"a": {"command": "a"}, "b": {"command": "b"}}}`)
		return storedWrite{args: []string{"servers", "remove", "b"}, state: u.serverNames, before: `["a","b"]`, after: `["a"]`}
	},
	"consent": func(u *user) storedWrite {
		u.write(".mcp.json", serversFile(`"x": {"url": %q, "headers": {"X-Path": "${HOME}"}}`, newScripted(u.t, mcp.Modern).http()))
		args := []string{"tools", "x", "--no-history"}
		return storedWrite{args: args, dialogue: []string{"[y/N] ", "y"}, warns: true,
			state: func() string { return fmt.Sprint("exit ", u.run(args...).exit) }, before: "exit 2", after: "exit 0"}
	},

	"shell history": func(u *user) storedWrite {
		const before = `{"format":1,"entries":[{"server":"demo","line":"tools"}]}`
		u.write(shellHistory, before)
		u.run("history").exits(0) // so that making it takes none of the kills
		return storedWrite{args: []string{"shell", "demo"}, dialogue: []string{demoPrompt, "help", "\n" + demoPrompt, "exit"}, warns: true,
			state: func() string { return fileText(u.t, u.dir, shellHistory) }, before: before,
			after: strings.Replace(before, "}]", `},{"server":"demo","line":"help"}]`, 1)}
	},
	"shape snapshots": func(u *user) storedWrite {
		const suite = "server: demo\ntests:\n  - {name: one, call: %s, snapshot: true}\n"
		u.suite(fmt.Sprintf(suite, "list_emails"), "--update", "--no-history").exits(0)
		before := u.shapes()
		u.suite(fmt.Sprintf(suite, "get_domain, args: {domain: example.org}"), "--update", "--no-history").exits(0)
		after := u.shapes()
		u.write("s.snap.json", before)
		return storedWrite{args: []string{"test", "s.yaml", "--update", "--no-history"}, state: sameAs(u.shapes, before, after), before: "old", after: "new"}
	},
	"contract": func(u *user) storedWrite {
		u.write("contract.json", snapshotV1(u.t))
		state := sameAs(func() string { return fileText(u.t, u.dir, "contract.json") }, snapshotV1(u.t), u.run("snapshot", "demo").stdout)
		return storedWrite{args: []string{"snapshot", "demo", "-o", "contract.json", "--no-history"}, state: state, before: "old", after: "new"}
	},
}

func sameAs(read func() string, before, after string) func() string {
	return func() string { return map[string]string{before: "old", after: "new"}[read()] }
}

func loggedCalls(count int) string {
	var log strings.Builder
	for id := range count {
		fmt.Fprintf(&log, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"t"}}`+"\n", id)
		fmt.Fprintf(&log, `{"jsonrpc":"2.0","id":%d,"result":%s}`+"\n", id, textResult("done"))
	}
	return log.String()
}

func (u *user) importsCalls(count int) {
	u.write("calls.jsonl", loggedCalls(count))
	u.run("import", "calls.jsonl").exits(0)
}

func (u *user) recorded() string { return u.run("history", "--json").exits(0).get("#.ran").Raw }

// recordedOf tells how many of total calls are listed, having checked that the latest can be found by its id.
func (u *user) recordedOf(total int64) func() string {
	return func() string {
		listed := u.run("history", "--json", "--limit=0").exits(0)
		count := listed.get("#").Int()
		if count > 0 {
			u.run("show", listed.get("0.id").Str).exits(0).shows("done")
		}
		return cmp.Or(map[int64]string{0: "none", 1: "one", total: "all"}[count], "some")
	}
}

func (u *user) serverNames() string {
	return u.run("servers", "--json").exits(0).get("servers.#.name").Raw
}

func (i *issuer) rewind(serial int) func() {
	return func() {
		i.mu.Lock()
		defer i.mu.Unlock()
		i.serial = serial
	}
}

// tokens tells which of two servers have one.
func (u *user) tokens(first, second string) func() string {
	return func() string {
		u.run("auth", "token", first).exits(0).prints("access-secret-1\n")
		return map[int]string{0: "both", 1: "first"}[u.run("auth", "token", second).exit]
	}
}
