package e2e

import (
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/shellword"
)

// A plant is a server, and the credentials that every command sends it.
type plant struct {
	*parrot
	server       string
	flags, kinds []string
}

// credentialSources has every way to give a credential but a sign-in.
var credentialSources = map[string]func(s *sleuth) plant{
	"flags": func(s *sleuth) plant {
		p := newParrot(s, mcp.Modern)
		return plant{p, p.http() + "?api_key=" + url.QueryEscape(s.marker("URL parameter")),
			[]string{"--token-env", s.variable("T", "token"), "-H", "Cookie: a=b; id=" + s.marker("cookie"), "-H", "X-Api-Key: " + s.marker("key header")},
			[]string{"URL parameter", "token", "cookie", "key header", "server's cookie"}}
	},
	"password": func(s *sleuth) plant {
		p := newParrot(s, mcp.Legacy)
		return plant{p, strings.Replace(p.http(), "://", "://me:"+url.QueryEscape(s.marker("URL password"))+"@", 1), nil, []string{"URL password"}}
	},
	"old SSE": func(s *sleuth) plant {
		p := newParrot(s, "2024-11-05")
		return plant{p, p.oldSSE(), []string{"-H", "Authorization: Bearer " + s.marker("Authorization header")}, []string{"Authorization header"}}
	},
	"entry": func(s *sleuth) plant {
		p := newParrot(s, mcp.Modern)
		s.variable("PATH_KEY", "variable in a path")
		s.variable("PIN_SECRET", "short variable in a path")
		s.variable("TENANT", "variable in a header")
		s.entry(`{"url":"%s/${PATH_KEY}/${PIN_SECRET}","headers":{"X-Tenant":"${TENANT}","X-Auth-Token":%q}}`, p.http(), s.marker("entry's header"))
		return plant{p, "named", nil, []string{"variable in a path", "short variable in a path", "variable in a header", "entry's header"}}
	},
	"program": func(s *sleuth) plant {
		p := newParrot(s, mcp.Modern)
		s.variable("SERVICE_TOKEN", "inherited variable")
		return plant{p, "stdio:telltale-server " + p.socket() + " --api-key " + s.marker("server's flag"), nil, []string{"inherited variable", "server's flag"}}
	},
	"program's entry": func(s *sleuth) plant {
		p := newParrot(s, mcp.Legacy)
		s.variable("DB_PASSWORD", "variable in args")
		s.variable("PIN_SECRET", "short variable in args")
		s.entry(`{"command":"telltale-server","args":[%q,"${DB_PASSWORD}","${PIN_SECRET}"],"env":{"API_KEY":%q}}`, p.socket(), s.marker("entry's env"))
		return plant{p, "named", nil, []string{"variable in args", "short variable in args", "entry's env"}}
	},
}

func (p *parrot) socket() string { return strings.Fields(p.stdio())[1] }

func (s *sleuth) entry(format string, args ...any) {
	s.input("mcpdig-home/config.json", `{"mcpServers":{"named":`+fmt.Sprintf(format, args...)+`}}`)
}

// leakLines has the lines that try each command. SERVER brings its credentials along, and ITEMS
// are secret-named arguments. A line that starts with + must reach the server.
var leakLines = map[string][]string{
	"info":       {"+info SERVER"},
	"tools":      {"+tools SERVER", "+tools SERVER t"},
	"resources":  {"+resources SERVER"},
	"prompts":    {"+prompts SERVER"},
	"bench":      {"+bench SERVER t ITEMS --force -n 2"},
	"call":       {"+call SERVER t ITEMS", "call SERVER t ITEMS --bogus", "call SERVER t ITEMS broken:={", "call ITEMS"},
	"read":       {"+read SERVER x://r"},
	"prompt":     {"+prompt SERVER p ITEMS"},
	"rpc":        {"+rpc SERVER tools/call name=t ITEMS"},
	"raw":        {"+raw SERVER BODY"},
	"shell":      {"+shell SERVER --keep-going"},
	"listen":     {"+listen SERVER --count 1 --for 20s"},
	"task":       {"task get SERVER t-1", "task wait SERVER t-1", "task cancel SERVER t-1"},
	"explain":    {"explain curl.txt"},
	"history":    {"history"},
	"show":       {"show last"},
	"replay":     {"+replay last --force --server SERVER ITEMS"},
	"export":     {"export last", "export last --format markdown", "export last --format curl", "export last --format test"},
	"import":     {"import capture.har", "import server.log", "import curl.txt"},
	"proxy":      {"+proxy SERVER"},
	"serve":      {"serve capture.har --stdio", "serve --stdio"},
	"test":       {"+test suite.yaml --server SERVER --junit report.xml --github --all --update"},
	"check":      {"+check SERVER --junit report.xml --github --all"},
	"snapshot":   {"+snapshot SERVER", "+snapshot SERVER -o contract.json"},
	"diff":       {"+diff demo SERVER"},
	"login":      {"login SERVER --grant device"},
	"logout":     {"logout ADDRESS"},
	"auth":       {"auth status ADDRESS"},
	"servers":    {"servers", "servers remove ADDRESS"},
	"demo":       {"demo --stdio"},
	"version":    {"version"},
	"completion": {"completion bash", "__complete call SERVER t ITEMS note="},
}

