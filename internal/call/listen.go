package call

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"mcpdig/internal/client"
	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/verdict"
	"mcpdig/internal/wire"
)

const (
	maxReconnectDelay = 30 * time.Second
	// steadyAfter is how long a stream must last for the next break to count as a first.
	steadyAfter = 10 * time.Second
)

// A Listener hears a server's notifications, over as many connections as that takes.
type Listener struct {
	*Session
	uris         []string
	subscription *client.Subscription

	// mu keeps events apart, and in order.
	mu   sync.Mutex
	emit func(Event)
	// agreement is the server's last that was not empty, and since its time.
	agreement *client.Agreement
	since     time.Time
}

// Subscribe hands emit each notification from now on, one at a time, and words of
// its own on how listening goes. Progress and logs are left to the session's calls.
func (s *Session) Subscribe(uris []string, emit func(Event)) *Listener {
	s.client.Distrust() // the two eras listen in ways that have nothing in common
	l := &Listener{Session: s, uris: uris, emit: emit}
	l.subscription = s.client.Subscribe(uris, l.heard)
	return l
}

// Listen asks the server for notifications, and connects again when the stream breaks.
// The outcome is ok if ctx ended it. End ctx before closing the session.
func (l *Listener) Listen(ctx context.Context) Outcome {
	defer l.mute()
	defer l.subscription.Close()

	var before verdict.Verdict
	for breaks := 0; ; breaks++ {
		began := time.Now()
		j := l.hold(ctx)
		since := l.listeningSince()
		switch {
		case ctx.Err() != nil && (!since.IsZero() || errors.Is(ctx.Err(), context.Canceled)):
			return stopped()
		case j.verdict.Code == client.NothingToHear:
			return nothingToHear(j)
		case since.IsZero(), hopeless(j.verdict, before):
			return j.finish(j.outcome())
		case since.After(began) && time.Since(since) > steadyAfter:
			breaks = 0
		}
		before = j.verdict
		delay := reconnectDelay(breaks, j.verdict.RetryAfter)
		l.tell(Event{Kind: EventReconnecting, Message: fmt.Sprintf("%s; trying again in %s", whyLost(j.verdict), delay)})
		if !wire.Sleep(ctx, delay) {
			return stopped()
		}
	}
}

// hold listens on one connection, mending what keeps it from starting.
func (l *Listener) hold(ctx context.Context) *job {
	j := l.newJob(client.Request{Method: mcp.Listen})
	since := l.listeningSince()
	if !since.IsZero() {
		j.mended.retries = l.config.Retries // Listen does the waiting from now on
	}
	for {
		if j.add(l.subscription.Hold(ctx, l.agreed)); l.listeningSince() != since || !j.mend(ctx) {
			return j
		}
	}
}

func (l *Listener) listeningSince() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.since
}

// mute drops what is still under way when Listen returns.
func (l *Listener) mute() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.emit = func(Event) {}
}

// hopeless reports whether connecting again cannot help. A refusal must come
// twice in a row, since the first may only be of a session that is gone. A child
// is not started again: its state is lost, and it may die of the same cause.
func hopeless(now, before verdict.Verdict) bool {
	refused := now.Class == verdict.ProtocolError && now.Ran == verdict.No || now.Next == verdict.Login || now.Next == verdict.Permission
	return refused && now.Code == before.Code || now.Code == exchange.ServerExited ||
		now.Code == exchange.TooLarge && now.HTTPStatus == 0
}

// reconnectDelay is jittered, so that a server's clients do not all come back at once.
func reconnectDelay(breaks int, retryAfter *float64) time.Duration {
	ceiling := min(firstBackoff<<min(breaks, 16), maxReconnectDelay)
	delay := ceiling/2 + rand.N(ceiling/2)
	if retryAfter != nil {
		delay = max(delay, time.Duration(min(*retryAfter, maxWait.Seconds())*float64(time.Second)))
	}
	return delay.Round(10 * time.Millisecond)
}

func whyLost(v verdict.Verdict) string {
	switch {
	case v.Class == verdict.OK:
		return "the server ended the subscription"
	case v.Code == exchange.ConnectionLost:
		return "the stream broke"
	}
	return cut(v.Code + ": " + cmp.Or(v.Message, "no reason given"))
}

func stopped() Outcome {
	return Outcome{Verdict: verdict.Verdict{Class: verdict.OK, Ran: verdict.Yes, Next: verdict.None}}
}

// nothingToHear is a refusal, though no message of the server's says so.
func nothingToHear(j *job) Outcome {
	return Outcome{Exchanges: j.exchanges, Verdict: verdict.Verdict{
		Class: verdict.ProtocolError, Code: client.NothingToHear, Message: j.verdict.Message, Ran: verdict.No, Next: verdict.Fix,
		Hint:     "Name a resource's URI if the server takes subscriptions, as `mcpdig info` shows. Otherwise list again to see a change.",
		Protocol: j.verdict.Protocol, RequestID: j.verdict.RequestID,
	}}
}
