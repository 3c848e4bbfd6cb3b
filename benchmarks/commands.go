//go:build unix

package main

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"strings"
)

// commands times the other commands, each on a small and a large input.
func (l *lab) commands() {
	fmt.Println("\n| Command | Small | Large | The large input |\n|---|---|---|---|")
	few, many := l.server(), l.server("-tools", "5000", "-canned")
	compare := func(name string, small, large trial, input string) {
		l.row(name, l.race(21, small)[0], l.race(5, large)[0].withMemory(), input)
	}
	shown := func(args ...string) trial { return l.onTerminal(append([]string{l.path("mcpdig")}, args...)...) }

	compare("`tools`", l.mcpdig("tools", few), l.mcpdig("tools", many), "5,000 tools")
	compare("`tools` on a terminal", shown("tools", few), shown("tools", many), "5,000 tools")
	compare("`call` on a terminal", shown("call", few, "echo", "message=hello"), shown("call", many, "rows"), "11 MB of JSON")
	compare("`check`", l.mcpdig("check", few), l.mcpdig("check", many), "5,000 tools")

	for name, url := range map[string]string{"few": few, "many": many} {
		l.output("snapshot", url, "-o", name+".json")
		l.save(name+"-changed.json", "sed", "s/one thing/two things/", name+".json")
	}
	compare("`diff`", l.mcpdig("diff", "few.json", "few-changed.json"), l.mcpdig("diff", "many.json", "many-changed.json"), "5,000 tools, all changed")

	l.save("small.txt", l.curlWords(few, "echo", hello)...)
	l.save("large.txt", l.curlWords(many, "rows", "{}")...)
	compare("`explain`", l.mcpdig("explain", "small.txt"), l.mcpdig("explain", "large.txt"), "11 MB of JSON")

	l.writeHAR("small", 10, 10)
	l.writeHAR("large", 10_000, 45)
	l.writeHAR("long", 1, 12_600)
	compare("`import`", l.afresh("import", "small.har"), l.afresh("import", "large.har"), "a HAR file of 10,000 calls, 55 MB")
	l.output("import", "small.har", "long.har")
	compare("`history`", l.mcpdig("history"), l.mcpdig("history", "--text", "nowhere"), "`--text` in those calls")
	compare("`show`", l.mcpdig("show", "req_small_0"), l.mcpdig("show", "req_long_0"), "a reply of 1 MB")
	compare("`export`", l.mcpdig("export", "req_small_0"), l.mcpdig("export", "req_long_0"), "a reply of 1 MB")
}

// afresh runs mcpdig with an empty history.
func (l *lab) afresh(args ...string) trial {
	run := l.mcpdig(args...)
	return func() (int64, error) {
		if err := os.RemoveAll(l.path("home")); err != nil {
			return 0, err
		}
		return run()
	}
}

// writeHAR streams, since Linux counts a parent's peak memory into its child's.
func (l *lab) writeHAR(name string, calls, rows int) {
	const entry = `{"startedDateTime":"2027-01-01T10:00:00Z","request":{"method":"POST","url":"https://mcp.example.com/mcp",` +
		`"headers":[{"name":"Authorization","value":"Bearer not-a-real-token"}],"postData":{"text":%q}},` +
		`"response":{"status":200,"headers":[{"name":"X-Request-Id","value":"req_%s_%d"}],"content":{"text":%q}}}`
	const row = `{"id":1,"name":"Zoë Example","email":"zoe@example.org","ok":true},`
	request := l.request("list_rows", "{}")
	reply := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":%q}]}}`, "["+strings.Repeat(row, rows)+"{}]")
	file, err := os.Create(l.path(name + ".har"))
	if l.err = cmp.Or(l.err, err); err != nil {
		return
	}
	out, before := bufio.NewWriter(file), `{"log":{"entries":[`
	for i := range calls {
		fmt.Fprintf(out, "%s"+entry, before, request, name, i, reply)
		before = ","
	}
	fmt.Fprint(out, "]}}")
	l.err = cmp.Or(l.err, out.Flush(), file.Close())
}
