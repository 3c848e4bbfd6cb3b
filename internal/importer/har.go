package importer

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/paste"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/secret"
	"mcpdig/internal/sse"
)

// An entry is one HTTP request of a HAR file.
type entry struct {
	exchange.Exchange
	verb string
	// events is set in place of the response's body, if that is a stream.
	events []sse.Event
	// unsaved is set when the response had a body that the file lacks.
	unsaved bool
	// fault is the browser's word for why the request failed.
	fault string
}

func (r *reader) readHAR(text string) error {
	if err := rawjson.Check(text); err != nil {
		return fmt.Errorf("the HAR file is not whole JSON (%w)\nit may have been edited or cut short; save it again", err)
	}
	var streams []*entry
	for raw := range gjson.Get(text, "log.entries").Values() {
		e := readEntry(raw)
		r.learnExchange(e.Exchange)
		switch {
		case e.verb == http.MethodPost && e.isMCP():
			r.post(e)
		case e.verb == http.MethodGet && len(e.events) > 0:
			streams = append(streams, e)
		default:
			r.learnSignIn(e)
			r.skip("not an MCP request")
		}
	}
	// A stream opens before the requests that it answers.
	for _, e := range streams {
		if s := r.sessionOf[sessionKey(e.postURL(), &e.Exchange)]; s != nil {
			s.hear(e.events)
		} else {
			r.skip("an event stream that answers no request in the file")
		}
	}
	return nil
}

func readEntry(raw gjson.Result) *entry {
	request, response := raw.Get("request"), raw.Get("response")
	content := response.Get("content")
	e := &entry{verb: strings.ToUpper(request.Get("method").Str), fault: cmp.Or(response.Get("_error").Str, response.Get("_failureText").Str)}
	e.Sent, e.Request = true, paste.Request(contentText(request.Get("postData")))
	e.Request.URL, e.Request.Header = request.Get("url").Str, readHeaders(request)
	e.Request.Method = cmp.Or(e.Request.Method, e.Request.Header.Get(mcp.HeaderMethod))
	e.Request.Name = cmp.Or(e.Request.Name, e.Request.Header.Get(mcp.HeaderName))
	e.Protocol = e.Request.Header.Get(mcp.HeaderRevision)
	e.Response = exchange.Response{Status: int(max(response.Get("status").Int(), 0)), Header: readHeaders(response), Body: contentText(content)}
	start := readTime(raw.Get("startedDateTime").Str)
	e.Timing = exchange.Timing{Start: start, Total: max(time.Duration(raw.Get("time").Float()*float64(time.Millisecond)), 0)}

	e.unsaved = e.Response.Body == "" && e.Response.Status != http.StatusAccepted && e.Response.Header.Get("Content-Length") != "0"
	if e.Response.Status/100 == 2 && paste.IsStream(cmp.Or(e.Response.Header.Get("Content-Type"), content.Get("mimeType").Str), e.Response.Body) {
		e.events, e.Response.Body = paste.Events(e.Response.Body), ""
	}
	if e.events == nil { // DevTools keeps them apart
		for event := range raw.Get("_eventSourceMessages").Values() {
			kind := strings.TrimPrefix(event.Get("eventName").Str, "message")
			e.events = append(e.events, sse.Event{Type: kind, Data: event.Get("data").Str})
		}
	}
	return e
}

func contentText(content gjson.Result) string {
	text := content.Get("text").Str
	if content.Get("encoding").Str != "base64" {
		return text
	}
	decoded, _ := base64.StdEncoding.DecodeString(text) // what is damaged is judged as far as it goes
	return string(decoded)
}

func readHeaders(message gjson.Result) http.Header {
	header := http.Header{}
	for field := range message.Get("headers").Values() {
		if name := field.Get("name").Str; name != "" && name[0] != ':' { // HTTP/2 spells the request line as headers
			header.Add(name, field.Get("value").Str)
		}
	}
	if header.Get("Cookie") == "" && header.Get("Set-Cookie") == "" {
		for cookie := range message.Get("cookies").Values() {
			header.Add("Cookie", cookie.Get("name").Str+"="+cookie.Get("value").Str)
		}
	}
	return header
}

