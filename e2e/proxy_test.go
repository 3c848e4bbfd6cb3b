package e2e

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpdig/internal/mcp"
)

const oddCall = `{ "id":7, "method":"tools/call","jsonrpc":"2.0", "params":{"name":"t","arguments":{"n":1.10,"password":"open-sesame-1234"}}}`

// listening starts a command that listens. Stop interrupts it, and returns what it printed on stderr.
func (u *user) listening(args ...string) (url string, stop func() result) {
	u.t.Helper()
	p := &process{Cmd: u.command(args...), t: u.t}
	p.Stderr = &p.stderr
	stdout, err := p.StdoutPipe()
	must(u.t, err)
	must(u.t, p.Start())
	stop = func() result {
		_ = p.Process.Signal(syscall.SIGINT) // it may have been stopped before
		return p.wait()
	}
	u.t.Cleanup(func() { stop() })
	url, err = bufio.NewReader(stdout).ReadString('\n')
	must(u.t, err)
	return strings.TrimSpace(url), stop
}

func (u *user) proxy(server string, flags ...string) (string, func() result) {
	u.t.Helper()
	return u.listening(append([]string{"proxy", server, "--listen", "127.0.0.1:0"}, flags...)...)
}

// A rawReply is an HTTP response with no redirect followed and nothing decompressed.
type rawReply struct {
	status int
	header http.Header
	body   io.Reader
}

func postOddCall(t *testing.T, url string, header ...string) rawReply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(oddCall))
	must(t, err)
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := (&http.Transport{DisableCompression: true, DisableKeepAlives: true}).RoundTrip(request)
	must(t, err)
	t.Cleanup(func() { response.Body.Close() })
	return rawReply{response.StatusCode, response.Header, response.Body}
}

func (r rawReply) text(t *testing.T) string {
	t.Helper()
	text, err := io.ReadAll(r.body)
	must(t, err)
	return string(text)
}

func wantSame[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %.300q, want %.300q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// useSDKClient lists, calls and answers a question with the official client.
func useSDKClient(t *testing.T, transport sdk.Transport, revision string) {
	t.Helper()
	client := sdk.NewClient(&sdk.Implementation{Name: "sdk-client", Version: "1"}, &sdk.ClientOptions{
		ElicitationHandler: func(context.Context, *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"team": "billing"}}, nil
		}})
	session, err := client.Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	must(t, err)
	defer session.Close()
	tools, err := session.ListTools(t.Context(), nil)
	must(t, err)
	wantSame(t, "the first tool", tools.Tools[0].Name, "add")
	for _, c := range []struct {
		tool, want string
		arguments  any
	}{{"add", "sum:42", sdkTerms{2, 40}}, {"ask_name", "team:billing", struct{}{}}} {
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: c.tool, Arguments: c.arguments})
		must(t, err)
		if got := fmt.Sprint(result.StructuredContent); !strings.Contains(got, c.want) {
			t.Errorf("%s gave %s, want %s", c.tool, got, c.want)
		}
	}
}

func TestProxyCarriesTheOfficialClient(t *testing.T) {
	t.Parallel()
	oldSSE := serveSDKHandler(t, sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return newSDKServer() }, nil))
	for _, peer := range []struct{ name, server, asks, speaks string }{
		{"2026 HTTP", serveSDK(t, newSDKServer(), sdk.StreamableHTTPOptions{Stateless: true}), "", mcp.Modern},
		{"2025 HTTP", serveSDK(t, newSDKServer(), sdk.StreamableHTTPOptions{}), "", mcp.Legacy},
		{"old SSE", oldSSE, mcp.Legacy, mcp.Legacy},
		{"2026 stdio", "stdio:sdk-server", "", mcp.Modern},
		{"2025 stdio", "stdio:sdk-server", mcp.Legacy, mcp.Legacy},
	} {
		for _, side := range []string{"stdio", "HTTP"} {
			t.Run(side+" to "+peer.name, func(t *testing.T) {
				t.Parallel()
				u := newUser(t)
				if side == "stdio" {
					useSDKClient(t, &sdk.CommandTransport{Command: u.command("proxy", peer.server)}, peer.asks)
				} else {
					url, stop := u.proxy(peer.server)
					var transport sdk.Transport = &sdk.StreamableClientTransport{Endpoint: url}
					if peer.server == oldSSE {
						transport = &sdk.SSEClientTransport{Endpoint: url}
					}
					useSDKClient(t, transport, peer.asks)
					stop().exits(0).shows("✓ tools/call add  ok  ran yes").hides("✗")
				}
				u.run("show", "last").shows("ask_name", "billing", peer.speaks)

				u.write("calls.json", u.run(append([]string{"export"}, recordedIDs(u)...)...).exits(0).stdout)
				useSDKClient(t, &sdk.StreamableClientTransport{Endpoint: u.serve("serve", "calls.json")}, "")
				useSDKClient(t, &sdk.CommandTransport{Command: u.command("serve", "calls.json", "--stdio")}, "")
			})
		}
	}
}

