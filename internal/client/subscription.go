package client

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/wire"
)

// NothingToHear is the failure of a server that has no notification to offer, or no way to send one.
const NothingToHear = "nothing_to_listen_to"

// A Subscription gets the notifications that belong to no call, over as many
// connections as it is held on.
type Subscription struct {
	client *Client
	uris   []string
	heard  func(wire.Message)
	// request is the subscriptions/listen in flight, if any.
	request atomic.Pointer[listenRequest]
}

// An Agreement is what a server will tell of.
type Agreement struct {
	Server mcp.Server
	mcp.Filter
	Logs bool
	// Reasons holds what a 2025 server said when it refused a URI.
	Reasons map[string]string
}

// Empty reports whether the server will tell of nothing.
func (a Agreement) Empty() bool { return a.Filter.Empty() && !a.Logs }

// Subscribe has heard called for each notification until Close. The server is
// read no faster than heard returns. Nothing is asked of it until Hold.
func (c *Client) Subscribe(uris []string, heard func(wire.Message)) *Subscription {
	s := &Subscription{client: c, uris: uris, heard: heard}
	c.subscriptions.change(func(all []*Subscription) []*Subscription { return append(all, s) })
	return s
}

// Close ends the subscription. A notification under way may still arrive.
func (s *Subscription) Close() {
	s.client.subscriptions.change(func(all []*Subscription) []*Subscription {
		return slices.DeleteFunc(all, func(other *Subscription) bool { return other == s })
	})
}

// Hold asks the server for notifications, calls agreed with its answer, and
// waits. It returns the exchange that refused the stream, or ended it.
func (s *Subscription) Hold(ctx context.Context, agreed func(Agreement)) *exchange.Exchange {
	l, failed := s.client.connected(ctx)
	if failed == nil {
		if failed = s.client.revive(ctx, l); failed != nil && s.client.lostSession(l, failed) {
			l, failed = s.client.connected(ctx)
		}
	}
	switch {
	case failed != nil:
		return failed
	case mcp.IsModern(l.server.Protocol):
		return s.holdRequest(ctx, l, agreed)
	}
	return s.holdSession(ctx, l, agreed)
}

func nothingToHear(why string) *exchange.Failure {
	return &exchange.Failure{Code: NothingToHear, Message: why}
}

// subscriptions is copied on change, since it is read for every notification.
type subscriptions struct {
	mu   sync.Mutex
	list []*Subscription
}

func (s *subscriptions) change(edit func([]*Subscription) []*Subscription) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.list = edit(slices.Clone(s.list))
}

func (s *subscriptions) all() []*Subscription {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.list
}

// claim hands m to the listen request that it names, and reports whether there is one.
func (s *subscriptions) claim(m wire.Message) bool {
	for _, subscription := range s.all() {
		if r := subscription.request.Load(); r != nil && m.ID == "" && subscriptionID(m) == r.id {
			r.Heard(m)
			return true
		}
	}
	return false
}

func subscriptionID(m wire.Message) string {
	if m.Method == mcp.Cancelled {
		return m.Params.Get("requestId").String()
	}
	return m.Params.Get("_meta." + gjson.Escape(mcp.MetaSubscription)).String()
}

// notify passes on a notification that names no listen request. Progress and
// logs are shown once: as part of a call in flight, or else as events.
func (c *Client) notify(m wire.Message) {
	listeners := c.subscriptions.all()
	ofWork := m.Method == mcp.Progress || m.Method == mcp.Log || m.Method == mcp.Cancelled
	if len(listeners) == 0 || ofWork && slices.ContainsFunc(c.attempts.all(), func(a *attempt) bool { return !a.setup }) {
		c.config.Notify(m.Method, m.Params)
		return
	}
	if !ofWork {
		c.config.Notify(m.Method, m.Params)
	}
	for _, s := range listeners {
		s.heard(m)
	}
}
