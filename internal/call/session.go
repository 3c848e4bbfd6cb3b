// Package call holds the only loop: it sends a request, answers the server's
// questions, follows its tasks, and sends again only what is known not to have
// run. Every command goes through it, so "a call goes out once" is enforced here.
package call

import (
	"context"
	"slices"
	"sync/atomic"

	"mcpdig/internal/ask"
	"mcpdig/internal/cache"
	"mcpdig/internal/client"
	"mcpdig/internal/exchange"
	"mcpdig/internal/items"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
	"mcpdig/internal/secret"
	"mcpdig/internal/verdict"
)

// Config says where calls go and how their replies are handled.
type Config struct {
	Client  client.Config
	Verdict verdict.Options
	// Retries is how often a call that was told to wait, and did not run, is sent again.
	Retries int
	// DryRun stops each request short of sending it.
	DryRun   bool
	Prompter *ask.Prompter
	Tasks    Tasks
	// Authorizer is nil where mcpdig does not sign in.
	Authorizer Authorizer
	// Recorder may be nil.
	Recorder Recorder
	// Cache, if set, holds what earlier commands learnt of the server.
	Cache   *cache.Server
	Secrets *secret.Set
	// Notice tells the user why nothing is happening.
	Notice func(text string)
}

// An Authorizer answers a 401 or a 403, and reports whether another attempt
// would carry a better credential. It never makes that attempt itself.
type Authorizer interface {
	Answer(ctx context.Context, refused exchange.Exchange) (again bool, failure *exchange.Failure)
}

// A Session makes calls to one server. It is safe for concurrent use.
type Session struct {
	config Config
	client *client.Client
	*memory
}

// A memory is what the sessions of one connection have learnt of the server.
type memory struct {
	catalog catalog
	// moved is the warning for every verdict once the server has redirected us.
	moved atomic.Pointer[exchange.Warning]
	// tasksLeft is set once a later command may come back for a task.
	tasksLeft atomic.Bool
}

// An Outcome is how a call ended. It holds no secret.
type Outcome struct {
	Verdict   verdict.Verdict
	Exchanges []exchange.Exchange
	// Preview is set, in place of the rest, when DryRun held the request back.
	Preview *exchange.Request
}

// Open returns a session that connects when it is first used.
func Open(config Config) *Session {
	config = config.completed()
	return &Session{config: config, client: client.New(config.Client), memory: new(memory)}
}

// With returns a session on the same connection, whose calls follow config:
// its headers, credentials, limits and answers. Closing either closes both.
func (s *Session) With(config Config) *Session {
	config = config.completed()
	return &Session{config: config, client: s.client.With(config.Client), memory: s.memory}
}

func (c Config) completed() Config {
	if c.Notice == nil {
		c.Notice = func(string) {}
	}
	if c.Cache != nil {
		c.Client.Memory = c.Cache
	}
	if c.Verdict.Agent { // an agent's platform follows no task
		c.Client.Capabilities = slices.DeleteFunc(slices.Clone(c.Client.Capabilities), func(name string) bool { return name == client.Tasks })
	}
	return c
}

// Close ends the session, unless a task may still need it.
func (s *Session) Close() {
	if s.tasksLeft.Load() {
		s.client.Leave()
		return
	}
	s.client.Close()
}

// Send makes any request, answering the questions that it raises.
func (s *Session) Send(ctx context.Context, method string, params rawjson.Value) Outcome {
	j := s.newJob(client.Request{Method: method, Params: params})
	if method == mcp.CallTool {
		j.name = params.Get("name").Str
		if j.listAhead(ctx, false); !j.connect(ctx) {
			return j.finish(j.outcome())
		}
		// A tool whose annotations are invalid is still sent, with no headers of its own.
		_ = j.describeTool(ctx, j.name, false)
	}
	return j.finish(j.run(ctx))
}

// Raw sends body byte for byte, and answers no question.
func (s *Session) Raw(ctx context.Context, body string) Outcome {
	s.client.Distrust() // bytes that go out once must not go out in a wrong revision
	j := s.newJob(client.Request{Raw: &body})
	return j.finish(j.run(ctx))
}

// Info returns what the server says of itself, which is also the outcome's data.
func (s *Session) Info(ctx context.Context) (mcp.Server, Outcome) {
	s.client.Distrust()
	j := s.newJob(client.Request{Method: mcp.Discover})
	if !j.connect(ctx) {
		return mcp.Server{}, j.finish(j.outcome())
	}
	server, greeting := s.client.Greeting()
	if greeting == nil || s.config.DryRun {
		if !mcp.IsModern(server.Protocol) {
			j.request.Method = mcp.Ping
		}
		j.run(ctx)
		server = client.Describe(server, j.verdict.Result)
	} else {
		answered := *greeting
		answered.Setup = false
		j.add(&answered)
	}
	outcome := j.outcome()
	if outcome.Verdict.Class == verdict.OK {
		shown, _ := s.config.Secrets.Hide(string(rawjson.Marshal(server)))
		outcome.Verdict.Data, outcome.Verdict.Payload = rawjson.Value(shown), shown
	}
	return server, j.finish(outcome)
}

// Read reads a resource.
func (s *Session) Read(ctx context.Context, uri string) Outcome {
	return s.Send(ctx, mcp.ReadResource, rawjson.Value("").With("uri", rawjson.Quote(uri)))
}

// Prompt gets a prompt. Its arguments have no schema, so k=v is a string.
func (s *Session) Prompt(ctx context.Context, name string, arguments items.Items) Outcome {
	return s.Send(ctx, mcp.GetPrompt, named(name, arguments.Build(schema.Schema{})))
}

func named(name string, arguments rawjson.Value) rawjson.Value {
	return rawjson.Object(rawjson.Member{Key: "name", Value: rawjson.Quote(name)}, rawjson.Member{Key: "arguments", Value: arguments})
}