// isMCP tells a POST to an MCP server from the rest, other JSON-RPC included.
func (e *entry) isMCP() bool {
	header, body := e.Request.Header, rawjson.Value(e.Request.Body)
	method := cmp.Or(e.Request.Method, body.Get("0.method").Str)
	switch {
	case strings.Contains(e.Request.Body, "grant_type=") && !rawjson.Valid(e.Request.Body): // some clients send MCP's headers to a token endpoint too
		return false
	case cmp.Or(header.Get(mcp.HeaderRevision), header.Get(mcp.HeaderSession), header.Get(mcp.HeaderMethod)) != "":
		return true
	case body == "":
		return rawjson.Value(e.Response.Body).Get("jsonrpc").Exists()
	}
	isRPC := body.Get("jsonrpc").Exists() || body.Get("0.jsonrpc").Exists()
	return isRPC && (method == "" || method == mcp.Initialize || method == mcp.Ping || strings.Contains(method, "/"))
}

// learnSignIn notes what goes to and comes from a token endpoint.
func (r *reader) learnSignIn(e *entry) {
	if e.verb != http.MethodPost {
		return
	}
	if !rawjson.Valid(e.Request.Body) {
		r.learn("?"+e.Request.Body, (*secret.Set).AddURL)
	}
	if form, _ := url.ParseQuery(e.Request.Body); form.Has("grant_type") {
		r.learn(form.Get("code"), (*secret.Set).Add)
	}
	r.learn(e.Response.Body, (*secret.Set).AddJSON)
}

func sessionKey(address string, ex *exchange.Exchange) string {
	return address + " " + cmp.Or(ex.Request.Header.Get(mcp.HeaderSession), ex.Response.Header.Get(mcp.HeaderSession))
}

func (r *reader) httpSession(ex *exchange.Exchange) *session {
	return r.session(sessionKey(ex.Request.URL, ex), ex.Request.URL)
}

// postURL returns where the requests went that a stream answers. HTTP+SSE names that in its first event.
func (e *entry) postURL() string {
	if base, err := url.Parse(e.Request.URL); err == nil && e.events[0].Type == "endpoint" {
		if endpoint, err := base.Parse(e.events[0].Data); err == nil {
			return endpoint.String()
		}
	}
	return e.Request.URL
}

func (r *reader) post(e *entry) {
	ex, status := &e.Exchange, e.Response.Status
	s, message := r.httpSession(ex), rawjson.Value(ex.Request.Body)
	isAnswer := ex.Request.Method == "" && (message.Get("result").Exists() || message.Get("error").Exists())
	if needsNoReply := isAnswer || strings.HasPrefix(ex.Request.Method, "notifications/"); needsNoReply && status < http.StatusBadRequest {
		if !isAnswer || s.Add(paste.Client, message, time.Time{}) == nil {
			r.skip(skipNotification)
		}
		return
	}
	if message == "" { // the id is not known either
		for _, event := range e.events {
			ex.Request.ID = cmp.Or(rawjson.Value(event.Data).Get("id").Raw, ex.Request.ID)
		}
	}
	s.Open(ex)
	switch {
	case len(e.events) > 0:
		s.hear(e.events)
	case status == http.StatusAccepted && !rawjson.Value(ex.Response.Body).Get("jsonrpc").Exists():
		ex.Response.Body = "" // the reply comes on a stream
	default:
		s.Close(ex)
		e.explainSilence()
	}
}

func (s *session) hear(events []sse.Event) {
	for _, event := range events {
		if message := rawjson.Value(event.Data); event.Type == "" && rawjson.Valid(event.Data) && message.Get("jsonrpc").Exists() {
			s.Add(paste.Server, message, time.Time{})
		}
	}
}

// explainSilence gives the cause where the file has no reply. Only a fault from
// before the connection stood shows that nothing was sent.
func (e *entry) explainSilence() {
	unsent := func(code string) { e.Sent, e.Failure = false, &exchange.Failure{Code: code, Message: e.fault} }
	switch status := e.Response.Status; {
	case e.Response.Body != "" || status >= http.StatusMultipleChoices:
	case status == 0 && e.fault == "net::ERR_CONNECTION_REFUSED":
		unsent(exchange.ConnectionRefused)
	case status == 0 && e.fault == "net::ERR_NAME_NOT_RESOLVED":
		unsent(exchange.DNS)
	case status == 0 && strings.HasPrefix(e.fault, "net::ERR_CERT_"):
		unsent(exchange.TLS)
	case e.fault != "":
		e.Exchange = unknownEnd(e.Exchange, "sent, no answer: "+e.fault)
	case status != 0 && e.unsaved:
		e.Exchange = unknownEnd(e.Exchange, "the server answered, but the HAR file was saved without the reply's body")
	}
}

// readTime takes the spellings of ISO 8601 that name a zone, and returns the zero time for any other.
func readTime(text string) time.Time {
	text = strings.Replace(text, " ", "T", 1)
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		at, _ = time.Parse("2006-01-02T15:04:05Z0700", text)
	}
	return at
}