func recordedIDs(u *user) []string {
	var ids []string
	for _, id := range u.run("history", "--json").get("#.id").Array() {
		ids = append(ids, id.Str)
	}
	return ids
}

func TestProxyPassesBytesUnchanged(t *testing.T) {
	t.Parallel()
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	fmt.Fprint(packer, `{"error":{"code":"rate_limited","message":"slow down, open-sesame-1234"}}`)
	must(t, packer.Close())
	s := newScripted(t, mcp.Modern).on(mcp.CallTool,
		replyHTTP(429, packed.String(), "Content-Encoding", "gzip", "X-Request-Id", "req-9", "Set-Cookie", "a=b"))
	u := newUser(t)
	url, stop := u.proxy(s.http(), "--json")
	reply := postOddCall(t, url, "Accept-Encoding", "gzip", "X-Forwarded-For", "192.0.2.1")
	wantSame(t, "the reply", reply.text(t), packed.String())
	wantSame(t, "the status", reply.status, 429)
	wantSame(t, "the cookie", reply.header.Get("Set-Cookie"), "a=b")
	got := s.gotTimes(mcp.CallTool, 1)[0]
	wantSame(t, "the request", got.body, oddCall)
	wantSame(t, "X-Forwarded-For", got.header.Get("X-Forwarded-For"), "192.0.2.1")
	stop().shows(`"code":"rate_limited","ran":"no","request_id":"req-9"`)
	u.run("export", "req-9").exits(0).shows("slow down", "1.10").hides("open-sesame")
}

func TestProxyHoldsNothingBack(t *testing.T) {
	t.Parallel()
	const half, rest = ": hello\r\ndata: {\"jsonrpc\":\"2.0\",", "\"id\":7,\"result\":{\"content\":[]}}\r\n\r\n"
	seen := make(chan struct{})
	s := newScripted(t, mcp.Modern).on(mcp.CallTool, func(x *turn) {
		x.write(half)
		select {
		case <-seen:
			x.write(rest)
		case <-x.gone:
		}
	})
	url, stop := newUser(t).proxy(s.http())
	reply, first := postOddCall(t, url), make([]byte, len(half))
	_, err := io.ReadFull(reply.body, first)
	must(t, err)
	close(seen)
	wantSame(t, "the stream", string(first)+reply.text(t), half+rest)
	stop().shows("✓ tools/call t")
}

func TestProxyPassesAReplyPastItsLimit(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("x", 3<<20)
	url, stop := newUser(t).proxy(newScripted(t, mcp.Modern).on(mcp.CallTool, replyText(long)).http(), "--max-size", "1kB")
	newUser(t).run("call", url, "t", "pad="+long[:5000]).prints(long + "\n")
	newUser(t).run("call", url, "t").prints(long + "\n")
	stop().shows("too_large  ran maybe")
}

func TestProxyLendsCredentialsOnlyToTheEndpoint(t *testing.T) {
	t.Parallel()
	elsewhere := newScripted(t, mcp.Modern)
	s := newScripted(t, mcp.Modern).on(mcp.CallTool, replyHTTP(307, "", "Location", elsewhere.http()))
	u := newUser(t, "TOKEN=the-users-own-token")
	url, stop := u.proxy(s.http(), "--token-env", "TOKEN")
	wantSame(t, "the status", postOddCall(t, url).status, 307)
	postOddCall(t, url, "Authorization", "Bearer the-clients-token")
	postOddCall(t, strings.TrimSuffix(url, "mcp")+"admin")
	wantSame(t, "a foreign Origin", postOddCall(t, url, "Origin", "https://example.org").status, 403)
	wantSame(t, "a foreign Host", postOddCall(t, url, "Host", "example.org").status, 403)
	for i, want := range []string{"Bearer the-users-own-token", "Bearer the-clients-token", ""} {
		wantSame(t, "Authorization", s.gotTimes(mcp.CallTool, 3)[i].header.Get("Authorization"), want)
	}
	elsewhere.gotTimes("", 0)
	stop().hides("-token")
	u.run(append([]string{"export"}, recordedIDs(u)...)...).exits(0).hides("own-token", "clients-token")
	u.run("proxy", "demo", "--listen", "0.0.0.0:0").exits(2).shows("only on loopback")
}

