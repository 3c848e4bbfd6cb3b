package render

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/record"
	"mcpdig/internal/secret"
	"mcpdig/internal/shellword"
)

const (
	openingRequest = `{"jsonrpc":"2.0","id":"init","method":"initialize","params":` +
		`{"protocolVersion":%s,"capabilities":{},"clientInfo":{"name":"curl","version":"0"}}}`
	openingNotice = `{"jsonrpc":"2.0","method":"` + mcp.Initialized + `"}`
	// nextWord starts a line of CurlCommand. No quoted word holds a line break.
	nextWord = " \\\n  "
)

// Script prints a shell script that sends the first round of each record again.
// What was hidden is read from variables, and the script stops where one is unset.
func (p *Printer) Script(records []record.Record) {
	p.out(func(g *page) {
		for i, r := range records {
			if i > 0 {
				g.line()
			}
			g.script(r)
		}
	})
}

func (g *page) script(r record.Record) {
	v := r.Verdict
	g.comment(r.Method, r.Name, string(utcTime(r.Time)), cmp.Or(v.RequestID, r.ID))
	g.comment("Then:", cmp.Or(v.Code, string(v.Class))+", ran:", string(v.Ran))
	ex, ok := r.First()
	if !ok && len(r.Exchanges) > 0 { // the handshake is what failed
		ex = r.Exchanges[len(r.Exchanges)-1]
	}
	if ex.Request.Body == "" || ex.Request.CutFrom > 0 && !rawjson.Valid(ex.Request.Body) {
		g.comment("The record lacks the body of the request, so there is nothing to send.")
		return
	}
	if len(r.Exchanges) > 1 {
		g.comment("This is the first of", fmt.Sprint(len(r.Exchanges)), "rounds. The later ones were answers that cannot be used twice.")
	}
	var opening []string
	if !mcp.IsModern(ex.Protocol) && ex.Request.Method != mcp.Initialize && (ex.Protocol != "" || !r.Settings.Raw) {
		g.comment("This revision needs a handshake, which comes first.")
		opening = []string{fmt.Sprintf(openingRequest, rawjson.Quote(cmp.Or(ex.Protocol, mcp.Legacy))), openingNotice}
	}
	var commands string
	if ex.Request.URL == "" && ex.Request.Header == nil {
		commands = g.stdioCommands(r, opening, ex.Request.Body)
	} else {
		commands = g.httpCommands(r, opening, ex)
	}
	commands, variables := withPlaceholders(commands)
	if len(variables) > 0 {
		g.comment("Set these to the values that were hidden:", strings.Join(variables, ", "))
	}
	g.lines(commands)
}

// comment keeps to characters that do nothing in a shell that takes # for a command, as zsh does at its prompt.
func (g *page) comment(parts ...string) {
	text := strings.Join(strings.Fields(g.hide(strings.Join(parts, " "))), " ")
	g.line("# ", safe(notInert().ReplaceAllString(text, "_")))
}

func (g *page) stdioCommands(r record.Record, opening []string, body string) string {
	line, isStdio := strings.CutPrefix(r.Settings.Address, "stdio:")
	words, err := shellword.Split(line)
	program := shellword.Join(words...)
	if r.Origin == record.Imported || !isStdio || err != nil {
		g.comment("Set MCP_COMMAND to the command that starts the server.")
		program = `sh -c "${MCP_COMMAND:?}"`
	}
	g.comment("The pause keeps the input of the server open for its reply.")
	lines := []string{"{"}
	if rawjson.Valid(body) {
		body = string(rawjson.Value(body).Compact()) // a log may have spread it over lines
	}
	for _, message := range append(opening, body) {
		lines = append(lines, CurlCommand(exchange.Request{Body: message}))
	}
	return strings.Join(lines, "\n  ") + "\n  sleep 2\n} | " + program
}

func (g *page) httpCommands(r record.Record, opening []string, ex exchange.Exchange) string {
	request := ex.Request
	request.Header = resendable(request.Header)
	// An imported file has no say in where credentials go, and the demo server is gone.
	ownURL := r.Origin != record.Imported && r.Settings.Address != "demo"
	if !ownURL {
		g.comment("Set MCP_URL to the address of the server.", string(around("The record says ", safe(request.URL), "")))
		request.URL = "MCP_URL"
	}
	if ex.Response.Status == http.StatusAccepted && request.ID != "" {
		g.comment("This server speaks HTTP+SSE: the address lasts only while an event stream is open, and the reply comes there.")
		opening = nil
	}
	curl := func(body string, header http.Header) string {
		command := CurlCommand(exchange.Request{URL: request.URL, Header: header, Body: body})
		if !ownURL {
			command = strings.Replace(command, "--url MCP_URL"+nextWord, `--url "${MCP_URL:?}"`+nextWord, 1)
		}
		return command
	}
	if opening == nil {
		return curl(request.Body, request.Header)
	}
	// curl leaves the header out if the server named no session.
	const inSession = nextWord + `-H "` + mcp.HeaderSession + `: $session"`
	unversioned := request.Header.Clone()
	unversioned.Del(mcp.HeaderRevision)
	return "session=$(" + curl(opening[0], unversioned) + nextWord + `| tr -d '\r' | awk 'tolower($1) == "mcp-session-id:" { print $2 }')` + "\n" +
		curl(opening[1], request.Header) + inSession + " >/dev/null\n" +
		curl(request.Body, request.Header) + inSession
}

// resendable leaves out the headers that belonged to one connection, one request or a browser.
func resendable(recorded http.Header) http.Header {
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	for name, values := range recorded {
		switch name {
		case "Host", "Connection", "Content-Length", "Transfer-Encoding", "Accept-Encoding", "Referer", mcp.HeaderSession, mcp.HeaderRequestID:
		default:
			// To curl, a header that starts with @ names a file.
			if !strings.HasPrefix(name, "Sec-") && !strings.HasPrefix(name, "@") {
				header[name] = values
			}
		}
	}
	return header
}

var (
	notInert   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[^\w ./:@,+-]`) })
	quotedWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\'|\$?'[^']*'`) })
	// withheld matches a mark with the name that comes before it, if one does.
	withheld = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:(?:` + mcp.HeaderParamPrefix + `)?([A-Za-z][\w-]*)[\\":= ]+(?:(?:Bearer|Basic|DPoP) )?)?(` +
			regexp.QuoteMeta(secret.Hidden) + `|\[cut: [\w ]*\])`)
	})
)

// withPlaceholders puts a variable in the place of each value that commands lack, and names them.
func withPlaceholders(commands string) (filled string, variables []string) {
	named := map[string]bool{}
	filled = quotedWord().ReplaceAllStringFunc(commands, func(word string) string {
		reopen, uses := word[:strings.IndexByte(word, '\'')+1], map[string]int{}
		return withheld().ReplaceAllStringFunc(word, func(match string) string {
			parts := withheld().FindStringSubmatch(match)
			name := "HIDDEN_" + strings.ToUpper(strings.ReplaceAll(cmp.Or(parts[1], "value"), "-", "_"))
			if uses[name]++; uses[name] > 1 {
				name += fmt.Sprint("_", uses[name])
			}
			if !named[name] {
				variables, named[name] = append(variables, name), true
			}
			return strings.TrimSuffix(match, parts[2]) + `'"${` + name + `:?}"` + reopen
		})
	})
	return filled, variables
}
