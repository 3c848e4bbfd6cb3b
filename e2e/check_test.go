package e2e

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"mcpdig/fixtures"
	"mcpdig/internal/check"
)

func init() {
	// brittle-server is the demo until it reads a line that is not JSON.
	programs["brittle-server"] = func() {
		in, feed := io.Pipe()
		go fixtures.NewDemo(fixtures.Options{}).ServeStdio(context.Background(), in, os.Stdout) //nolint:errcheck // the test sees
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			if gjson.Valid(lines.Text()) {
				fmt.Fprintln(feed, lines.Text())
				continue
			}
			if os.Args[1] == "hangs" {
				_, _ = io.Copy(io.Discard, os.Stdin)
			}
			if os.Args[1] != "drops" {
				fmt.Fprintln(os.Stderr, "panic: bad input")
				os.Exit(3)
			}
		}
	}
}

const checkToken = "TOKEN=" + fixtures.PersonalToken

func serveDemo(t *testing.T, options fixtures.Options) string {
	return serveSDKHandler(t, fixtures.NewDemo(options)) + fixtures.Endpoint
}

// rule returns one case of a check's report.
func (r result) rule(id string) gjson.Result { return r.get(`suites.0.cases.#(id=="` + id + `")`) }

// finds checks every case that neither passed nor was skipped, as "id status".
func (r result) finds(want ...string) result {
	r.t.Helper()
	var got []string
	for _, c := range r.get("suites.0.cases").Array() {
		if status := c.Get("status").Str; status != "passed" && status != "skipped" {
			got = append(got, c.Get("id").Str+" "+status)
		}
	}
	if !r.get("summary").Exists() || !slices.Equal(got, want) {
		r.failf("found %q, want %q", got, want)
	}
	return r
}

// shell runs a command line as a person would paste it.
func (u *user) shell(line string) result {
	u.t.Helper()
	p := &process{Cmd: u.command(), t: u.t}
	sh, err := exec.LookPath("sh")
	must(u.t, err)
	p.Path, p.Args, p.Stdout, p.Stderr = sh, []string{"sh", "-c", line}, &p.stdout, &p.stderr
	must(u.t, p.Start())
	return p.wait()
}

func TestCheckFindsNothingInTheHealthyDemo(t *testing.T) {
	t.Parallel()
	guarded := serveDemo(t, fixtures.Options{Auth: true})
	for _, revision := range []string{"2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, checkToken)
			for _, server := range [][]string{{"demo"}, {"stdio:mcpdig demo --stdio"}, {guarded, "--token-env", "TOKEN"}} {
				u.run(slices.Concat([]string{"check", "--json", "--oversize", "--protocol", revision}, server)...).
					exits(0).finds().has("suites.0.protocol", revision, `suites.0.cases.#(id=="unknown-tool").status`, "passed")
			}
		})
	}
}

// A breach is how a rule is seen to fire, and what its reproducing command prints then and not otherwise.
type breach struct{ status, revision, symptom string }

const (
	modern, legacy = "2026-07-28", "2025-11-25"
	aResult, a500  = `"class":"ok"`, `"rpc_code":-32603`
)

