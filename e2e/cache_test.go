package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"mcpdig/internal/mcp"
)

// typedResult is a result as only a 2026 server sends it.
func typedResult(members string) act {
	return replyResult(`{"resultType":"complete",` + members + `}`)
}

func listingOf(ttl int, property string) act {
	return typedResult(fmt.Sprintf(`"ttlMs":%d,"tools":[{"name":"t","inputSchema":{"properties":{"n":%s}}}]`, ttl, property))
}

func newModern(t *testing.T, listings ...act) *scripted {
	return newScripted(t, mcp.Modern).on(mcp.CallTool, typedResult(`"content":[]`)).on(mcp.ListTools, listings...)
}

// during returns the methods that the server got while work ran, sorted.
func (s *scripted) during(work func()) string {
	before := len(s.methods())
	work()
	return strings.Join(slices.Sorted(slices.Values(s.methods()[before:])), " ")
}

func TestAKnownServerIsSentOnlyWhatTheCallNeeds(t *testing.T) {
	t.Parallel()
	const everything = "server/discover tools/call tools/list"
	for ttl, ambiguous := range map[int]string{0: "tools/call tools/list", 600_000: "tools/call"} {
		s, u := newModern(t, listingOf(ttl, `{"type":"integer"}`)), newUser(t, "OTHER=another-credential")
		url := s.http()
		for _, step := range []struct{ words, want string }{
			{"t", everything}, {"t n=word", "tools/call"}, {"t n=3", ambiguous}, {"newer", "tools/call tools/list"},
			{"t --token-env OTHER", everything}, {"t --no-cache", everything}, {"t --agent", everything},
		} {
			if got := s.during(func() { u.run(append([]string{"call", url}, strings.Fields(step.words)...)...).exits(0) }); got != step.want {
				t.Errorf("with a ttlMs of %d, %q sent %q, want %q", ttl, step.words, got, step.want)
			}
		}
		u.storesNone("another-credential")
	}
}

func TestFirstContactListsBesideTheProbe(t *testing.T) {
	t.Parallel()
	s := newModern(t, listingOf(0, `{}`))
	s.on(mcp.Discover, func(x *turn) {
		s.await(mcp.ListTools)
		usually(x)
	})
	newUser(t).run("call", s.http(), "t").exits(0)
	s.gotTimes(mcp.ListTools, 1)
}

func TestAStaleListTypesNothing(t *testing.T) {
	t.Parallel()
	for transport, ttl := range map[string]int{"http": 0, "stdio": 600_000} {
		s, u := newModern(t, listingOf(ttl, `{"type":"integer"}`), listingOf(ttl, `{"type":"string"}`)), newUser(t)
		server := s.over(transport)
		for i, want := range []string{`3`, `"3"`} {
			u.run("call", server, "t", "n=3").exits(0)
			if got := s.got(mcp.CallTool)[i].get("params.arguments.n").Raw; got != want {
				t.Errorf("call %d over %s sent %s, want %s", i+1, transport, got, want)
			}
		}
	}
}

func TestADamagedCacheCountsAsEmpty(t *testing.T) {
	t.Parallel()
	s, u := newModern(t, listingOf(600_000, `{"type":"integer"}`)), newUser(t)
	url := s.http()
	u.run("call", url, "t").exits(0)
	files, _ := filepath.Glob(filepath.Join(u.home, "cache", "*", "*", "*"))
	for _, file := range files {
		info, _ := os.Stat(file)
		must(t, os.Truncate(file, info.Size()-20))
	}
	u.run("call", url, "t", "n=3").exits(0)
	s.gotTimes(mcp.Discover, 2)
	s.gotTimes(mcp.ListTools, 2)
}

// swappable serves whichever server was stored last, at one URL.
func swappable(first *scripted) (url string, current *atomic.Pointer[scripted]) {
	current = new(atomic.Pointer[scripted])
	current.Store(first)
	return first.listen(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { current.Load().ServeHTTP(w, r) })), current
}

func TestARevisionThatBecameWrongRunsNothingTwice(t *testing.T) {
	const uninitialized = `{"code":-32000,"message":"not initialized"}`
	for name, c := range map[string]struct {
		unshaken     act
		calls        int
		ran, warning string
	}{
		"refused":      {replyError(400, uninitialized), 2, "yes", ""},
		"run anyway":   {replyText("done"), 1, "yes", "revision_changed"},
		"left in fog":  {replyError(200, uninitialized), 1, "maybe", "revision_changed"},
		"cut off":      {(*turn).cut, 1, "maybe", ""},
		"gateway down": {replyHTTP(502, ""), 1, "maybe", "revision_changed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, older := newUser(t), newScripted(t, mcp.Legacy).on(mcp.CallTool, c.unshaken, usually)
			url, current := swappable(newModern(t, listingOf(0, `{}`)))
			u.run("call", url, "t").exits(0)
			current.Store(older)
			u.run("call", url, "t", "--json").has("ran", c.ran, "warnings.0.code", c.warning)
			older.gotTimes(mcp.CallTool, c.calls)
			u.run("call", url, "t", "--json").exits(0).has("protocol", mcp.Legacy)
		})
	}
}

func TestARememberedHandshakeThatIsRefusedLeadsToTheProbe(t *testing.T) {
	t.Parallel()
	u, older, newer := newUser(t), newScripted(t, mcp.Legacy), newModern(t, listingOf(0, `{}`))
	url, current := swappable(older)
	u.run("call", url, "t").exits(0)
	u.run("call", url, "t").exits(0)
	older.gotTimes(mcp.Discover, 1)
	current.Store(newer)
	u.run("call", url, "t", "--json").exits(0).has("protocol", mcp.Modern)
	newer.gotTimes(mcp.CallTool, 1)
}