func TestProxySendsACutCallOnce(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern).on(mcp.CallTool, (*turn).cut)
	url, stop := newUser(t).proxy(s.http())
	newUser(t).run("call", url, "t", "--json").has("code", "connection_lost", "ran", "maybe")
	stop().shows("connection_lost  ran maybe")
	u := newUser(t)
	u.stdin = oddCall + "\n"
	u.run("proxy", s.http()).exits(0).has("id", "7", "error.code", "-32603").shows("ran: maybe")
	s.gotTimes(mcp.CallTool, 2)
}

func TestProxyStandsInForAStdioServer(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.stdin = oddCall + "\r\nnot JSON \xff\n\nno line ending"
	u.run("proxy", `stdio:sh -c "cat; echo last words >&2; exit 42"`).exits(42).prints(u.stdin).shows("last words", "server_exited")
	u.run("proxy", "stdio:./missing").exits(6).prints("").shows("cannot start")
}

func TestProxyRecordsACallThatNeverEnds(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern).on(mcp.CallTool, func(x *turn) {
		x.write(": working\n\n")
		x.hang()
	})
	u := newUser(t)
	url, stop := u.proxy(s.http())
	postOddCall(t, url)
	stop().exits(0)
	u.run("history", "--json").has("#", "1").shows("maybe")
}

func TestProxySuppliesTheHeadersOfHTTP(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Modern).lists(`{"name":"t","inputSchema":{"type":"object","properties":{"n":{"type":"integer","x-mcp-header":"N"}}}}`)
	newUser(t).run("call", "stdio:mcpdig proxy "+s.http(), "t", "n=3").prints("done\n")
	header := s.gotTimes(mcp.CallTool, 1)[0].header
	for name, want := range map[string]string{mcp.HeaderRevision: mcp.Modern, mcp.HeaderMethod: mcp.CallTool, mcp.HeaderName: "t", "Mcp-Param-N": "3"} {
		wantSame(t, name, header.Get(name), want)
	}
}

func TestProxyKeepsClientsOfOneProcessApart(t *testing.T) {
	t.Parallel()
	url, _ := newUser(t).proxy("stdio:sdk-server")
	var clients []*process
	for i := range 12 {
		clients = append(clients, newUser(t).start("call", url, "add", fmt.Sprintf("a=%d", i), "b=0", "--get", "data.sum"))
	}
	for i, client := range clients {
		client.wait().prints(fmt.Sprintln(i))
	}
}

func TestProxyKeepsAnAbsoluteEndpointOnItsOwnHost(t *testing.T) {
	t.Parallel()
	server := serveSDKHandler(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: endpoint\ndata: http://%s/messages?s=1\n\n", r.Host)
	}))
	url, _ := newUser(t).proxy(server + "/sse")
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	must(t, err)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	wantSame(t, "the stream", rawReply{body: response.Body}.text(t), "event: endpoint\ndata: /messages?s=1\n\n")
}

func TestAProxiedCallReplays(t *testing.T) {
	t.Parallel()
	s, u := newScripted(t, mcp.Legacy), newUser(t)
	url, stop := u.proxy(s.http())
	newUser(t).run("call", url, "t", "n:=1.10").exits(0)
	stop()
	u.run("replay", "last", "--force", "--json").has("replay.same", "true")
	wantSame(t, "the argument", s.gotTimes(mcp.CallTool, 2)[1].get("params.arguments.n").Raw, "1.10")
}

func TestProxyLendsTheStoredSignIn(t *testing.T) {
	u, server := signInDemo(t)
	newUser(t).run("call", "stdio:mcpdig proxy "+server, "list_emails").exits(5).shows("mcpdig login")
	u.run("login", server).exits(0)
	url, _ := u.proxy(server)
	newUser(t).run("call", url, "list_emails").exits(0)
	u.run("call", "stdio:mcpdig proxy "+server, "list_emails").exits(0)
}