// outputForms are tried on each command whose help names the flag.
var outputForms = [][]string{
	{}, {onPty}, {"--json"}, {"-v"}, {"--dry-run"}, {"--dry-run", "--json"}, {"--curl"}, {"--agent"}, {"--save", "saved"},
	{"--get", "[@this,data.echo,result.content.0.text.@fromstr.@values.@reverse,@tostr]"}, {"--expect", "@this=nothing"},
}

const onPty = "(on a terminal)"

// A trial is one command's lines against one source of credentials.
type trial struct {
	*sleuth
	plant
}

func newTrial(t *testing.T, source string) trial {
	s := newSleuth(t)
	return trial{sleuth: s, plant: credentialSources[source](s)}
}

func (tr trial) items() []string {
	return []string{"password=" + tr.marker("argument"), "passphrase=" + tr.marker("short argument")}
}

// request is a call as another client would send it.
func (tr trial) request() string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t","arguments":{"password":%s},"_meta":{%q:%q}}}`,
		rawjson.Quote(tr.marker("argument")), "io.modelcontextprotocol/protocolVersion", tr.revision)
}

// try runs a line in one form, and searches what it printed.
func (tr trial) try(line, manner string, form ...string) result {
	tr.t.Helper()
	var args []string
	line, reaches := strings.CutPrefix(line, "+")
	kinds := tr.kinds
	for word := range strings.FieldsSeq(line) {
		switch word {
		case "SERVER":
			args = append(append(args, tr.server), tr.flags...)
		case "ADDRESS":
			args = append(args, tr.server)
		case "ITEMS":
			args, kinds = append(args, tr.items()...), append(slices.Clip(kinds), "argument", "short argument")
		case "BODY":
			args = append(args, tr.request())
		default:
			args = append(args, word)
		}
	}
	tr.expect(manner)
	var r result
	if slices.Contains(form, onPty) {
		r = tr.onTerminal(append(args, form[1:]...)...).wait()
	} else {
		r = tr.run(append(args, form...)...)
	}
	if reaches && !slices.Contains(form, "--dry-run") && !slices.Contains(form, "--curl") {
		tr.repeated(r, kinds...)
	}
	if args[0] == "proxy" {
		r.stdout = "" // that is the traffic, which passes unchanged
	}
	return tr.clean(r)
}

// prepare leaves what a command needs to find, and gives it its stdin.
func (tr trial) prepare(command string) {
	switch command {
	case "history", "show", "replay", "export", "serve":
		tr.try("+call SERVER t ITEMS", "rpc error")
	case "shell":
		tr.stdin = "tools t\ncall t " + shellword.Join(tr.items()...) + " -v\ncall t '" + tr.items()[0] + "\nhistory\n"
	case "test":
		tr.variable("SUITE_PASSWORD", "suite's variable")
		tr.input("suite.yaml", "tests:\n  - call: t\n    args: {note: '${SUITE_PASSWORD}'}\n    expect: {data: nothing, message: '${SUITE_PASSWORD}'}\n")
	}
	if command == "proxy" || command == "serve" || command == "demo" {
		tr.stdin = tr.request() + "\n"
	}
	tr.captures()
}

// captures writes what other programs record of a call and its echo.
func (tr trial) captures() {
	token, cookie := tr.marker("captured token"), tr.marker("captured cookie")
	reply := func(kinds ...string) string {
		echoed := map[string]string{}
		for _, kind := range kinds {
			echoed[kind] = ""
		}
		return withEcho(`{"jsonrpc":"2.0","id":1,"error":{"code":-32603,"message":ECHO}}`, tr.echoOf(echoed))
	}
	request, all := tr.request(), reply("argument", "captured token", "captured cookie")
	tr.input("capture.har", fmt.Sprintf(`{"log":{"entries":[{"startedDateTime":"2026-01-01T00:00:00Z","request":{"method":"POST","url":"http://127.0.0.1/mcp",
		"headers":[{"name":"Authorization","value":"Bearer %s"}],"postData":{"text":%s}},"response":{"status":200,
		"headers":[{"name":"Set-Cookie","value":"id=%s"}],"content":{"mimeType":"application/json","text":%s}}}]}}`, token, rawjson.Quote(request), cookie, rawjson.Quote(all)))
	tr.input("server.log", "2026-01-01T00:00:00.000Z [s] [info] Message from client: "+request+"\n2026-01-01T00:00:01.000Z [s] [info] Message from server: "+reply("argument")+"\n")
	tr.input("curl.txt", "> POST /mcp HTTP/1.1\n> Host: 127.0.0.1\n> Authorization: Bearer "+token+"\n>\n< HTTP/1.1 200 OK\n< Content-Type: application/json\n< Set-Cookie: id="+cookie+"\n<\n"+reply("captured token", "captured cookie")+"\n")
}

