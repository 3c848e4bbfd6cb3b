package replay

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/record"
	"mcpdig/internal/verdict"
)

const (
	maxDifferences = 20
	maxShown       = 200
	// maxDepth bounds the walk, as each level reads all that is below it.
	maxDepth = 32
)

// compared lists the fields of a verdict that make two calls the same.
var compared = []string{"class", "code", "ran", "rpc_code", "status", "upstream_status", "truncated", "message", "details", "questions.#.message", "task.status", "data"}

// Compare says whether a call came out as it did before, ignoring ids and times.
// Both are records, so that both have lost the same to hiding and cutting.
func Compare(before, now record.Record) *verdict.Replay {
	c := comparison{ids: append(before.IDs(), now.IDs()...)}
	was, is := before.Judged(), now.Judged()
	if was.HTTPStatus >= 300 && is.HTTPStatus != 0 || is.HTTPStatus >= 300 && was.HTTPStatus != 0 { // stdio has no status
		c.values("http_status", was.Get("http_status"), is.Get("http_status"), 0)
	}
	for _, field := range compared {
		if field != "data" || was.Class == is.Class && !isCut(before) && !isCut(now) {
			c.values(field, was.Get(field), is.Get(field), 0)
		}
	}
	if len(c.found) == 0 && isCut(before) != isCut(now) {
		c.found = append(c.found, verdict.Difference{Path: "data", Was: sizeOf(before), Now: sizeOf(now)})
	}
	return &verdict.Replay{Of: before.ID, Same: len(c.found) == 0, Differences: c.found, Partial: isCut(before) && isCut(now)}
}

func isCut(r record.Record) bool {
	return len(r.Exchanges) > 0 && r.Exchanges[len(r.Exchanges)-1].Response.CutFrom > 0
}

func sizeOf(r record.Record) rawjson.Value {
	if isCut(r) {
		return `"too large to store"`
	}
	return `"small enough to store"`
}

type comparison struct {
	ids   []string
	found []verdict.Difference
}

func (c *comparison) values(path string, was, now gjson.Result, depth int) {
	switch {
	case len(c.found) == maxDifferences, was.Raw == now.Raw:
	case was.IsObject() && now.IsObject() && depth < maxDepth:
		c.objects(path, was, now, depth)
	case was.IsArray() && now.IsArray() && depth < maxDepth:
		before, after := was.Array(), now.Array()
		if len(before) != len(after) {
			c.values(path+".#", was.Get("#"), now.Get("#"), depth)
		}
		for i := range min(len(before), len(after)) {
			c.values(path+"."+strconv.Itoa(i), before[i], after[i], depth+1)
		}
	case was.Type == gjson.String && record.Withheld(was.Str):
	case was.Type == gjson.String && now.Type == gjson.String && c.timeless(was.Str) == c.timeless(now.Str):
	case !rawjson.Equal(rawjson.Value(was.Raw), rawjson.Value(now.Raw)):
		c.found = append(c.found, verdict.Difference{Path: path, Was: brief(was), Now: brief(now)})
	}
}

func (c *comparison) objects(path string, was, now gjson.Result, depth int) {
	before, after := was.Map(), now.Map()
	visit := func(key string) {
		// An id or a time may differ, but may not turn into something else.
		if old, current := before[key], after[key]; !varies(key) || old.Type != current.Type || old.Type == gjson.JSON {
			c.values(path+"."+gjson.Escape(key), old, current, depth+1)
		}
	}
	for key := range was.Keys() {
		visit(key.Str)
	}
	for key := range now.Keys() {
		if _, seen := before[key.Str]; !seen {
			visit(key.Str)
		}
	}
}

var varyingKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[-_.])(?i:id|uuid|guid|jti|etag|at|ts|time|timestamp|date|created|updated|modified|expires|expiry|duration|elapsed|took|latency|retry.?after|cursor|nonce)(?:_?m?s)?$` +
		`|[a-z0-9](?:Id|ID|Uuid|At|Time|Timestamp|Date|Duration|Cursor|Token)(?:Ms)?$|^(?i:requestid|traceid|duration|elapsed)(?:Ms)?$`)
})

func varies(key string) bool { return varyingKey().MatchString(key) }

var varyingText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?` + // a timestamp
		`|\b\d\d:\d\d:\d\d(?:\.\d+)?|\b\d+(?:\.\d+)? ?ms\b` + // a time of day, a duration
		`|\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b|\b[0-9a-f]{16,}\b` + // a UUID, a long hex id
		`|\b[a-z]{2,8}[_-][A-Za-z]*\d[A-Za-z0-9]{5,}\b` + // an id with a prefix
		`|127\.0\.0\.1:\d+`)
})

// timeless blanks the ids and times in prose.
func (c *comparison) timeless(text string) string {
	if i := slices.IndexFunc(c.ids, func(id string) bool { return id == text }); i >= 0 {
		return "*"
	}
	for _, id := range c.ids {
		if len(id) >= 4 {
			text = strings.ReplaceAll(text, id, "*")
		}
	}
	return varyingText().ReplaceAllStringFunc(text, func(match string) string {
		if strings.Trim(match, "0123456789") == "" {
			return match // an amount, however long
		}
		return "*"
	})
}

func brief(value gjson.Result) rawjson.Value {
	if len(value.Raw) <= maxShown {
		return rawjson.Value(value.Raw)
	}
	return rawjson.Quote(strings.ToValidUTF8(value.String()[:min(maxShown, len(value.String()))], "") + "…")
}
