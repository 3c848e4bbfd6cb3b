package once

import (
	"math/rand/v2"
	"slices"
	"time"

	"mcpdig/internal/ask"
	"mcpdig/internal/mcp"
)

// A schedule is one call and all that befalls it. It follows from its seed alone.
type schedule struct {
	Seed   uint64
	Server shape
	// Earlier is the server that an earlier command met, and that mcpdig remembers.
	Earlier *shape
	Network network
	SignIn  bool

	Binary         bool
	Retries        int
	Policy         ask.Policy
	IdempotencyKey bool

	// Faults holds what befalls each request of a target, in order.
	Faults map[target][]fault
}

// A shape is how a server behaves when nothing goes wrong.
type shape struct {
	Revision  string
	Transport transport
	Tool      tool
	// Progress is reported before the reply, where there is a stream for it.
	Progress bool
	// Lenient has an older server take calls outside any session.
	Lenient bool
	// Resumable gives the events of an older server ids.
	Resumable bool
	// Mirrored has the tool want an argument in a header too.
	Mirrored bool
}

type transport string

const (
	httpJSON   transport = "http, JSON"
	httpStream transport = "http, SSE"
	oldSSE     transport = "HTTP+SSE"
	stdio      transport = "stdio"
)

type tool string

const (
	plainTool      tool = "plain"
	askingTool     tool = "asks"
	askingTwice    tool = "asks, works, asks again"
	confirmingTool tool = "wants a confirmation token"
	taskTool       tool = "task"
	askingTask     tool = "task that asks"
)

type network struct {
	TLS, HTTP2, Proxy bool
	// Down refuses connections until mcpdig says that it will retry.
	Down bool
	// Break strikes at a byte of all the traffic, beneath TLS.
	Break *lineBreak
}

type lineBreak struct {
	Inbound bool
	Byte    int
	Kind    kind
}

type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func newSchedule(seed uint64) schedule {
	d := dice{rand.New(rand.NewPCG(seed, 1))}
	s := schedule{
		Seed: seed, Server: d.shape(pick(d, httpJSON, httpJSON, httpJSON, httpStream, httpStream, httpStream, oldSSE, stdio)),
		Binary: d.oneIn(10), Retries: pick(d, 0, 1, 3, 3), IdempotencyKey: d.oneIn(2),
		Policy: pick(d, ask.Policy{Yes: true}, ask.Policy{Yes: true}, ask.Policy{Yes: true}, ask.Policy{Decline: true}, ask.Policy{}),
	}
	if d.oneIn(3) {
		s.Earlier = d.earlier(s.Server)
	}
	if s.Server.Transport != stdio {
		s.SignIn, s.Network = d.oneIn(3), d.network(s)
	}
	if !d.oneIn(12) {
		s.Faults = d.faults(s)
	}
	return s
}

func (d dice) shape(t transport) shape {
	s := shape{Transport: t, Progress: d.oneIn(3), Lenient: d.oneIn(2), Resumable: d.oneIn(2), Mirrored: d.oneIn(2)}
	s.Revision = pick(d, mcp.Modern, mcp.Modern, mcp.Modern, mcp.Legacy, mcp.Legacy, "2025-06-18")
	if t == oldSSE {
		s.Revision = pick(d, "2024-11-05", mcp.Legacy)
	}
	tools := []tool{plainTool, plainTool, confirmingTool}
	if s.modern() || t != httpJSON { // an older server needs a stream to ask on
		tools = append(tools, askingTool)
	}
	if s.Revision >= mcp.Legacy {
		tools = append(tools, taskTool)
	}
	if s.modern() {
		tools = append(tools, askingTwice, askingTask)
	}
	s.Tool = pick(d, tools...)
	return s
}

func (s shape) modern() bool { return mcp.IsModern(s.Revision) }

// rounds is how often the call must go out before the tool runs.
func (s shape) rounds() int {
	if s.Tool == confirmingTool || s.Tool == askingTwice || s.Tool == askingTool && s.modern() {
		return 2
	}
	return 1
}

// earlier returns the same server, or one whose revision, transport or listing has changed since.
func (d dice) earlier(now shape) *shape {
	switch {
	case d.oneIn(3):
		return &now
	case now.Transport == stdio:
		return new(d.shape(stdio))
	}
	return new(d.shape(pick(d, httpJSON, httpStream, httpStream, oldSSE)))
}

func (d dice) network(s schedule) network {
	n := network{TLS: d.oneIn(2)}
	n.HTTP2 = n.TLS && !d.oneIn(4)
	n.Proxy = !s.Binary && d.oneIn(5) // the binary reaches loopback with no proxy
	n.Down = !s.Binary && !n.Proxy && s.Earlier == nil && d.oneIn(15)
	if d.oneIn(6) {
		traffic := 1500
		if n.TLS {
			traffic = 4500
		}
		n.Break = &lineBreak{Inbound: d.oneIn(2), Byte: d.IntN(traffic), Kind: pick(d, hangUp, hangUp, reset, reset, stall)}
	}
	return n
}

func (d dice) faults(s schedule) map[target][]fault {
	faults := map[target][]fault{}
	if s.Server.rounds() > 1 && !d.oneIn(3) {
		faults[calls] = []fault{{Kind: none}} // so that the rest meets the round that does the work
	}
	// Faults that may be mended lead up to the one that ends the call.
	for range pick(d, 0, 0, 1, 1, 2) {
		faults[calls] = append(faults[calls], d.fault(s, mendable(s)))
	}
	faults[calls] = append(faults[calls], d.fault(s, kinds(s)))
	for _, t := range []target{setup, polls, answers, tokens} {
		if d.oneIn(2) && (t != setup || d.oneIn(3)) {
			faults[t] = append(slices.Repeat([]fault{{Kind: none}}, d.IntN(3)), d.fault(s, kinds(s)))
		}
	}
	return faults
}

func (d dice) fault(s schedule, from []kind) fault {
	f := fault{Kind: pick(d, from...), After: d.oneIn(2), N: d.IntN(400)}
	if f.Kind == interrupt && !s.Binary && d.oneIn(2) { // keep most of them for real signals
		f.Kind = hangUp
	}
	return f
}

// calm reports whether nothing stands between the call and its result.
func (s schedule) calm() bool {
	return s.Faults == nil && s.Network.Break == nil && !s.Network.Down && s.Policy.Yes
}

// timeout is short where the call may be left waiting. A timeout that strikes
// early, on a busy machine, is one more fault that the promise must survive.
func (s schedule) timeout() time.Duration {
	silences := s.Network.Break != nil || s.Faults[answers] != nil && s.Server.Tool == askingTool
	for _, faults := range s.Faults {
		silences = silences || slices.ContainsFunc(faults, func(f fault) bool { return f.Kind == stall })
	}
	switch {
	case s.calm():
		return hung
	case silences:
		return 700 * time.Millisecond
	}
	return 3 * time.Second
}