func TestLeakFromNoCommand(t *testing.T) {
	t.Parallel()
	_, listing, _ := strings.Cut(newUser(t).run("--help").exits(0).stdout, "Examples:")
	commands := regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`).FindAllStringSubmatch(listing, -1)
	if len(commands) < len(leakLines) {
		t.Errorf("the help lists %d commands, and leakLines has %d", len(commands), len(leakLines))
	}
	sources := slices.Sorted(maps.Keys(credentialSources))
	for i, match := range commands {
		command := match[1]
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			if leakLines[command] == nil {
				t.Fatalf("leakLines has no line for %s", command)
			}
			// Each command meets a server over HTTP and one over stdio, and the seed says which.
			turn := i + int(*leakSeed%4)
			overHTTP, overStdio := sources[:4], sources[4:]
			if command == "proxy" {
				overHTTP = slices.DeleteFunc(slices.Clone(overHTTP), func(source string) bool { return source == "old SSE" })
			}
			trials := []trial{newTrial(t, overHTTP[turn%len(overHTTP)]), newTrial(t, overStdio[turn%len(overStdio)])}
			for _, tr := range trials {
				tr.prepare(command)
			}
			for n, line := range leakLines[command] {
				tryForms(trials, line, n == 0)
			}
			for _, tr := range trials {
				tr.sweep()
			}
		})
	}
}

// tryForms runs a line plainly in each trial. With all, it takes turns among them for the other forms.
func tryForms(trials []trial, line string, all bool) {
	for _, tr := range trials {
		if r := tr.try(line, "result"); strings.Contains(r.stderr, "unknown flag") && !strings.Contains(line, "--bogus") {
			r.failf("the line does not fit the command")
		}
	}
	if !all {
		return
	}
	words := strings.Fields(strings.TrimPrefix(line, "+"))
	help := trials[0].run(append(words[:min(2, len(words))], "--help")...).stdout
	for i, form := range outputForms[1:] {
		tr := trials[i%len(trials)]
		if form[0] == onPty && tr.stdin == "" || regexp.MustCompile(`(?m)^ +(-\w, )?`+form[0]+`\b`).MatchString(help) {
			tr.try(line, "result", form...)
		}
	}
}

func TestLeakFromNoReply(t *testing.T) {
	t.Parallel()
	for source := range credentialSources {
		t.Run(source, func(t *testing.T) {
			t.Parallel()
			tr := newTrial(t, source)
			offset := tr.random.IntN(len(outputForms))
			for i, manner := range parrotManners {
				line := "+call SERVER t ITEMS --no-input --answer secret=" + tr.marker("answer")
				traced := tr.try(line, manner, "-v", "--json", "--save", "saved").shows("[hidden]")
				if manner == "answered" && mcp.IsModern(tr.revision) {
					tr.repeated(traced, "answer")
				}
				tr.try(line, manner, outputForms[(i+offset)%len(outputForms)]...)
			}
			tr.try("+call SERVER t ITEMS --get result.content.0.text.@fromstr.@values.@reverse.0", "result").exits(0).shows("[hidden]")
			tr.swept(`history`, `cache/.*\.tools`, `saved/.*\.svg`, `saved/.*hidden`)
		})
	}
}

func TestLeakFromNoPrompt(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, "flags")
	tr.expect("unanswered")
	term := tr.onTerminal(append([]string{"call", tr.server, "t"}, tr.flags...)...).answer("[y/N] ", "y").expect("other").press(ctrlC)
	tr.repeated(tr.clean(term.wait()).shows("[hidden]"), tr.kinds...)

	// What is typed is on the screen by the user's own hand, so only the files are searched.
	tr.expect("result")
	shell := tr.onTerminal(append([]string{"shell", tr.server}, tr.flags...)...).answer("> ", "call t --get class").expect("ok\n")
	for _, line := range []string{"call t " + shellword.Join(tr.items()...), "call t note=" + tr.marker("token")} {
		shell.answer("> ", line+" --get class").expect("ok\n")
	}
	tr.swept(`\.inbox$`, `shell`)
	tr.repeated(shell.expect("> ").press(ctrlD).wait(), "argument", "token")
}