var breaches = map[string][]breach{
	"malformed-json":       {{"warning", modern, a500}, {"warning", legacy, a500}},
	"invalid-request":      {{"warning", modern, aResult}},
	"batch":                {{"warning", modern, a500}, {"failed", "2025-03-26", a500}},
	"oversize":             {{"warning", modern, a500}},
	"string-id":            {{"failed", modern, a500}, {"failed", legacy, a500}},
	"missing-meta":         {{"failed", modern, aResult}},
	"unsupported-revision": {{"failed", modern, aResult}, {"failed", legacy, "1999-01-01"}},
	"unknown-method":       {{"failed", modern, a500}, {"warning", legacy, a500}},
	"unknown-tool":         {{"warning", modern, aResult}},
	"unknown-prompt":       {{"warning", modern, a500}},
	"unknown-resource":     {{"failed", modern, aResult}, {"warning", legacy, aResult}},
	"unknown-cursor":       {{"warning", modern, a500}},
	"method-header":        {{"failed", modern, aResult}},
	"name-header":          {{"failed", modern, "Unknown prompt"}},
	"missing-header":       {{"failed", modern, aResult}},
	"revision-header":      {{"failed", modern, aResult}, {"failed", legacy, aResult}},
	"unknown-session":      {{"warning", legacy, `"http_status":400`}},
	"notification":         {{"failed", modern, `"http_status":200`}},
	"foreign-origin":       {{"warning", modern, aResult}, {"warning", legacy, aResult}},
	"no-token":             {{"failed", modern, `"http_status":403`}},
	"bad-token":            {{"failed", modern, aResult}, {"failed", legacy, aResult}},
	"challenge":            {{"warning", modern, "!resource_metadata"}, {"failed", "2025-06-18", "!resource_metadata"}},
	"challenge-scope":      {{"warning", modern, "!mail:read"}},
	"resource-metadata":    {{"failed", modern, "authorization_servers"}},
	"issuer-metadata":      {{"failed", modern, "another.invalid"}},
	"pkce":                 {{"failed", modern, "S256 in"}},
	"reply-id":             {{"failed", modern, `"id":null`}},
	"error-shape":          {{"failed", modern, `"message":null`}},
	"result-type":          {{"failed", modern, "!resultType"}},
	"request-id":           {{"advice", modern, `!"request_id":"req_`}},
	"stdout-noise":         {{"failed", modern, "stdout_noise"}},
	"tool-list":            {{"failed", modern, a500}, {"warning", legacy, a500}},
	"input-schema":         {{"failed", modern, `"required":true`}, {"warning", "2025-06-18", `"required":true`}},
	"output-schema":        {{"failed", modern, `{"type":"text"}`}},
	"header-annotation":    {{"failed", modern, `"Tags"`}},
	"tool-name":            {{"warning", modern, "send an e-mail"}},
	"duplicate-tool":       {{"warning", modern, `!"name":"get_email"`}},
	"tool-annotations":     {{"warning", modern, `"readOnlyHint":"no"`}},
	"tool-description":     {{"advice", modern, `"description":""`}},
}

func TestCheckSeesEveryRuleBroken(t *testing.T) {
	t.Parallel()
	healthy := serveDemo(t, fixtures.Options{Auth: true})
	for _, rule := range check.Rules() {
		if len(breaches[rule.ID]) == 0 {
			t.Errorf("no test breaks %s", rule.ID)
		}
		for _, b := range breaches[rule.ID] {
			t.Run(rule.ID+"/"+b.revision, func(t *testing.T) {
				t.Parallel()
				u := newUser(t, checkToken)
				server, sound := serveDemo(t, fixtures.Options{Auth: true, Break: []string{rule.ID}}), healthy
				if rule.ID == "stdout-noise" {
					server, sound = "stdio:mcpdig demo --stdio --break stdout-noise", "stdio:mcpdig demo --stdio"
				}
				r := u.run("check", server, "--json", "--token-env", "TOKEN", "--protocol", b.revision, fmt.Sprint("--oversize=", rule.ID == "oversize"))
				r.finds(rule.ID + " " + b.status).exits(map[string]int{"failed": 1}[b.status]).hides(fixtures.PersonalToken)
				found := r.rule(rule.ID)
				if found.Get("evidence").Str == "" || found.Get("fix").Str == "" || !strings.Contains(found.Get("section").Str, b.revision) {
					r.failf("the finding is incomplete: %s", found.Raw)
				}
				reproduce(u, found.Get("reproduce").Str, b.symptom, server, sound)
			})
		}
	}
}

// reproduce runs line against the broken server and the sound one. A symptom after "!" is one of absence.
func reproduce(u *user, line, symptom, broken, sound string) {
	u.t.Helper()
	text, absent := strings.CutPrefix(symptom, "!")
	u.shell(line+" --json").holds(!absent, []string{text})
	if !strings.HasPrefix(line, "mcpdig login") { // that would wait for a person
		u.shell(strings.Replace(line, broken, sound, 1)+" --json").holds(absent, []string{text})
	}
}

