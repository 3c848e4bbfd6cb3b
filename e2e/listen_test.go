package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"mcpdig/fixtures"
	"mcpdig/internal/call"
	"mcpdig/internal/client"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/secret"
	"mcpdig/internal/verdict"
	"mcpdig/internal/wire"
)

// A listening is `mcpdig listen --json` at work.
type listening struct {
	t      *testing.T
	cmd    *exec.Cmd
	stdout io.ReadCloser
	lines  *bufio.Scanner
	stderr strings.Builder
}

func (u *user) listen(args ...string) *listening {
	u.t.Helper()
	l := &listening{t: u.t, cmd: u.command(append([]string{"listen", "--json"}, args...)...)}
	var err error
	l.stdout, err = l.cmd.StdoutPipe()
	must(u.t, err)
	l.lines, l.cmd.Stderr = bufio.NewScanner(l.stdout), &l.stderr
	must(u.t, l.cmd.Start())
	u.t.Cleanup(func() { _ = l.cmd.Wait() })
	return l
}

// until reads on to the next event of a kind, and checks that it holds each text.
func (l *listening) until(kind string, texts ...string) {
	l.t.Helper()
	for l.lines.Scan() {
		if gjson.Get(l.lines.Text(), "kind").Str == kind {
			result{t: l.t, args: l.cmd.Args, stdout: l.lines.Text()}.has().shows(texts...)
			return
		}
	}
	l.t.Fatalf("no %s event came: %+v", kind, l.wait())
}

func (l *listening) wait() result {
	var rest strings.Builder
	for l.lines.Scan() {
		rest.WriteString(l.lines.Text() + "\n")
	}
	_ = l.cmd.Wait() // the exit code tells
	return result{t: l.t, args: l.cmd.Args, exit: l.cmd.ProcessState.ExitCode(), stdout: rest.String(), stderr: l.stderr.String()}
}

func (l *listening) interrupt() result {
	must(l.t, l.cmd.Process.Signal(os.Interrupt))
	return l.wait()
}

func inBothEras(t *testing.T, test func(t *testing.T, revision string)) {
	t.Parallel()
	for _, revision := range []string{mcp.Modern, mcp.Legacy} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			test(t, revision)
		})
	}
}

func TestListenFollowsTheDemo(t *testing.T) {
	inBothEras(t, func(t *testing.T, revision string) {
		u := newUser(t)
		url := u.serve("demo", "--listen", "127.0.0.1:0")
		l := u.listen(url, "mail://emails/em_3", "mail://emails/em_6", "nowhere://x", "--protocol", revision, "--count", "3")
		l.until("listening", `"resourceSubscriptions":["mail://emails/em_3","mail://emails/em_6"]`)
		l.until("refused", `"uri":"nowhere://x"`)
		u.run("call", url, "reprocess_email", "id=em_3").exits(0)
		l.until("resource_updated", `"uri":"mail://emails/em_3"`)
		u.run("call", url, "send_email", "to=a@example.org", "subject=Hi", "body=Hello").exits(0)
		l.until("resource_updated", `"uri":"mail://emails/em_6"`)
		l.until("list_changed", mcp.ResourcesChanged)
		l.wait().exits(0).prints("")
		u.run("history", "--json").hides("listen", "subscribe")
	})
}

func init() {
	programs["sdk-ticker"] = func() {
		server := newSubscribableSDKServer()
		go func() {
			for range time.Tick(20 * time.Millisecond) {
				_ = server.ResourceUpdated(context.Background(), &sdk.ResourceUpdatedNotificationParams{URI: "notes://readme"})
			}
		}()
		_ = server.Run(context.Background(), &sdk.StdioTransport{})
	}
}

func newSubscribableSDKServer() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "sdk-peer", Version: "1.0.0"}, &sdk.ServerOptions{
		SubscribeHandler:   func(context.Context, *sdk.SubscribeRequest) error { return nil },
		UnsubscribeHandler: func(context.Context, *sdk.UnsubscribeRequest) error { return nil },
	})
	server.AddResource(&sdk.Resource{Name: "readme", URI: "notes://readme"}, nil)
	sdkAsks(server, "first", nil)
	return server
}

