//go:build unix

package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

const hello = `{"message":"hello"}`

// request has the _meta that mcpdig sends, so that the server works as hard for every client.
func (l *lab) request(tool, arguments string) string {
	_, body, _ := strings.Cut(l.output("call", "demo", "echo", "--dry-run"), "\n\n")
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s,"_meta":%s}}`,
		tool, arguments, gjson.Get(body, "params._meta").Raw)
}

func (l *lab) server(flags ...string) string {
	return l.serve(append([]string{l.path("server")}, flags...)...)
}

func (l *lab) mcpdig(args ...string) trial {
	return l.process(append([]string{l.path("mcpdig")}, args...)...)
}

func (l *lab) echo(server string, flags ...string) trial {
	return l.mcpdig(append([]string{"call", server, "echo", "message=hello"}, flags...)...)
}

func (l *lab) bare(url string, flags ...string) trial {
	return l.process(slices.Concat([]string{l.path("bare")}, flags, []string{url, "echo", l.request("echo", hello)})...)
}

func (l *lab) curl(url, tool, arguments string) trial {
	return l.process(l.curlWords(url, tool, arguments)...)
}

func (l *lab) curlWords(url, tool, arguments string) []string {
	return []string{"curl", "-fsS", url, "-d", l.request(tool, arguments), "-H", "Content-Type: application/json",
		"-H", "Accept: application/json, text/event-stream", "-H", "Mcp-Protocol-Version: 2026-07-28",
		"-H", "Mcp-Method: tools/call", "-H", "Mcp-Name: " + tool}
}

// withPeer races the trials and, if it was given, mcptools. The text tells of the latter.
func (l *lab) withPeer(rounds int, url string, trials ...trial) ([]figure, string) {
	if l.peer == "" {
		return l.race(rounds, trials...), ""
	}
	figures := l.race(rounds, append(trials, l.process(l.peer, "call", "echo", "--params", hello, url))...)
	return figures, fmt.Sprint(", mcptools ", figures[len(trials)])
}

func times(ours, floor figure, name string) string {
	return fmt.Sprintf("%.2fx %s", ours.ms/floor.ms, name)
}

func (l *lab) network() {
	url := l.server("-rtt", "50ms")
	f, peer := l.withPeer(21, url, l.bare(url), l.curl(url, "echo", hello), l.echo(url), l.echo(url, "--no-cache"))
	l.row("A call at 50 ms a round trip", f[2], fmt.Sprintf("bare Go %v, curl %v%s", f[0], f[1], peer), times(f[2], f[0], "bare Go"), "1.15x")
	l.row("The same, at first contact", f[3], "", times(f[3], f[0], "bare Go"), "two round trips")

	url = l.server("-rtt", "50ms", "-stateful")
	f, peer = l.withPeer(11, url, l.echo(url))
	l.row("The same, to a 2025 server with sessions", f[0], strings.TrimPrefix(peer, ", "), fmt.Sprintf("%.1f round trips", f[0].ms/50), "")
}

func (l *lab) loopback() {
	url := l.server()
	f, peer := l.withPeer(301, url, l.bare(url), l.curl(url, "echo", hello), l.echo(url), l.echo(url, "--no-history"))
	l.row("A call on loopback", f[2], fmt.Sprintf("bare Go %v, curl %v%s", f[0], f[1], peer), times(f[2], f[0], "bare Go"), "mcptools, about 1.9x")
	l.row("The same, with `--no-history`", f[3], "", times(f[3], f[0], "bare Go"), "1.6x")
}

func (l *lab) large() {
	const size = 11e6
	url := l.server("-canned")
	for _, shape := range []struct{ tool, name, path string }{
		{"prose", "text", "class"}, {"rows", "JSON as text", "data.total"},
		{"structured", "text and `structuredContent`", "data.total"}, {"indented", "indented text and `structuredContent`", "data.total"},
	} {
		f := l.race(21, l.curl(url, shape.tool, "{}"), l.mcpdig("call", url, shape.tool), l.mcpdig("call", url, shape.tool, "--get", shape.path))
		for i, work := range []string{"An 11 MB reply of " + shape.name + ", piped", "The same, with `--get`"} {
			ours := f[i+1]
			l.row(work, ours.withMemory(), fmt.Sprint("curl ", f[0]),
				fmt.Sprintf("%s, %.1fx the reply", times(ours, f[0], "curl"), float64(ours.memory)/size), "3x, 4x")
		}
	}
}

func (l *lab) stdio() {
	request := l.request("echo", hello) + "\n"
	piped := func() (int64, error) {
		cmd := l.command(l.path("server"), "-stdio")
		stdin, _ := cmd.StdinPipe() // Start tells
		stdout, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			return 0, err
		}
		_, sendErr := io.WriteString(stdin, request)
		_, readErr := bufio.NewReader(stdout).ReadString('\n')
		return 0, cmp.Or(sendErr, readErr, stdin.Close(), cmd.Wait())
	}
	f := l.race(201, piped, l.echo("stdio:./server -stdio"), l.mcpdig("version"))
	l.row("A call over stdio", f[1], fmt.Sprintf("the server alone %v, `mcpdig version` %v", f[0], f[2]), fmt.Sprintf("%.1f ms more", f[1].ms-f[0].ms), "5 ms")
}

func (l *lab) tab() {
	f := l.race(101, l.mcpdig("__complete", "call", l.server("-tools", "1000"), ""))
	l.row("Tab on 1,000 cached tools", f[0], "", f[0], "20 ms")
}

const loop = 1000

func (l *lab) suite() {
	url := l.server()
	var suite strings.Builder
	suite.WriteString("tests:\n")
	for i := range loop {
		fmt.Fprintf(&suite, "  - name: echo %d\n    call: echo\n    args: {message: hello}\n    expect: {data: hello}\n", i)
	}
	l.write("suite.yaml", suite.String())
	f := l.race(9, l.bare(url, "-n", strconv.Itoa(loop)),
		l.mcpdig("test", "suite.yaml", "--server", url), l.mcpdig("test", "suite.yaml", "--server", url, "--no-history"))
	l.row("A suite of 1,000 calls", f[1], fmt.Sprint("bare Go ", f[0]), times(f[1], f[0], "bare Go"), "1.5x")
	l.row("The same, with `--no-history`", f[2], "", times(f[2], f[0], "bare Go"), "")
}

func (l *lab) proxy() {
	url := l.server()
	through := l.serve(l.path("mcpdig"), "proxy", url, "--listen", "127.0.0.1:0")
	f := l.race(5, l.bare(url, "-n", strconv.Itoa(loop)), l.bare(through, "-n", strconv.Itoa(loop)))
	l.row("1,000 calls through `proxy`", f[1], fmt.Sprint("direct ", f[0]), fmt.Sprintf("%.2f ms more a call", (f[1].ms-f[0].ms)/loop), "1 ms")
}

func (l *lab) load() {
	const calls = 10_000
	url, flags := l.server(), []string{"-n", strconv.Itoa(calls), "-c", "16"}
	f := l.race(5, l.bare(url, flags...), l.mcpdig(append([]string{"bench", url, "echo", "message=hello"}, flags...)...))
	rate := func(f figure) string { return fmt.Sprintf("%.0f calls/s", calls/f.ms*1000) }
	l.row("`bench` at concurrency 16", fmt.Sprintf("%s, %d MiB", rate(f[1]), f[1].memory>>20), "bare Go "+rate(f[0]),
		fmt.Sprintf("%.0f%% of bare Go", f[0].ms/f[1].ms*100), "80%")
}
