package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"mcpdig/internal/call"
	"mcpdig/internal/client"
	"mcpdig/internal/exchange"
	"mcpdig/internal/lines"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
	"mcpdig/internal/wire"
)

// An httpServer is an HTTP server as a stdio client meets it.
type httpServer struct {
	*Proxy
	http    *wire.HTTP
	client  *wire.LineWriter
	pending sync.WaitGroup
	// cancels holds the context.CancelCauseFunc of each open request, by id.
	cancels sync.Map
	// schemas holds the input schema of each tool in the listings that passed.
	schemas sync.Map

	// Only the goroutine that reads from the client has these.
	oldSSE            *wire.OldSSE
	session, revision string
}

func newHTTPServer(p *Proxy, out io.Writer) *httpServer {
	server := p.config.Server
	return &httpServer{Proxy: p, client: &wire.LineWriter{To: out},
		http: &wire.HTTP{Options: p.wireOptions(), RoundTripper: server.RoundTripper, Credentials: server.Credentials}}
}

func (h *httpServer) serve(ctx context.Context, in io.Reader) error {
	ctx, stop := context.WithCancel(ctx)
	defer func() {
		stop()
		h.pending.Wait()
		h.leave()
	}()
	reader := lines.NewReader(in, h.config.Server.MaxSize)
	for {
		line, err := reader.Next()
		if errors.Is(err, lines.ErrTooLong) {
			return errors.New("the client sent a message past --max-size")
		}
		if line = strings.TrimPrefix(line, "\ufeff"); strings.TrimSpace(line) != "" {
			h.take(ctx, wire.ReadMessage(line))
		}
		if err != nil {
			h.awaitReplies(ctx, nil)
			return nil
		}
	}
}

// take sends one message on. Requests run side by side; all else keeps its order.
func (h *httpServer) take(ctx context.Context, m wire.Message) {
	ex := h.prepare(m)
	s := h.tap.begin(&passage{}, ex.Request)
	switch {
	case m.Method == mcp.Initialize:
		h.initialize(ctx, ex, s)
	case m.Method == mcp.Cancelled:
		if h.revision != "" { // in 2026, closing the stream says it
			h.tell(ctx, ex)
		}
		if cancel, open := h.cancels.Load(m.Params.Get("requestId").Raw); open {
			cancel.(context.CancelCauseFunc)(cancelledByClient())
		}
	case m.IsReply() || m.IsCall() && m.ID == "":
		if h.tell(ctx, ex); m.Method == mcp.Initialized && h.oldSSE == nil {
			stream := h.bodiless()
			h.pending.Go(func() { h.http.Listen(ctx, stream, h.listener(nil), func() {}) })
		}
	default:
		ctx, cancel := context.WithCancelCause(ctx)
		h.cancels.Store(m.ID, cancel)
		transport := h.transport()
		h.pending.Go(func() {
			defer cancel(nil)
			h.carry(ctx, transport, ex, s, h.listener(s))
			h.cancels.Delete(m.ID)
			h.answer(ex)
		})
	}
}

func (h *httpServer) transport() wire.Transport {
	if h.oldSSE != nil {
		return h.oldSSE
	}
	return h.http
}

// tell sends what gets no reply.
func (h *httpServer) tell(ctx context.Context, ex *exchange.Exchange) {
	ctx, cancel := context.WithTimeout(ctx, h.config.Server.Timeout)
	defer cancel()
	h.transport().Send(ctx, ex, wire.Quiet{})
}

// initialize opens a session. A handshake runs nothing, so it may be tried on both transports.
func (h *httpServer) initialize(ctx context.Context, ex *exchange.Exchange, s *passage) {
	h.leave()
	ex.Request.Header = h.header(http.Header{"Content-Type": ex.Request.Header["Content-Type"], "Accept": ex.Request.Header["Accept"]}, "")
	waiting, cancel := context.WithTimeout(ctx, h.config.Server.Timeout)
	defer cancel()
	pinned := h.config.Server.Transport
	if ex.Request.URL = h.config.Server.URL; pinned != client.SSE {
		h.http.Send(waiting, ex, h.listener(s))
	}
	if pinned == client.SSE || pinned == "" && noEndpoint(ex.Response.Status) {
		stream := h.bodiless()
		if h.oldSSE = wire.OpenOldSSE(waiting, h.http, stream, h.listener(nil)); h.oldSSE != nil {
			*ex = exchange.Exchange{Request: ex.Request}
			ex.Request.URL, ex.Request.Header = h.oldSSE.Endpoint, ex.Request.Header.Clone()
			h.oldSSE.Send(waiting, ex, h.listener(s))
		} else if pinned == client.SSE {
			ex.Response, ex.Failure = stream.Response, stream.Failure
		}
	}
	h.session, h.revision = ex.Response.Header.Get(mcp.HeaderSession), agreedRevision(ex.Response)
	h.tap.settle(s, *ex)
	h.answer(ex)
}