func TestListenToTheOfficialSDK(t *testing.T) {
	t.Parallel()
	for name, serve := range map[string]func(*testing.T, *sdk.Server) string{
		"stateless": func(t *testing.T, s *sdk.Server) string {
			return serveSDK(t, s, sdk.StreamableHTTPOptions{Stateless: true})
		},
		"stateful": func(t *testing.T, s *sdk.Server) string { return serveSDK(t, s, sdk.StreamableHTTPOptions{}) },
		"old SSE": func(t *testing.T, s *sdk.Server) string {
			return serveSDKHandler(t, sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return s }, nil))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := newSubscribableSDKServer()
			l := newUser(t).listen(serve(t, server), "notes://readme")
			l.until("listening", "updates of notes://readme")
			must(t, server.ResourceUpdated(t.Context(), &sdk.ResourceUpdatedNotificationParams{URI: "notes://readme"}))
			l.until("resource_updated", `"uri":"notes://readme"`)
			sdkAsks(server, "second", nil)
			l.until("list_changed", mcp.ToolsChanged)
			l.interrupt().exits(0)
		})
	}
	for _, revision := range []string{mcp.Modern, "2025-06-18"} {
		newUser(t).run("listen", "stdio:sdk-ticker", "notes://readme", "--protocol", revision, "--count", "2", "--get", "uri").
			exits(0).prints("notes://readme\nnotes://readme\n")
	}
}

func TestListenOutlivesARestart(t *testing.T) {
	t.Parallel()
	for name, revisions := range map[string][2]string{
		"2026": {mcp.Modern, mcp.Modern}, "2025": {mcp.Legacy, mcp.Legacy}, "upgrade": {mcp.Legacy, mcp.Modern}, "downgrade": {mcp.Modern, mcp.Legacy},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var current atomic.Pointer[sdk.StreamableHTTPHandler]
			start := func(revision string) *sdk.Server {
				server := newSubscribableSDKServer()
				current.Store(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: mcp.IsModern(revision)}))
				return server
			}
			start(revisions[0])
			front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { current.Load().ServeHTTP(w, r) }))
			t.Cleanup(front.Close)
			l := newUser(t).listen(front.URL, "notes://readme")
			l.until("listening")
			server := start(revisions[1])
			front.CloseClientConnections()
			l.until("reconnecting")
			l.until("listening", "updates of notes://readme", "events may have been missed")
			must(t, server.ResourceUpdated(t.Context(), &sdk.ResourceUpdatedNotificationParams{URI: "notes://readme"}))
			l.until("resource_updated")
			l.interrupt().exits(0)
		})
	}
}

func TestListenRefreshesItsToken(t *testing.T) {
	inBothEras(t, func(t *testing.T, revision string) {
		var revoked, used atomic.Value
		demo := fixtures.NewDemo(fixtures.Options{Auth: true})
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if token := r.Header.Get("Authorization"); r.URL.Path == fixtures.Endpoint && token != "" {
				if used.Store(token); token == revoked.Load() {
					r.Header.Set("Authorization", "Bearer revoked")
				}
			}
			demo.ServeHTTP(w, r)
		}))
		t.Cleanup(front.Close)
		u := newUser(t, "BROWSER=approve-browser")
		u.run("login", front.URL+fixtures.Endpoint).exits(0)
		l := u.listen(front.URL+fixtures.Endpoint, "--protocol", revision)
		l.until("listening")
		revoked.Store(used.Load())
		front.CloseClientConnections()
		l.until("listening", "again")
		if l.interrupt().exits(0); used.Load() == revoked.Load() {
			t.Error("the token was not replaced")
		}
	})
}

// streams returns a server that runs each act on a stream of notifications, in turn.
func streams(t *testing.T, revision string, acts ...act) *scripted {
	var opened []act
	for _, then := range acts {
		opened = append(opened, func(x *turn) {
			if x.write(""); x.method == mcp.Listen {
				x.tell(mcp.Acknowledged, `"notifications":{"toolsListChanged":true}`)
			}
			then(x)
		})
	}
	return newScripted(t, revision).on(mcp.Listen, opened...).on(http.MethodGet, opened...)
}

