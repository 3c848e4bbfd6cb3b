package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"mcpdig/internal/mcp"
)

// elsewhere returns a second host, and the means to search all that it got.
func (s *sleuth) elsewhere() (address string, search func() (requests int)) {
	other := newScripted(s.t, mcp.Modern)
	return strings.Replace(other.http(), "127.0.0.1", "localhost", 1), func() int {
		s.t.Helper()
		for _, x := range other.got("") {
			_, password, _ := (&http.Request{Header: x.header}).BasicAuth()
			s.search("a request to another host", fmt.Sprintln(x.url, x.header, x.body, password))
		}
		return len(other.got(""))
	}
}

func TestLeakToNoOtherHost(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, "flags")
	other, search := tr.elsewhere()
	tr.try("+call SERVER t ITEMS", "result").exits(0)
	tr.try("replay last --force password=x passphrase=y --server "+other, "result").exits(0)
	if search() == 0 {
		t.Error("the replay never came")
	}
	tr.try("diff SERVER "+other, "result").exits(2).shows("would go to both")
	for _, flags := range []string{
		"--grant client-credentials --client-id c --client-secret-env " + tr.variable("S", "client's secret"),
		"--grant jwt-bearer --assertion-env " + tr.variable("A", "assertion"),
	} {
		tr.try("diff ADDRESS "+other+" "+flags, "result").exits(2).shows("would go to both")
	}
	for _, status := range []int{301, 302, 303, 307, 308} {
		tr.on(mcp.CallTool, func(x *turn) {
			tr.echo(x)
			replyHTTP(status, "", "Location", other+"?said="+url.PathEscape(tr.marker("token")))(x)
		})
		tr.try("+call SERVER t ITEMS -v", "result").exits(6)
	}

	metadata := tr.scripted.listen(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata=%q`, other))
		w.WriteHeader(http.StatusUnauthorized)
	}))
	before := search()
	tr.try("login "+metadata+"?api_key="+url.QueryEscape(tr.marker("URL parameter"))+" -v -H X-Api-Key:"+tr.marker("key header"), "result").exits(6)
	if search() == before {
		t.Error("the metadata was never asked for")
	}

	tr.server = tr.scripted.listen(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		x := httpTurn(w, r)
		x.write("event: endpoint\ndata: " + other + "?" + tr.echo(x) + "\n\n")
	})) + "?api_key=" + url.QueryEscape(tr.marker("URL parameter"))
	tr.try("+tools SERVER --transport sse", "result").exits(6).shows("another origin")
	search()
	tr.sweep()
}

func TestLeakFromNoRefusedRevision(t *testing.T) {
	t.Parallel()
	tr := newTrial(t, "flags")
	tr.on(mcp.Discover, func(x *turn) { x.result(withEcho(`{"supportedVersions":[ECHO]}`, tr.echo(x))) })
	tr.try("+info SERVER --json", "result").shows("[hidden]")
	tr.sweep()
}

func TestLeakOfNoProxyPassword(t *testing.T) {
	t.Parallel()
	s := newSleuth(t)
	p := newParrot(s, mcp.Modern) // it answers in the place of the host that is asked for
	s.env = append(s.env, "HTTP_PROXY="+strings.Replace(p.http(), "://", "://me:"+url.QueryEscape(s.marker("proxy's password"))+"@", 1))
	p.repeated(s.clean(s.run("call", "http://mail.test/mcp", "t", "-v")).exits(0), "proxy's password")
	s.swept("history")
}

func TestLeakOfNoStepToken(t *testing.T) {
	t.Parallel()
	s := newSleuth(t)
	p := newParrot(s, mcp.Modern)
	suite := s.input("suite.yaml", fmt.Sprintf("server: %s\ntoken: %s\ntests:\n  - {call: t, args: {note: '${api_key}'}, expect: {data: x}}\n  - {call: t, token: %s, expect: {data: x}}\n",
		p.http(), s.marker("suite's token"), s.marker("step's token")))
	r := s.run("test", suite, "--var", "api_key="+s.marker("suite's variable"), "-v", "--junit", "report.xml", "--github")
	p.repeated(s.clean(r).exits(1), "suite's token", "step's token", "suite's variable")
	s.swept("report.xml")
}

// A proxy's client gets the reply as it came. What the proxy shows and keeps is searched.
func TestLeakOfNothingThatPassesTheProxy(t *testing.T) {
	t.Parallel()
	for _, source := range []string{"flags", "program"} {
		tr := newTrial(t, source)
		cmd := tr.command(append([]string{"proxy", tr.server, "--listen", "127.0.0.1:0"}, tr.flags...)...)
		var stderr strings.Builder
		stdout, err := cmd.StdoutPipe()
		must(t, err)
		cmd.Stderr = &stderr
		must(t, cmd.Start())
		var address string
		_, err = fmt.Fscanln(stdout, &address)
		must(t, err)

		tr.expect("rpc error")
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader(tr.request()))
		must(t, err)
		request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + tr.marker("client's token")}}
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		reply, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if found := tr.kindsIn(string(reply)); found["argument"] == "" || source == "flags" && found["client's token"] == "" {
			t.Errorf("the client got back %q, want its own credentials", found)
		}
		must(t, cmd.Process.Signal(os.Interrupt))
		_ = cmd.Wait() // the output tells
		tr.clean(result{t: t, args: cmd.Args, stderr: stderr.String()}).shows("internal_error")
		tr.swept("history")
	}
}
