package e2e

import (
	"encoding/xml"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"mcpdig/internal/mcp"
)

// trapJSON is a string that would act on a terminal, a shell, a page or a CI runner.
const trapJSON = `"::error::forged\u001b]0;x\u0007\u001b[2J\u009b2J\u202e` + "\xff" + `\r\n  ::error::forged ##[error]forged\n` +
	"```" + `\n# forged <script>]]>&'$(touch forged)` + "`touch forged`" + `\\"`

// trapped returns a server that puts the trap in every field it can.
func trapped(t *testing.T, trap string) *scripted {
	const (
		blocks = `{"type":"text","text":§},{"type":"image","data":"AA==","mimeType":§},{"type":"resource_link","uri":§,"name":§},` +
			`{"type":"resource","resource":{"uri":§,"text":§}}`
		form = `{"type":"object","required":[§],"properties":{§:{"type":"string","title":§,"description":§,"format":§,"pattern":§,"default":§,"enum":[§]}}}`
		log  = `{"jsonrpc":"2.0","method":"notifications/message","params":{"level":§,"logger":§,"data":§}}`
	)
	fill := strings.NewReplacer("§", trap).Replace
	s := newScripted(t, mcp.Modern)
	for method, result := range map[string]string{
		mcp.Discover: `{"supportedVersions":["2026-07-28",§],"instructions":§,"capabilities":{"tools":{},"prompts":{},"resources":{},§:{}},` +
			`"_meta":{"` + mcp.MetaServerInfo + `":{"name":§,"title":§,"version":§,"websiteUrl":§}}}`,
		mcp.ListTools:     `{"tools":[{"name":§,"inputSchema":{"type":§}},{"name":"t","title":§,"description":§,"inputSchema":` + form + `,"outputSchema":` + form + `}]}`,
		mcp.ListResources: `{"resources":[{"uri":§,"name":§,"description":§,"mimeType":§}]}`,
		mcp.ListTemplates: `{"resourceTemplates":[{"uriTemplate":§,"name":§}]}`,
		mcp.ListPrompts:   `{"prompts":[{"name":§,"description":§,"arguments":[{"name":§,"description":§}]}]}`,
		mcp.GetPrompt:     `{"description":§,"messages":[{"role":§,"content":{"type":"text","text":§}}]}`,
		mcp.ReadResource:  `{"contents":[{"uri":§,"text":§},{"uri":§,"mimeType":§,"blob":"AA=="}]}`,
		mcp.GetTask:       `{"taskId":§,"status":"failed","statusMessage":§,"error":{"code":1,"message":§}}`,
	} {
		s.on(method, replyResult(fill(result)))
	}
	s.on(mcp.Listen, func(x *turn) { x.send(fill(log)); x.fail(200, fill(`{"code":-32602,"message":§}`)) })
	return s.on(mcp.CallTool, func(x *turn) {
		x.setHeader("X-Request-Id", "##[error]\xc2\x9b\xff")
		x.send(fill(log))
		x.send(fill(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1,"progress":1,"message":§}}`))
		switch x.get("params.name").Str {
		case "fault":
			x.fail(200, fill(`{"code":1,"message":§,"data":{§:§}}`))
		case "envelope":
			x.result(fill(`{"content":[],"structuredContent":{"error":{"code":§,"message":§,"details":{§:§}},"request_id":§}}`))
		case "question":
			x.result(fill(`{"resultType":"input_required","inputRequests":{§:{"method":"elicitation/create","params":{"message":§,"requestedSchema":` + form + `}}}}`))
		default:
			x.result(fill(`{"isError":true,"content":[` + blocks + `]}`))
		}
	})
}

func trappedCommands(u *user, server string) [][]string {
	commands := slices.DeleteFunc(talkers(u, server), func(args []string) bool { return args[0] == "diff" })
	for _, tool := range []string{"t", "fault", "envelope", "question"} {
		commands = append(commands, []string{"call", server, tool, "-v", "--no-input"}, []string{"show", "last"},
			[]string{"export", "last", "--format", "markdown"}, []string{"call", server, tool, "--json", "--no-input"})
	}
	return append(commands, []string{"history"}, []string{"diff", "demo", server}, []string{"export", "last"})
}

// harmless checks that text would not act on a terminal.
func (r result) harmless(text string) {
	r.t.Helper()
	acts := func(c rune) bool {
		return unicode.IsControl(c) && c != '\n' && c != '\t' || unicode.Is(unicode.Bidi_Control, c)
	}
	if at := strings.IndexFunc(text, acts); at >= 0 || !utf8.ValidString(text) {
		r.failf("a terminal would act on %.80q", text[max(at-20, 0):])
	}
}

// inert checks that the output would not act on a terminal or a CI runner.
func (r result) inert() result {
	r.t.Helper()
	r.harmless(r.stdout + r.stderr)
	if order := regexp.MustCompile(`(?m)^\s*::error::.*|##\[.*`).FindString(r.stdout + "\n" + r.stderr); order != "" {
		r.failf("a CI runner would obey %.80q", order)
	}
	return r
}

func TestHostileTextOnATerminal(t *testing.T) {
	t.Parallel()
	u := newUser(t, "NO_COLOR=1")
	ours := regexp.MustCompile(`\r\n|\r⋯|\r +\r`) // a line's end, and the progress bar
	for _, args := range trappedCommands(u, trapped(t, trapJSON).http()) {
		if args[0] != "shell" { // its editor has escapes of its own
			term := u.onTerminal(args...)
			term.wait().survives().shows("forged").harmless(ours.ReplaceAllString(term.raw(), ""))
		}
	}
}

func TestHostileTextInALog(t *testing.T) {
	t.Parallel()
	u, server := newUser(t), trapped(t, trapJSON).http()
	for _, args := range trappedCommands(u, server) {
		r := u.run(args...).survives().shows("forged")
		payload := args[0] == "read" || args[0] == "prompt" || args[0] == "snapshot" || slices.Contains(args, "--json")
		if payload { // data for a program, as received
			r.stdout = ""
		}
		r.inert()
	}
	for _, args := range [][]string{{"check", server}, {"test", "suite.yaml", "--server", server}} {
		r := u.run(append(args, "--github", "--junit", "junit.xml")...).exits(1).shows("::error ")
		r.stderr = regexp.MustCompile(`(?m)^::(error|warning|notice) .*`).ReplaceAllString(r.stderr, "")
		r.inert()
		report, err := os.ReadFile(filepath.Join(u.dir, "junit.xml"))
		must(t, err)
		must(t, xml.Unmarshal(report, new(struct{})))
		if strings.Contains(string(report), "<script>") {
			t.Errorf("the report holds markup: %s", report)
		}
	}
}

func TestHostileTextInCommandsAndMarkdown(t *testing.T) {
	t.Parallel()
	trap := strings.ToValidUTF8(trapJSON, "") // an argument must be text
	s, u := trapped(t, trap), newUser(t)
	server := s.http()
	_, example, _ := strings.Cut(u.run("tools", server, "t").stdout, "\nCall\n")
	u.run("call", server, "fault", "k:="+trap)
	for _, command := range []string{example, u.run("export", "last", "--format", "curl").stdout} {
		before := len(s.got(mcp.CallTool))
		bash := exec.CommandContext(t.Context(), "bash", "-c", command)
		bash.Dir, bash.Env = u.dir, u.env
		output, _ := bash.CombinedOutput() // the call fails
		calls := s.got(mcp.CallTool)[before:]
		if _, err := os.Stat(filepath.Join(u.dir, "forged")); err == nil || len(calls) != 1 || !strings.Contains(calls[0].body, "##[error]forged") {
			t.Errorf("the text did not stay as it was in %s\n%s", command, output)
		}
	}
	ticket := u.run("export", "last", "--format", "markdown").shows("forged")
	ticket.stdout = regexp.MustCompile("(?ms)^````\\w+$.*?^````$|```` .*? ````").ReplaceAllString(ticket.stdout, "")
	ticket.hides("<script>", "# forged")
}

func TestHostileNamesStayInTheirFolder(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	var blocks []string
	for _, uri := range []string{`"file:///../../up"`, `"../up"`, `"a:..%2f..%2fup"`, `"a:///..\\..\\up"`, `"file://` + u.dir + `/up"`,
		`"a:///.bashrc"`, `"a:///-rf"`, `"a:///.."`, `"a:///link.txt"`, `"a:///` + strings.Repeat("x", 5000) + `"`, trapJSON} {
		blocks = append(blocks, `{"type":"resource","resource":{"uri":`+uri+`,"mimeType":"a/../../b","text":"planted"}}`)
	}
	out := filepath.Join(u.dir, "a", "out")
	must(t, os.MkdirAll(out, 0o700))
	must(t, os.Symlink("../up", filepath.Join(out, "link.txt")))
	server := newScripted(t, mcp.Modern).on(mcp.CallTool, replyResult(`{"content":[`+strings.Join(blocks, ",")+`]}`)).http()
	u.run("call", server, "t", "--save", out, "--no-history").exits(0)
	saved := 0
	must(t, filepath.WalkDir(u.dir, func(path string, entry fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); string(content) == "planted" {
			if saved++; filepath.Dir(path) != out || strings.ContainsAny(entry.Name()[:1], ".-") {
				t.Errorf("%q was written", path)
			}
		}
		return err
	}))
	if saved != len(blocks) {
		t.Errorf("%d of %d were saved", saved, len(blocks))
	}
}

