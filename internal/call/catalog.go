package call

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"mcpdig/internal/client"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/verdict"
)

// A catalog remembers the server's tools between calls.
type catalog struct {
	mu   sync.Mutex
	list toolList
}

// A toolList is one fetch of tools/list. The zero toolList has not been fetched.
type toolList struct {
	tools            rawjson.Value
	fetched, expires time.Time
}

func (c *catalog) get() toolList {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.list
}

// keep remembers a listing. One that failed counts as empty and stale.
func (c *catalog) keep(listing Outcome) toolList {
	list := toolList{fetched: time.Now()}
	if listing.Verdict.Class == verdict.OK {
		ttl := int64(math.MaxInt32)
		for _, page := range listing.Exchanges {
			if result := gjson.Get(page.Response.Body, "result"); result.Exists() {
				ttl = min(ttl, result.Get("ttlMs").Int())
			}
		}
		list.tools, list.expires = listing.Verdict.Data, list.fetched.Add(time.Duration(max(ttl, 0))*time.Millisecond)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.list = list
	return list
}

// tools returns the server's tools. A list past its time will do unless
// current is set; one that this job has fetched itself is current.
func (j *job) tools(ctx context.Context, current bool) toolList {
	list := j.catalog.get()
	fresh := list.fetched.After(j.started) || time.Now().Before(list.expires)
	if fresh || !current && !list.fetched.IsZero() {
		return list
	}
	return j.fetchTools(ctx)
}

func (j *job) fetchTools(ctx context.Context) toolList {
	listing := j.newJob(client.Request{Method: mcp.ListTools})
	listing.mended.retries = j.config.Retries // the call goes out even if the listing fails
	return j.catalog.keep(listing.fetchPages(ctx))
}

// find returns the named tool, or the zero Tool.
func (l toolList) find(name string) mcp.Tool {
	for tool := range gjson.Parse(string(l.tools)).Values() {
		if tool.Get("name").Str == name {
			return mcp.Decode[mcp.Tool](rawjson.Array(rawjson.Value(tool.Raw)))[0]
		}
	}
	return mcp.Tool{}
}

func (l toolList) names() []string {
	var names []string
	for name := range l.tools.Get("#.name").Values() {
		names = append(names, name.Str)
	}
	return names
}
