package call

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"mcpdig/internal/cache"
	"mcpdig/internal/client"
	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
	"mcpdig/internal/verdict"
)

// A catalog remembers the server's tools between calls.
type catalog struct {
	mu   sync.Mutex
	list *toolList
}

// A toolList is one fetch of tools/list.
type toolList struct {
	cache.Listing
	// stored is set for a list that an earlier command fetched.
	stored bool
	// found spares a suite or a load test the search on every call.
	found sync.Map
}

// A listedTool is what a call needs of a listing. One that is not listed has no name.
type listedTool struct {
	mcp.Tool
	mirrors []schema.Mirror
	invalid error
}

// knownTools returns the list at hand, which may never have been fetched.
func (s *Session) knownTools() *toolList {
	s.catalog.mu.Lock()
	defer s.catalog.mu.Unlock()
	if s.catalog.list == nil {
		s.catalog.list = &toolList{stored: true}
		if s.config.Cache != nil {
			s.catalog.list.Listing = s.config.Cache.Listing(mcp.ListTools)
		}
	}
	return s.catalog.list
}

// ForgetTools has the list fetched again before it is next used.
func (s *Session) ForgetTools() { s.setTools(cache.Listing{}) }

func (s *Session) setTools(listing cache.Listing) *toolList {
	s.catalog.mu.Lock()
	defer s.catalog.mu.Unlock()
	s.catalog.list = &toolList{Listing: listing}
	return s.catalog.list
}

// keep remembers the outcome of a listing. One that failed counts as empty and stale, for this command only.
func (s *Session) keep(method string, outcome Outcome) cache.Listing {
	listing := cache.Listing{Fetched: time.Now()}
	if outcome.Verdict.Class != verdict.OK {
		return listing
	}
	listing.Items, listing.Expires = outcome.Verdict.Data, firstExpiry(outcome.Exchanges)
	if s.config.Cache != nil {
		stored := listing
		if s.config.Client.URL == "" {
			stored.Expires = time.Time{} // the next command starts another process, perhaps of other code
		}
		s.config.Cache.KeepListing(method, stored)
	}
	return listing
}

// firstExpiry returns when the first of the pages goes stale. Each ages from its own arrival.
func firstExpiry(pages []exchange.Exchange) (first time.Time) {
	for _, page := range pages {
		result := gjson.Get(page.Response.Body, "result")
		ttl := time.Duration(min(max(result.Get("ttlMs").Int(), 0), math.MaxInt32)) * time.Millisecond
		if expiry := page.Timing.Start.Add(page.Timing.Total + ttl); result.Exists() && (first.IsZero() || expiry.Before(first)) {
			first = expiry
		}
	}
	return first
}

// suffices reports whether the job can do without fetching the list. One past
// its time will do unless current is set; one that this job has fetched is current.
func (j *job) suffices(list *toolList, current bool) bool {
	switch {
	case list.Fetched.IsZero():
		return false
	case list.stored && list.find(j.name).Name == "":
		return false // the tool may be newer than the list
	}
	return !current || list.Fresh() || !list.stored && list.Fetched.After(j.started)
}

func (j *job) tools(ctx context.Context, current bool) *toolList {
	if list := j.knownTools(); j.suffices(list, current) {
		return list
	}
	return j.fetchTools(ctx)
}

// listAhead asks for the tools beside the probe, if the job will need them.
func (j *job) listAhead(ctx context.Context, current bool) {
	if !j.suffices(j.knownTools(), current) {
		j.listed = j.client.Ahead(ctx, client.Request{Method: mcp.ListTools})
	}
}

func (j *job) fetchTools(ctx context.Context) *toolList {
	listing := j.newJob(client.Request{Method: mcp.ListTools})
	listing.mended.retries = j.config.Retries // the call goes out even if the listing fails
	listing.early, j.listed = j.listed, nil
	return j.setTools(j.keep(mcp.ListTools, listing.fetchPages(ctx)))
}

func (l *toolList) find(name string) listedTool {
	if known, ok := l.found.Load(name); ok {
		return known.(listedTool)
	}
	var found listedTool
	for tool := range gjson.Parse(string(l.Items)).Values() {
		if tool.Get("name").Str == name {
			found.Tool = mcp.Decode[mcp.Tool](rawjson.Array(rawjson.Value(tool.Raw)))[0]
			found.mirrors, found.invalid = schema.New(found.InputSchema).Mirrors()
			break
		}
	}
	l.found.Store(name, found)
	return found
}

func (l *toolList) names() []string {
	var names []string
	for name := range l.Items.Get("#.name").Values() {
		names = append(names, name.Str)
	}
	return names
}