// leave ends the session, if there is one.
func (h *httpServer) leave() {
	if h.oldSSE != nil {
		h.oldSSE.Close()
	} else if h.session != "" {
		h.http.Delete(h.bodiless())
	}
	h.oldSSE, h.session, h.revision = nil, "", ""
}

func (h *httpServer) prepare(m wire.Message) *exchange.Exchange {
	ex := &exchange.Exchange{Protocol: cmp.Or(m.Revision(), h.revision), Request: client.RequestOf(m)}
	if ex.Request.URL = h.config.Server.URL; h.oldSSE != nil {
		ex.Request.URL = h.oldSSE.Endpoint
	}
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if mcp.IsModern(ex.Protocol) {
		var mirrors []schema.Mirror
		if input, listed := h.schemas.Load(ex.Request.Name); listed && m.Method == mcp.CallTool {
			mirrors, _ = schema.New(input.(rawjson.Value)).Mirrors() // a bad annotation is the server's to refuse
		}
		client.Mirror(header, m, mirrors)
	}
	ex.Request.Header = h.header(header, ex.Protocol)
	return ex
}

func (h *httpServer) bodiless() *exchange.Exchange {
	return &exchange.Exchange{Request: exchange.Request{URL: h.config.Server.URL, Header: h.header(http.Header{}, h.revision)}}
}

func (h *httpServer) header(header http.Header, revision string) http.Header {
	header.Set("User-Agent", "mcpdig/"+h.config.Server.Version)
	if revision != "" {
		header.Set(mcp.HeaderRevision, revision)
	}
	if h.session != "" {
		header.Set(mcp.HeaderSession, h.session)
	}
	h.lend(header)
	return header
}

// listener passes on what the server says during s, or at any time for nil.
func (h *httpServer) listener(s *passage) wire.Listener {
	return hearer{hear: func(m wire.Message) {
		h.tap.add(len(m.Text), func() {
			if s != nil {
				h.tap.inReply(s, m.Text)
			} else {
				h.tap.fromServer("", m.Text)
			}
		})
		h.client.Send(m.Text)
	}}
}

// answer gives the client the reply. Stdio has no status to tell a failure by,
// so whatever is no reply becomes an error under the request's id.
func (h *httpServer) answer(ex *exchange.Exchange) {
	body := rawjson.Value(ex.Response.Body)
	switch m := wire.ReadMessage(string(body)); {
	case ex.Failure != nil && ex.Failure.Code == exchange.Interrupted:
	case ex.Failure == nil && ex.Request.ID == "" && (body == "" || rawjson.Valid(string(body))):
		if body != "" { // to a batch, or to what is no request
			h.client.Send(string(body))
		}
	case ex.Failure == nil && m.IsReply() && m.Answers(ex.Request):
		if ex.Request.Method == mcp.ListTools {
			h.learn(body)
		}
		h.client.Send(string(body))
	case ex.Failure == nil && m.IsError():
		h.client.Send(string(body.With("id", rawjson.Value(ex.Request.ID))))
	default:
		v := call.Judge([]exchange.Exchange{*ex}, h.config.Verdict, h.config.Secrets).Verdict
		message := fmt.Sprintf("%s: %s (ran: %s). %s", v.Code, v.Message, v.Ran, v.Hint)
		h.client.Send(wire.ErrorReply(ex.Request.ID, mcp.InternalError, h.excuse(strings.TrimSpace(message))))
	}
}

func (h *httpServer) learn(listing rawjson.Value) {
	for tool := range listing.Get("result.tools").Values() {
		h.schemas.Store(tool.Get("name").Str, rawjson.Value(tool.Get("inputSchema").Raw))
	}
}

// A hearer is the wire.Listener that only wants the server's messages.
type hearer struct {
	wire.Quiet
	hear func(wire.Message)
}

func (h hearer) Heard(m wire.Message) { h.hear(m) }
