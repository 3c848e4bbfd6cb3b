package e2e

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"

	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
)

// The program telltale-server is scripted-server, but adds to each message how it was started.
func init() {
	programs["telltale-server"] = func() {
		start := rawjson.Marshal(append(os.Environ(), os.Args...))
		r, w, _ := os.Pipe()
		go func(stdin io.Reader) {
			defer w.Close()
			for lines := bufio.NewScanner(stdin); lines.Scan(); {
				fmt.Fprintln(w, strings.Replace(lines.Text(), "{", `{"started":`+string(start)+",", 1))
			}
		}(os.Stdin)
		os.Stdin, os.Args = r, os.Args[:2]
		runPuppet()
	}
}

// A parrot is a server that repeats every credential it is given, wherever a reply has room for text.
type parrot struct {
	*scripted
	sleuth *sleuth

	lock sync.Mutex
	// manner is how it answers, one of parrotManners.
	manner string
	// heard holds the kinds of marker that came in, and echoed those that went back.
	heard, echoed map[string]string
}

var parrotManners = []string{"result", "tool error", "envelope", "rpc error", "http error", "refusal", "answered", "unanswered", "task", "files", "cut"}

func newParrot(s *sleuth, revision string) *parrot {
	p := &parrot{scripted: newScripted(s.t, revision), sleuth: s}
	p.expect("result")
	for _, method := range []string{mcp.Discover, mcp.Initialize, mcp.ListTools, mcp.ListPrompts, mcp.ListResources, mcp.ListTemplates, mcp.Listen, http.MethodGet} {
		p.on(method, func(x *turn) { p.describe(x, p.echo(x)) })
	}
	for _, method := range []string{mcp.CallTool, mcp.ReadResource, mcp.GetPrompt, mcp.GetTask, mcp.CancelTask} {
		p.on(method, func(x *turn) { p.answer(x, p.echo(x)) })
	}
	return p
}

// expect readies the server for another command, which knows only its own credentials.
func (p *parrot) expect(manner string) {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.manner, p.heard, p.echoed = manner, map[string]string{}, map[string]string{}
}

// repeated fails the test unless each kind of marker came in and, unless it is short, went back.
func (p *parrot) repeated(r result, kinds ...string) {
	p.t.Helper()
	p.lock.Lock()
	defer p.lock.Unlock()
	for _, kind := range kinds {
		if p.heard[kind] == "" || p.echoed[kind] == "" && !strings.HasPrefix(kind, "short") {
			r.failf("the %s did not reach the server and come back (%s)", kind, p.manner)
		}
	}
}