// tell sends a notification whose params have these members.
func (x *turn) tell(method, members string) {
	if x.method == mcp.Listen {
		members += fmt.Sprintf(`,"_meta":{%q:%s}`, mcp.MetaSubscription, x.get("id").Raw)
	}
	x.send(fmt.Sprintf(`{"jsonrpc":"2.0","method":%q,"params":{%s}}`, method, members))
}

func TestListenLimitsSpareAHealthyStream(t *testing.T) {
	inBothEras(t, func(t *testing.T, revision string) {
		s := streams(t, revision, func(x *turn) {
			x.pause(2500 * time.Millisecond)
			for range 500 {
				x.write(": still here\n\n")
				x.tell(mcp.ResourceUpdated, `"uri":"a://b"`)
			}
			x.hang()
		})
		newUser(t).run("listen", s.http(), "--timeout", "2s", "--max-time", "2s", "--max-size", "1kB", "--count", "500", "--get", "uri").
			exits(0).prints(strings.Repeat("a://b\n", 500)).hides("reconnecting")
	})
}

func TestListenShowsEachEventSafelyOnOneLine(t *testing.T) {
	inBothEras(t, func(t *testing.T, revision string) {
		const token = "tok-0123456789abcdef"
		url := streams(t, revision, func(x *turn) {
			x.tell(mcp.ResourceUpdated, `"uri":"a://b\n\u001b[2J`+token+`"`)
			x.tell(mcp.Log, `"level":"error","data":"one\ntwo `+token+`"`)
			x.tell("notifications/other", `"n":12345678901234567890,"password":"hunter2"`)
			x.tell("notifications/other", `"broken":tru`)
			x.hang()
		}).http()
		for _, flag := range []string{"--json=false", "--json"} {
			r := newUser(t, "TOKEN="+token).run("listen", url, "--token-env", "TOKEN", "--count", "4", flag).exits(0).
				shows("12345678901234567890", "[hidden]", "not JSON").hides(token, "\x1b", "hunter2", "[log error]")
			if lines := strings.Count(r.stdout, "\n") - strings.Count(r.stdout, `"kind":"listening"`) - strings.Count(r.stdout, `"kind":"refused"`); lines != 4 {
				r.failf("%d lines, want 4", lines)
			}
		}
	})
}

func TestListenResumesOrOwnsUpToAGap(t *testing.T) {
	t.Parallel()
	last := func(x *turn) {
		x.tell(mcp.ToolsChanged, `"n":1`)
		x.hang()
	}
	resumable := streams(t, mcp.Legacy, func(x *turn) { x.write("id: 7\nretry: 10\n\n") }, last)
	newUser(t).run("listen", resumable.http(), "--count", "1").exits(0).hides("missed", "reconnecting")
	if id := resumable.gotTimes(http.MethodGet, 2)[1].header.Get("Last-Event-ID"); id != "7" {
		t.Errorf("resumed after %q, want 7", id)
	}
	newUser(t).run("listen", streams(t, mcp.Modern, replyResult(`{}`), last).http(), "--count", "1").
		exits(0).shows("the server ended the subscription", "may have been missed")
	cancels := func(x *turn) { x.tell(mcp.Cancelled, `"requestId":`+x.get("id").Raw) }
	newUser(t).run("listen", streams(t, mcp.Modern, cancels, last).stdio(), "--count", "1").exits(0).shows("may have been missed")
}

