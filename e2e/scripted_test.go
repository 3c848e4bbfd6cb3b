package e2e

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"mcpdig/internal/mcp"
)

// A scripted is an MCP server that behaves as a test tells it, and notes what it gets.
// Left alone it shakes hands in its revision, lists the tool t, and answers a call with "done".
//
//	s := newScripted(t, mcp.Modern).on(mcp.CallTool, replyHTTP(429, `{}`), replyText("sent"))
//	newUser(t).run("call", s.http(), "t", "--retry", "1").prints("sent\n")
//	s.gotTimes(mcp.CallTool, 2)
type scripted struct {
	t        *testing.T
	revision string

	mu       sync.Mutex
	acts     map[string][]act
	requests []*turn
	// changed is closed and replaced whenever a request comes in.
	changed chan struct{}
	// stream writes to the event stream of HTTP+SSE.
	stream func(text string)
}

// An act is what the server does about one request.
type act func(*turn)

// clientReply stands for the method of the client's reply to a request of the server's.
const clientReply = "(reply)"

func newScripted(t *testing.T, revision string) *scripted {
	return &scripted{t: t, revision: revision, acts: map[string][]act{}, changed: make(chan struct{})}
}

// on sets the acts for the requests of a method, in order. The last one repeats.
// GET and DELETE count as methods.
func (s *scripted) on(method string, acts ...act) *scripted {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.acts[method] = acts
	return s
}

// lists sets the tools, each as JSON.
func (s *scripted) lists(tools string) *scripted {
	return s.on(mcp.ListTools, replyResult(`{"tools":[`+tools+`]}`))
}

// got returns the requests of a method so far, or all of them for "".
func (s *scripted) got(method string) []*turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(x *turn) bool { return method != "" && x.method != method })
}

// gotTimes is got, and ends the test unless there were exactly n.
func (s *scripted) gotTimes(method string, n int) []*turn {
	s.t.Helper()
	got := s.got(method)
	if len(got) != n {
		s.t.Fatalf("the server got %q %d times, want %d; in all it got %q", method, len(got), n, s.methods())
	}
	return got
}

func (s *scripted) methods() []string {
	var methods []string
	for _, x := range s.got("") {
		methods = append(methods, x.method)
	}
	return methods
}

// await returns the first request of a method once it has come, or an empty turn if the test ends first.
func (s *scripted) await(method string) *turn {
	for limit := time.After(hung); ; {
		s.mu.Lock()
		changed := s.changed
		s.mu.Unlock()
		if got := s.got(method); len(got) > 0 {
			return got[0]
		}
		select {
		case <-changed:
		case <-s.t.Context().Done():
			return &turn{}
		case <-limit:
			s.t.Errorf("the server never got %s, only %q", method, s.methods())
			return &turn{}
		}
	}
}

// take notes a request, and returns what to do about it.
func (s *scripted) take(x *turn) act {
	x.server, x.method = s, cmp.Or(x.method, x.get("method").Str, clientReply)
	if !mcp.IsModern(s.revision) && x.method == mcp.ListTools && x.header.Get(mcp.HeaderRevision) == mcp.Modern {
		return replyError(http.StatusBadRequest, `{"code":-32000,"message":"not initialized"}`) // it came beside the probe
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, x)
	close(s.changed)
	s.changed = make(chan struct{})
	acts := s.acts[x.method]
	if len(acts) == 0 {
		return usually
	}
	if len(acts) > 1 {
		s.acts[x.method] = acts[1:]
	}
	return acts[0]
}

// usually is the act of a well-behaved server.
func usually(x *turn) {
	const capabilities, identity = `"capabilities":{"tools":{},"logging":{}}`, `{"name":"scripted","version":"1"}`
	revision := x.server.revision
	switch modern := mcp.IsModern(revision); {
	case x.method == http.MethodGet:
		x.respond(http.StatusMethodNotAllowed, "")
	case x.method == clientReply || !x.get("id").Exists():
		x.respond(http.StatusAccepted, "")
	case x.method == mcp.Discover && modern:
		x.result(fmt.Sprintf(`{"supportedVersions":[%q],%s,"_meta":{%q:%s}}`, revision, capabilities, mcp.MetaServerInfo, identity))
	case x.method == mcp.Initialize && !modern:
		x.setHeader(mcp.HeaderSession, "s-"+strconv.Itoa(len(x.server.got(mcp.Initialize))))
		x.result(fmt.Sprintf(`{"protocolVersion":%q,%s,"serverInfo":%s}`, revision, capabilities, identity))
	case x.method == mcp.ListTools:
		x.result(`{"tools":[{"name":"t","inputSchema":{"type":"object"}}]}`)
	case x.method == mcp.CallTool:
		x.text("done")
	case x.method == mcp.Ping || x.method == mcp.SetLogLevel:
		x.result(`{}`)
	default:
		x.fail(http.StatusBadRequest, `{"code":-32601,"message":"no such method"}`)
	}
}

// over serves on "http", "sse" or "stdio", and returns the SERVER argument.
func (s *scripted) over(transport string) string {
	return map[string]func() string{"http": s.http, "sse": s.oldSSE, "stdio": s.stdio}[transport]()
}

// http serves Streamable HTTP, on any path, and returns the URL.
func (s *scripted) http() string { return s.listen(s) }