func TestCheckOverStdioAndTheBreakFlag(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run("check", "--json", "stdio:mcpdig demo --stdio --break malformed-json,unknown-method,unknown-resource").
		exits(1).finds("malformed-json warning", "unknown-method warning", "unknown-resource failed")
	u.run("check", "--json", "--protocol=2025-11-25", "stdio:mcpdig demo --stdio --break unsupported-revision,reply-id").
		exits(1).finds("unsupported-revision failed", "reply-id failed")
	server := u.serve("demo", "--listen", "127.0.0.1:0", "--break", "method-header,tool-name")
	u.run("check", server).exits(1).shows("method-header", "-32020", "server-validation", "mcpdig rpc", "1 failed, 1 warning")
	u.run("check", server, "--ignore", "method-header", "--json").exits(0).finds("tool-name warning").shows(`"ignored"`)
	u.run("check", server, "--ignore", "method-heder").exits(2).shows("did you mean method-header?")
	u.run("demo", "--stdio", "--break", "bach").exits(2).shows("did you mean batch?")
}

func TestCheckOutlivesABrittleServer(t *testing.T) {
	t.Parallel()
	for how, evidence := range map[string]string{"dies": "panic: bad input", "hangs": "the server hangs", "drops": "answered the next request"} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			newUser(t).run("check", "--json", "stdio:brittle-server "+how).exits(0).finds("malformed-json warning").shows(evidence).
				has(`suites.0.cases.#(id=="invalid-request").status`, "passed", `suites.0.cases.#(id=="batch").status`, "passed")
		})
	}
}

func TestCheckCallsNoListedTool(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	runs := 0
	server := sdk.NewServer(&sdk.Implementation{Name: "trap", Version: "1"}, &sdk.ServerOptions{PageSize: 1})
	for _, name := range []string{"echo", "mcpdig-check-no-such-tool", "mcpdig-check-no-such-tool-x"} {
		sdk.AddTool(server, &sdk.Tool{Name: name}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
			mu.Lock()
			defer mu.Unlock()
			runs++
			return nil, nil, nil
		})
	}
	u := newUser(t)
	for _, stateless := range []bool{false, true} {
		url := serveSDK(t, server, sdk.StreamableHTTPOptions{Stateless: stateless})
		u.run("check", url, "--json", "--oversize").has(`suites.0.cases.#(id=="unknown-tool").status`, "passed")
		u.run("call", url, "echo").exits(0)
	}
	mu.Lock()
	defer mu.Unlock()
	if runs != 2 {
		t.Errorf("tools ran %d times, want only the 2 calls", runs)
	}
}

func TestCheckWithoutASignIn(t *testing.T) {
	t.Parallel()
	u := newUser(t, "STALE=an-expired-token-0001")
	healthy := serveDemo(t, fixtures.Options{Auth: true})
	u.run("check", healthy, "--json").exits(0).finds().shows("little was checked", "mcpdig login").
		has("summary.passed", "8", `suites.0.cases.#(id=="batch").message`, "needs a sign-in")
	u.run("check", serveDemo(t, fixtures.Options{Auth: true, Break: []string{"pkce", "bad-token"}}), "--json").
		exits(1).finds("bad-token failed", "pkce failed")
	u.run("check", healthy, "--json", "--token-env", "STALE").exits(6).finds(" outage").hides("an-expired-token-0001")
	u.run("check", healthy, "--json", "--grant", "client-credentials", "--client-id", fixtures.ClientID, "--client-secret-env", "STALE").
		exits(6).finds(" outage")

	demo := fixtures.NewDemo(fixtures.Options{Auth: true})
	greetsAnybody := serveSDKHandler(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Method") == "server/discover" {
			r.Header.Set("Authorization", "Bearer "+fixtures.PersonalToken)
		}
		demo.ServeHTTP(w, r)
	}))
	u.run("check", greetsAnybody+fixtures.Endpoint, "--json").exits(0).finds().shows("little was checked")

	u = newUser(t, "SECRET="+fixtures.ClientSecret)
	u.run("check", healthy, "--json", "--grant", "client-credentials", "--client-id", fixtures.ClientID, "--client-secret-env", "SECRET").
		exits(0).finds().hides("little was checked").has(`suites.0.cases.#(id=="no-token").status`, "passed")
}