func TestListenFailsAloud(t *testing.T) {
	t.Parallel()
	bare := replyResult(`{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}`)
	agreesToNothing := func(x *turn) { x.tell(mcp.Acknowledged, `"notifications":{}`) }
	gone := replyError(http.StatusNotFound, `{"code":-32601,"message":"no such method"}`)
	onceOnly := func(x *turn) { x.tell(mcp.Acknowledged, `"notifications":{"toolsListChanged":true}`) }
	for _, c := range []struct {
		server string
		exit   int
		code   string
	}{
		{newScripted(t, mcp.Modern).on(mcp.Listen, agreesToNothing).stdio(), 5, "nothing_to_listen_to"},
		{newScripted(t, mcp.Modern).on(mcp.Listen, replyResult(`{}`)).http(), 5, "nothing_to_listen_to"},
		{newScripted(t, mcp.Legacy).on(mcp.Initialize, bare).stdio(), 5, "nothing_to_listen_to"},
		{newScripted(t, mcp.Legacy).http(), 5, "nothing_to_listen_to"},
		{newScripted(t, mcp.Modern).http(), 5, "method_not_found"},
		{newScripted(t, mcp.Modern).on(mcp.Listen, onceOnly, gone).http(), 5, "method_not_found"},
		{newScripted(t, mcp.Modern).on(mcp.Listen, (*turn).hang).http(), 6, "timeout"},
		{newScripted(t, mcp.Modern).on(mcp.Listen, replyHTTP(503, "")).http(), 6, "http_503"},
		{streams(t, mcp.Modern, func(x *turn) { x.exit(3, "out of memory") }).stdio(), 6, "server_exited"},
		{newScripted(t, mcp.Legacy).on(mcp.Subscribe, func(x *turn) { x.result(`{}`); x.exit(3, "") }).stdio(), 6, "server_exited"},
	} {
		newUser(t).run("listen", c.server, "a://b", "--timeout", "2s").exits(c.exit).shows(c.code).prints("")
	}
}

func TestListenEnds(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("listen", "demo", "--for", "2s").exits(0).prints("").shows("listening")
	u.run("listen", "stdio:mcpdig demo --stdio", "--for", "2s", "--count", "1").exits(1).shows("0 of 1 events came within 2s")
	u.run("listen", newScripted(t, mcp.Modern).on(mcp.Listen, (*turn).hang).http(), "--for", "1s").exits(6).shows("timeout")
	u.run("listen", "demo", "settings").exits(2).shows("is no URI")
	u.run("listen", "demo", "--count", "0").exits(2)

	l := u.listen("demo")
	l.until("listening")
	must(t, l.stdout.Close())
	l.wait().exits(0)
}

// Over stdio, calls and notifications share one stream.
func TestListenLeavesCallsAlone(t *testing.T) {
	inBothEras(t, func(t *testing.T, revision string) {
		words := strings.Fields(strings.TrimPrefix(streams(t, revision, func(*turn) {}).on(mcp.CallTool,
			func(x *turn) {
				x.progress(1)
				x.tell(mcp.Log, `"data":"of the call"`)
				x.tell(mcp.ToolsChanged, "")
				x.text("done")
			},
			func(x *turn) { x.send(`{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"no"}}`) },
		).stdio(), "stdio:"))
		var shown atomic.Int32
		s := call.Open(call.Config{Secrets: new(secret.Set), Client: client.Config{
			Command: wire.Command{Words: words}, Timeout: hung, MaxTime: hung, MaxSize: 1 << 20,
			Notify: func(method string, _ rawjson.Value) {
				if method == mcp.Progress || method == mcp.Log {
					shown.Add(1)
				}
			},
		}})
		defer s.Close()
		ctx, stop := context.WithTimeout(t.Context(), hung)
		defer stop()
		events := make(chan call.Event, 16)
		go func() {
			defer close(events)
			s.Subscribe(nil, func(e call.Event) { events <- e }).Listen(ctx)
		}()
		<-events // listening

		callTool := func() verdict.Verdict { return s.Send(ctx, mcp.CallTool, `{"name":"t"}`).Verdict }
		if v := callTool(); v.Class != verdict.OK || shown.Load() != 2 {
			t.Errorf("the call was %s, with %d of its 2 notifications shown", v.Class, shown.Load())
		}
		if v := callTool(); v.Code != "invalid_request" {
			t.Errorf("an error with no id gave the call %q", v.Code)
		}
		stop()
		var heard []string
		for e := range events {
			if e.Kind != call.EventRefused {
				heard = append(heard, e.Kind)
			}
		}
		if got := strings.Join(heard, " "); got != call.EventListChanged {
			t.Errorf("the listener heard %q, want only the change", got)
		}
	})
}