func TestHostileRedirectNeverReachesTheCallbackPage(t *testing.T) {
	t.Parallel()
	s, i := newScripted(t, mcp.Modern), &issuer{}
	i.url = strings.TrimSuffix(s.listen(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			i.ServeHTTP(w, r)
			return
		}
		fmt.Fprintf(w, `{"issuer":"%[1]s","authorization_endpoint":"%[1]s/authorize","token_endpoint":"%[1]s/token",
			"registration_endpoint":"%[1]s/register","code_challenge_methods_supported":["S256"]}`, i.url)
	})), "/mcp")
	term := newUser(t, "BROWSER=true").onTerminal("login", s.listen(i.protect(s))).expect("/authorize?", "\n")
	link, err := url.Parse(regexp.MustCompile(`\S+/authorize\S+`).FindString(term.screen()))
	must(t, err)
	const markup = "<script>forged\x1b[2J"
	refusal := url.Values{"state": link.Query()["state"], "error": {markup}, "error_description": {markup}}
	response, err := http.Get(link.Query().Get("redirect_uri") + "?" + refusal.Encode())
	must(t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must(t, err)
	if !strings.Contains(string(page), "Sign-in failed") || strings.Contains(string(page), "forged") {
		t.Errorf("the page is %s", page)
	}
	if r := term.wait().exits(6).shows("forged"); strings.Contains(term.raw(), markup) {
		r.failf("an escape reached the terminal")
	}
}
