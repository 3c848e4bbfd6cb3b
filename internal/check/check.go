// Package check grades how a server fails: it sends requests that a server
// should refuse, and compares each reply with the specification. None of them
// names a tool that the server lists.
package check

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"mcpdig/internal/call"
	"mcpdig/internal/client"
	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/report"
	"mcpdig/internal/verdict"
	"mcpdig/oauth"
)

// maxInFlight keeps a check quick without tripping a rate limit.
const maxInFlight = 8

// Options say which server is checked, and how.
type Options struct {
	Call call.Config
	// Patience is how long a probe waits for its reply.
	Patience time.Duration
	// Ignore holds the ids of rules that are not applied.
	Ignore   []string
	Oversize bool
	// Survey reads the metadata that a refusal's challenge leads to.
	Survey func(ctx context.Context, refusal http.Header) (oauth.Survey, error)
	// Spell returns the command line that runs c against the server.
	Spell func(c Command) string
}

// A Result is the grading of one server.
type Result struct {
	Suite report.Suite
	// Locked means that the server wants a sign-in, so that only its refusals were graded.
	Locked bool
	// Unreachable is set, and nothing else, if there was nothing to grade.
	Unreachable *call.Outcome
}

// A subject is the server under check, and what has been learnt of it.
type subject struct {
	Options
	mcp.Server
	session *call.Session
	locked  bool
	// greeting is how the server answered when it was first met, and tools its listing.
	greeting, tools reply
	toolPages       []exchange.Exchange
	gate            func() gate

	composed atomic.Int64

	mu      sync.Mutex
	replies map[string]reply // by rule
}

// Run applies every rule to the server.
func Run(ctx context.Context, options Options) Result {
	started := time.Now()
	options.Call.Prompter = nil
	s := &subject{Options: options, session: call.Open(options.Call), replies: map[string]reply{}}
	defer s.session.Close()
	if failed := s.meet(ctx); failed != nil {
		return Result{Unreachable: failed}
	}
	suite := report.Suite{Name: options.Call.Verdict.Server, Cases: s.gradeAll(ctx, Rules())}
	if !s.locked {
		suite.Protocol = s.Protocol
	} else if s.greeting.boreCredential() || s.greeting.signInBroke() {
		// A token that has expired must not turn a pipeline green.
		suite.Cases = append(suite.Cases, report.Case{Name: "Signing in", Status: report.Outage, Reply: report.ReplyOf(s.greeting.Verdict)})
	}
	suite.ElapsedMS = millisecondsSince(started)
	return Result{Suite: suite, Locked: s.locked}
}

// meet learns the server's revision and tools, or returns why it cannot be checked.
func (s *subject) meet(ctx context.Context) *call.Outcome {
	server, outcome := s.session.Info(ctx)
	s.Server, s.greeting = server, newReply(probe{command: "info"}, outcome)
	s.gate = sync.OnceValue(func() gate { return s.knock(ctx) })
	switch {
	case s.greeting.status() == http.StatusUnauthorized:
		s.lock(s.greeting)
	case outcome.Verdict.Class != verdict.OK:
		return &outcome
	case s.offers("tools"):
		listing := s.session.List(ctx, mcp.ListTools)
		s.tools, s.toolPages = newReply(probe{method: mcp.ListTools}, listing), listing.Exchanges
		if s.tools.status() == http.StatusUnauthorized { // some servers greet anybody
			s.lock(s.tools)
		}
	}
	return nil
}

// lock assumes what the server has not told us.
func (s *subject) lock(refusal reply) {
	s.locked, s.greeting = true, refusal
	s.Protocol = cmp.Or(s.Protocol, s.Call.Client.Protocol, mcp.Modern)
	s.Transport = cmp.Or(s.Transport, s.Call.Client.Transport, client.HTTP)
}

// gradeAll goes stage by stage. Within one, probes go out together if each has a stream of its own.
func (s *subject) gradeAll(ctx context.Context, rules []Rule) []report.Case {
	cases := make([]report.Case, len(rules))
	for _, stage := range []stage{gentle, rough, review} {
		var group errgroup.Group
		if group.SetLimit(1); stage == gentle && s.Transport == client.HTTP {
			group.SetLimit(maxInFlight)
		}
		for i, rule := range rules {
			if rule.stage == stage {
				group.Go(func() error {
					cases[i] = s.grade(ctx, rule)
					return nil
				})
			}
		}
		_ = group.Wait() // none fails
	}
	return cases
}

func (s *subject) grade(ctx context.Context, rule Rule) report.Case {
	started := time.Now()
	f := s.apply(ctx, rule)
	c := report.Case{ID: rule.ID, Name: rule.name, Status: report.Passed, ElapsedMS: millisecondsSince(started)}
	switch f.status {
	case "":
		return c
	case report.Skipped:
		c.Status, c.Message = f.status, f.text
		return c
	case report.Outage:
		c.Status, c.Message = f.status, f.text
	default:
		c.Status, c.Evidence, c.Fix = milder(f.status, rule.levelFor(s)), f.text, rule.fix
		c.Section = rule.sections.address(s.Protocol)
	}
	c.Reproduce = s.reproduce(f.about.probe)
	if f.about.Verdict.Class != "" {
		c.Reply = report.ReplyOf(f.about.Verdict)
	}
	return c
}

func (s *subject) apply(ctx context.Context, rule Rule) finding {
	if slices.Contains(s.Ignore, rule.ID) {
		return skip("ignored")
	}
	if s.locked && !rule.anonymous {
		return skip("needs a sign-in")
	}
	for _, need := range rule.needs {
		if lack := need(s); lack != "" {
			return skip(lack)
		}
	}
	if rule.probe == nil {
		return rule.inspect(s)
	}
	r := s.send(ctx, rule.probe(s), rule.stage)
	s.mu.Lock()
	s.replies[rule.ID] = r
	s.mu.Unlock()
	if f, moot := r.moot(); moot {
		return f.on(r)
	}
	return rule.judge(s, r).on(r)
}

func (s *subject) modern() bool { return mcp.IsModern(s.Protocol) }

func (s *subject) offers(capability string) bool { return s.Capabilities.Get(capability).IsObject() }

func millisecondsSince(t time.Time) float64 { return float64(time.Since(t).Microseconds()) / 1000 }