func (s *scripted) listen(handler http.Handler) string {
	server := httptest.NewServer(handler)
	s.t.Cleanup(server.Close)
	return server.URL + "/mcp"
}

func (s *scripted) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := httpTurn(w, r)
	s.take(x)(x)
}

func httpTurn(w http.ResponseWriter, r *http.Request) *turn {
	body, _ := io.ReadAll(r.Body) // a test sees what came
	x := &turn{body: string(body), header: r.Header, url: r.RequestURI, gone: r.Context().Done(), w: w}
	if r.Method != http.MethodPost {
		x.method = r.Method
	}
	return x
}

// endOfStream, written to the stream of HTTP+SSE, closes it.
const endOfStream = "(end of stream)"

// oldSSE serves the HTTP+SSE transport of 2024, and returns the URL of its stream.
func (s *scripted) oldSSE() string {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /mcp", func(w http.ResponseWriter, r *http.Request) {
		x, texts := httpTurn(w, r), make(chan string)
		s.mu.Lock()
		s.stream = func(text string) {
			select {
			case texts <- text:
			case <-x.gone:
			}
		}
		s.mu.Unlock()
		for text := "event: endpoint\ndata: /messages?session=1\n\n"; text != endOfStream; {
			x.write(text)
			select {
			case text = <-texts:
			case <-x.gone:
				return
			}
		}
	})
	routes.HandleFunc("POST /messages", func(w http.ResponseWriter, r *http.Request) {
		x := httpTurn(w, r)
		s.mu.Lock()
		x.w, x.out, x.gone = nil, s.stream, s.t.Context().Done()
		s.mu.Unlock()
		go s.take(x)(x)
		w.WriteHeader(http.StatusAccepted)
		_, _ = io.WriteString(w, "Accepted")
	})
	return s.listen(routes)
}

// A turn is one request that the server got, and the means to answer it.
type turn struct {
	server            *scripted
	method, body, url string
	header            http.Header
	// gone is closed when the client hangs up.
	gone <-chan struct{}

	// Over Streamable HTTP a turn has w. Elsewhere it has out, the one stream for all replies.
	w         http.ResponseWriter
	streaming bool
	out       func(text string)
	// process is set over stdio.
	process *puppet
}

// get reads a gjson path from the request.
func (x *turn) get(path string) gjson.Result { return gjson.Get(x.body, path) }

// setHeader, like a status, means nothing outside Streamable HTTP.
func (x *turn) setHeader(name, value string) {
	if x.w != nil {
		x.w.Header().Set(name, value)
	}
}

// write puts text on the stream as it is. Over HTTP, that opens an event stream.
func (x *turn) write(text string) {
	if x.w == nil {
		x.out(text)
		return
	}
	x.streaming = true
	x.setHeader("Content-Type", "text/event-stream")
	_, _ = io.WriteString(x.w, text)
	_ = http.NewResponseController(x.w).Flush()
}

// send puts one message on the stream.
func (x *turn) send(message string) {
	if x.process != nil {
		x.write(message + "\n")
	} else {
		x.write("data: " + message + "\n\n")
	}
}

// respond gives the last word: an HTTP response, or one more message on a stream.
func (x *turn) respond(status int, body string) {
	switch {
	case x.w != nil && !x.streaming:
		x.setHeader("Content-Type", cmp.Or(x.w.Header().Get("Content-Type"), "application/json"))
		x.w.WriteHeader(status)
		_, _ = io.WriteString(x.w, body)
	case body != "":
		x.send(body)
	}
}

// reply returns the message that answers the request with a "result" or an "error".
func (x *turn) reply(key, value string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%q:%s}`, cmp.Or(x.get("id").Raw, "null"), key, value)
}

func (x *turn) result(result string) { x.respond(http.StatusOK, x.reply("result", result)) }
func (x *turn) text(text string)     { x.result(textResult(text)) }

func (x *turn) fail(status int, rpcError string) { x.respond(status, x.reply("error", rpcError)) }

func (x *turn) progress(done int) {
	x.send(fmt.Sprintf(`{"jsonrpc":"2.0","method":%q,"params":{"progressToken":%s,"progress":%d}}`,
		mcp.Progress, x.get("params._meta.progressToken").Raw, done))
}

// pause waits for d, and reports whether the client is still there.
func (x *turn) pause(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-x.gone:
		return false
	}
}

// hang says nothing until the client hangs up.
func (x *turn) hang() { <-x.gone }

// cut drops the connection of Streamable HTTP.
func (x *turn) cut() {
	if connection, _, err := http.NewResponseController(x.w).Hijack(); err == nil {
		connection.Close()
	}
}

func textResult(text string) string {
	return `{"content":[{"type":"text","text":` + string(gjson.AppendJSONString(nil, text)) + `}]}`
}

func replyResult(result string) act { return func(x *turn) { x.result(result) } }
func replyText(text string) act     { return func(x *turn) { x.text(text) } }

func replyError(status int, rpcError string) act {
	return func(x *turn) { x.fail(status, rpcError) }
}

// replyHTTP answers with any body, and with pairs of a header's name and value.
func replyHTTP(status int, body string, header ...string) act {
	return func(x *turn) {
		for pair := range slices.Chunk(header, 2) {
			x.setHeader(pair[0], pair[1])
		}
		x.respond(status, body)
	}
}
