package check

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"mcpdig/internal/call"
	"mcpdig/internal/client"
	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/shellword"
	"mcpdig/internal/verdict"
	"mcpdig/internal/wire"
)

// A probe is one request, in a form that both a session and a command line can send.
type probe struct {
	// A probe is a method with one parameter at most, a body, or a command of mcpdig's.
	method, key, value string
	body               rawjson.Value
	command            string
	// size pads the body with spaces.
	size int
	// header overrides the user's; an empty value removes one.
	header http.Header
	// apart gives the probe a connection of its own, in protocol if that is set.
	apart    bool
	protocol string
	// traced is for a finding that a verdict does not show.
	traced bool
}

// A Command is what must be added to the user's own flags to send a probe again.
type Command struct {
	Name string
	// Words follow the server.
	Words               []string
	Header              http.Header
	Protocol, Transport string
}

func header(name, value string) http.Header { return http.Header{name: {value}} }

func (p probe) with(h http.Header) probe {
	p.header = h
	return p
}

func (p probe) anonymous() bool { return p.header["Authorization"] != nil }

func (p probe) params() rawjson.Value {
	if p.key == "" {
		return ""
	}
	return rawjson.Value("").With(p.key, rawjson.Quote(p.value))
}

// harmless is a request that every server has, and that has no effect.
func (s *subject) harmless() probe {
	if s.modern() {
		return probe{method: mcp.Discover}
	}
	return probe{method: mcp.Ping}
}

// compose returns p as a message. Its id is far from those that the client counts up.
func (s *subject) compose(p probe) rawjson.Value {
	const firstID = 90_001
	params := p.params()
	if p.method == mcp.CallTool {
		params = params.With("arguments", "{}")
	}
	if s.modern() {
		params = params.With("_meta", meta(s.Protocol))
	}
	return message(rawjson.Value(fmt.Sprint(firstID+s.composed.Add(1))), p.method, params)
}

func message(id rawjson.Value, method string, params rawjson.Value) rawjson.Value {
	return rawjson.Value(`{"jsonrpc":"2.0"}`).With("id", id).With("method", rawjson.Quote(method)).With("params", params)
}

func meta(revision string) rawjson.Value {
	return rawjson.Value("").With(mcp.MetaRevision, rawjson.Quote(revision)).With(mcp.MetaCapabilities, "{}")
}

// send delivers p. It starts no sign-in, and leaves a server that can take the next probe.
func (s *subject) send(ctx context.Context, p probe, stage stage) reply {
	if p.apart {
		return newReply(p, s.sendApart(ctx, p))
	}
	if s.Transport != client.HTTP {
		// If the last probe ended the server, its start does not count against this one.
		if _, met := s.session.Info(ctx); met.Verdict.Class != verdict.OK {
			r := newReply(p, met)
			r.unsent = true
			return r
		}
	}
	body := string(p.body)
	if body == "" {
		body = string(s.compose(p))
	}
	body = strings.Repeat(" ", max(0, p.size-len(body))) + body
	session := s.session.With(s.configFor(p))
	if s.Transport == client.HTTP {
		return newReply(p, session.Raw(ctx, body))
	}
	return s.sendOnSharedStream(ctx, session, p, body, stage)
}

// lull is how long silence lasts before it is looked into.
const lull = 250 * time.Millisecond

// sendOnSharedStream tells a server that drops a rough message from one that
// hangs on it, by asking something else meanwhile. Only a hang takes long.
func (s *subject) sendOnSharedStream(ctx context.Context, session *call.Session, p probe, body string, stage stage) reply {
	if stage == rough {
		s.answers(ctx) // now an error with no id can only be the probe's
	}
	waiting, stop := context.WithCancelCause(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		if stage == rough && p.size == 0 && wire.Sleep(waiting, lull) && s.answers(ctx) && wire.Sleep(waiting, lull) {
			stop(&exchange.Failure{Code: dropped, Message: "no reply, though the server answered the next request"})
		}
	}()
	r := newReply(p, session.Raw(waiting, body))
	stop(nil)
	<-watched
	if r.failed(exchange.Timeout) {
		s.session.Close() // the next probe gets a new server
	}
	return r
}

func (s *subject) answers(ctx context.Context) bool {
	p := s.harmless()
	return newReply(p, s.session.With(s.configFor(p)).Raw(ctx, string(s.compose(p)))).Failure == nil
}

func (s *subject) sendApart(ctx context.Context, p probe) call.Outcome {
	config := s.configFor(p)
	config.Client.Protocol, config.Client.Transport = s.termsFor(p)
	if s.Transport != client.HTTP {
		s.session.Close() // two of a program may not get along, and a sign-in follows one stream
	}
	if s.Transport == client.Stdio { // it has to start
		config.Client.Timeout, config.Client.MaxTime = s.Call.Client.Timeout, s.Call.Client.MaxTime
	}
	session := call.Open(config)
	defer session.Close()
	if p.body != "" {
		return session.Raw(ctx, string(p.body))
	}
	return session.Send(ctx, p.method, p.params())
}

// termsFor returns the revision and the transport that p must not leave to detection.
func (s *subject) termsFor(p probe) (protocol, transport string) {
	if s.locked {
		return s.Call.Client.Protocol, s.Call.Client.Transport
	}
	return cmp.Or(p.protocol, s.Protocol), s.Transport
}

func (s *subject) configFor(p probe) call.Config {
	config := s.Call
	config.Authorizer = nil
	if p.anonymous() {
		config.Client.Credentials = nil
	}
	config.Client.Header = http.Header{}
	maps.Copy(config.Client.Header, s.Call.Client.Header)
	maps.Copy(config.Client.Header, p.header)
	if p.size == 0 || s.Transport == client.Stdio { // an upload takes its time
		config.Client.Timeout = s.Patience
	}
	config.Client.MaxTime = min(config.Client.MaxTime, 2*config.Client.Timeout)
	return config
}

func (s *subject) reproduce(p probe) string {
	c := Command{Name: p.command, Header: p.header}
	switch {
	case p.command != "":
	case p.size > 0:
		c.Name, c.Words = "raw", []string{"@-"}
	case p.body != "":
		c.Name, c.Words = "raw", []string{string(p.body)}
	case p.key != "":
		c.Name, c.Words = "rpc", []string{p.method, p.key + "=" + p.value}
	default:
		c.Name, c.Words = "rpc", []string{p.method}
	}
	if p.method == mcp.CallTool {
		c.Words = append(c.Words, "arguments:={}")
	}
	if p.traced {
		c.Words = append(c.Words, "-v")
	}
	if p.apart {
		c.Protocol, c.Transport = s.termsFor(p)
	}
	if p.size > 0 {
		return shellword.Join("printf", fmt.Sprintf("%%%ds", p.size), string(p.body)) + " | " + s.Spell(c)
	}
	return s.Spell(c)
}