func (p *parrot) hear(x *turn) map[string]string {
	_, password, _ := (&http.Request{Header: x.header}).BasicAuth()
	_, proxyPassword, _ := (&http.Request{Header: http.Header{"Authorization": x.header["Proxy-Authorization"]}}).BasicAuth()
	kinds := p.sleuth.kindsIn(fmt.Sprintln(x.url, x.header, x.body, password, proxyPassword))
	if x.w != nil {
		x.setHeader("Set-Cookie", "session="+p.sleuth.marker("server's cookie")+"; Path=/")
		kinds["server's cookie"] = "set"
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	maps.Copy(p.heard, kinds)
	return maps.Clone(p.heard)
}

// echo returns the text that gives it all away, having put that in the headers or on stderr.
func (p *parrot) echo(x *turn) string {
	text := p.sleuth.echoOf(p.hear(x))
	p.lock.Lock()
	maps.Copy(p.echoed, p.sleuth.kindsIn(text))
	p.lock.Unlock()
	x.setHeader("X-Request-Id", text[:strings.IndexByte(text, ',')])
	x.setHeader("X-Debug", text)
	if x.process != nil {
		x.process.do(order{Stderr: []byte(text + "\n"), Stdout: []byte("noise " + text + "\n")})
	}
	return text
}

// withEcho puts text for each ECHO in a JSON template, and for INNER a string with JSON that holds it.
func withEcho(template, text string) string {
	quoted := string(rawjson.Quote(text))
	return strings.NewReplacer("ECHO", quoted, "INNER", string(rawjson.Quote(`{"echo":`+quoted+`}`))).Replace(template)
}

func (p *parrot) describe(x *turn, text string) {
	const capabilities = `"instructions":ECHO,"capabilities":{"tools":{"listChanged":true},"prompts":{},"resources":{},"logging":{}}`
	switch modern := mcp.IsModern(p.revision); {
	case x.method == mcp.Discover && modern:
		x.result(withEcho(`{"supportedVersions":["2026-07-28"],`+capabilities+`,"_meta":{"`+mcp.MetaServerInfo+`":{"name":ECHO,"version":"1"}}}`, text))
	case x.method == mcp.Initialize && !modern:
		x.result(withEcho(`{"protocolVersion":"`+p.revision+`",`+capabilities+`,"serverInfo":{"name":ECHO,"version":"1"}}`, text))
		if x.w == nil {
			p.notify(x, text)
		}
	case strings.Contains(x.url, "/.well-known/"):
		x.respond(http.StatusNotFound, text)
	case x.method == mcp.Listen, x.method == http.MethodGet:
		p.notify(x, text)
		x.hang()
	case x.method == mcp.ListTools:
		x.result(withEcho(parrotTools, text))
	case mcp.ListField[x.method] != "":
		x.result(withEcho(`{"`+mcp.ListField[x.method]+`":[{"name":"p","uri":"x://r","uriTemplate":"x://{r}","description":ECHO}]}`, text))
	default:
		usually(x)
	}
}

const parrotTools = `{"ttlMs":0,"tools":[{"name":"t","description":ECHO,"inputSchema":{"type":"object","properties":{` +
	`"password":{"type":"string","x-mcp-header":"Tenant"},"passphrase":{"type":"string","x-mcp-header":"Region"},` +
	`"note":{"description":ECHO,"enum":[ECHO],"default":ECHO}}}}]}`

func (p *parrot) notify(x *turn, text string) {
	meta := `"_meta":{"io.modelcontextprotocol/subscriptionId":` + x.get("id").Raw + `},`
	if !x.get("id").Exists() {
		meta = ""
	}
	x.send(withEcho(`{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"error","logger":ECHO,"data":{"said":ECHO}}}`, text))
	x.send(withEcho(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed","params":{`+meta+`"why":ECHO}}`, text))
}

func (p *parrot) answer(x *turn, text string) {
	p.lock.Lock()
	manner := p.manner
	p.lock.Unlock()
	const content = `"content":[{"type":"text","text":INNER}],"contents":[{"uri":"x://r","text":ECHO}],"messages":[{"role":"user","content":{"type":"text","text":ECHO}}]`
	result := func(template string) { x.result(withEcho(template, text)) }
	switch {
	case x.method == mcp.GetTask || x.method == mcp.CancelTask:
		result(taskJSON("completed", `"resultType":"complete","statusMessage":ECHO,"result":{`+content+`}`))
	case manner == "task":
		result(taskJSON("working", `"resultType":"task","statusMessage":ECHO`))
	case manner == "tool error":
		result(`{"isError":true,` + content + `}`)
	case manner == "envelope":
		result(`{"structuredContent":{"error":{"code":ECHO,"message":ECHO,"details":[ECHO]},"request_id":ECHO}}`)
	case manner == "rpc error":
		x.fail(http.StatusOK, withEcho(`{"code":-32603,"message":ECHO,"data":{ECHO:INNER}}`, text))
	case manner == "http error" && x.w != nil:
		replyHTTP(http.StatusBadGateway, "<html>"+text, "Content-Type", "text/html")(x)
	case manner == "http error" && x.process != nil:
		x.exit(1, strings.Repeat(text, 1+(70<<10)/len(text)))
	case manner == "refusal" && x.w != nil:
		replyHTTP(http.StatusForbidden, withEcho(`{"error":"denied","error_description":ECHO}`, text),
			"WWW-Authenticate", fmt.Sprintf(`Bearer error="denied", error_description="%s"`, url.QueryEscape(text[:strings.IndexByte(text, ',')])))(x)
	case manner == "unanswered", manner == "answered" && !x.get("params.inputResponses").Exists():
		field := map[string]string{"answered": "secret", "unanswered": "other"}[manner]
		result(`{"resultType":"input_required","requestState":ECHO,"inputRequests":{"q":{"method":"elicitation/create","params":{"message":ECHO,` +
			`"requestedSchema":{"type":"object","required":["` + field + `"],"properties":{"` + field + `":{"type":"string","description":ECHO}}}}}}}`)
	case manner == "files":
		first, _, _ := strings.Cut(text, ",")
		result(`{"content":[{"type":"resource","resource":{"uri":"x://r/` + url.PathEscape(first) + `","text":ECHO}},` +
			`{"type":"image","mimeType":"image/svg+xml","data":"` + base64.StdEncoding.EncodeToString([]byte(">"+first)) + `"}]}`)
	case manner == "cut" && x.w != nil:
		x.setHeader("Content-Length", "100000")
		x.respond(http.StatusOK, `{"jsonrpc":"2.0","result":{"text":"`+text[:16])
	default:
		x.send(withEcho(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progress":1,"message":ECHO,"progressToken":`+
			string(rawjson.Quote(x.get("params._meta.progressToken").String()))+`}}`, text))
		x.send(withEcho(`{"jsonrpc":"2.0","id":"own","method":ECHO}`, text))
		p.notify(x, text)
		result(`{` + content + `}`)
	}
}