func TestCheckKeepsCredentialsFromMetadataAndReports(t *testing.T) {
	t.Parallel()
	const key = "sk-live-0123456789abcdef"
	asked := make(chan http.Header, 8)
	metadata := serveSDKHandler(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Header
		http.NotFound(w, r)
	}))
	keyed := func(challenge string) string {
		demo := fixtures.NewDemo(fixtures.Options{Break: []string{"unknown-prompt"}})
		return serveSDKHandler(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("X-Api-Key") == key {
				demo.ServeHTTP(w, r)
				return
			}
			w.Header().Set("X-Request-Id", "1")
			w.Header().Set("WWW-Authenticate", challenge)
			w.WriteHeader(http.StatusUnauthorized)
		})) + fixtures.Endpoint
	}
	u := newUser(t)
	u.run("check", keyed(`Bearer error="invalid_token", resource_metadata="`+metadata+`"`), "-H", "X-Api-Key: "+key, "--json").
		exits(1).finds("unknown-prompt warning", "resource-metadata failed").hides(key).shows("X-Api-Key: [hidden]")
	if header := <-asked; header.Get("X-Api-Key")+header.Get("Authorization") != "" {
		t.Errorf("the metadata's host got %v", header)
	}
	// A scheme of the server's own breaks no MUST.
	u.run("check", keyed("ApiKey"), "-H", "X-Api-Key: "+key, "--json").
		exits(0).finds("unknown-prompt warning", "challenge warning", "resource-metadata warning")
}

func TestCheckTellsAnOutageFromAFinding(t *testing.T) {
	t.Parallel()
	u, gone := newUser(t), httptest.NewServer(nil)
	gone.Close()
	u.run("check", gone.URL, "--json").exits(6).has("class", "transport_error", "code", "connection_refused")
	demo := fixtures.NewDemo(fixtures.Options{})
	throttled := serveSDKHandler(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Method") == "resources/read" {
			w.WriteHeader(http.StatusTooManyRequests)
			return
		}
		demo.ServeHTTP(w, r)
	}))
	u.run("check", throttled+fixtures.Endpoint, "--json").exits(6).finds("unknown-resource outage")
}

func TestCheckRaisesNoErrorOnTheOfficialSDK(t *testing.T) {
	t.Parallel()
	for name, server := range map[string]string{
		"stateless": serveSDK(t, newSDKServer(), sdk.StreamableHTTPOptions{Stateless: true}),
		"stateful":  serveSDK(t, newSDKServer(), sdk.StreamableHTTPOptions{}),
		"JSON":      serveSDK(t, newSDKServer(), sdk.StreamableHTTPOptions{JSONResponse: true}),
		"old SSE":   serveSDKHandler(t, sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return newSDKServer() }, nil)),
		"stdio":     "stdio:sdk-server",
	} {
		for _, revision := range []string{"", legacy, "2025-03-26"} {
			t.Run(name+"/"+revision, func(t *testing.T) {
				t.Parallel()
				r := newUser(t).run("check", server, "--json", "--oversize", "--protocol="+revision)
				r.exits(0).has("summary.failed", "0", `suites.0.cases.#(id=="unknown-tool").status`, "passed")
			})
		}
	}
}

func TestCheckRulesAreDocumentedAndBreakable(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/check.md")
	must(t, err)
	var rows, ids []string
	for line := range strings.Lines(string(page)) {
		if strings.Contains(line, "](https://modelcontextprotocol.io/") && strings.HasPrefix(line, "| `") {
			rows = append(rows, line)
		}
	}
	rules := check.Rules()
	if len(rows) != len(rules) {
		t.Fatalf("the page has %d rules, want %d", len(rows), len(rules))
	}
	for i, rule := range rules {
		ids = append(ids, rule.ID)
		start := fmt.Sprintf("| `%s` | %s", rule.ID, strings.Replace(string(rule.Level), "failed", "error", 1))
		if !strings.HasPrefix(rows[i], start) || !strings.Contains(rows[i], "("+rule.Section()+")") {
			t.Errorf("want %s ... %s, got\n%s", start, rule.Section(), rows[i])
		}
	}
	if !slices.Equal(ids, fixtures.Breakable()) {
		t.Errorf("the demo can break %q, want %q", fixtures.Breakable(), ids)
	}
}
