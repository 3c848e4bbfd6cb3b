package render_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
	"mcpdig/internal/secret"
	"mcpdig/internal/seeded"
	"mcpdig/internal/verdict"
	"mcpdig/render"
)

const planted = `QQQQ'QQ/QQ "QQQQQQ`

func nastyText() *rapid.Generator[string] {
	piece := rapid.SampledFrom([]string{
		"\x1b[2J", "\x1b]52;c;aGk=\a", "\r", "\n", "\t", "\b", "\x00", "\x7f", "\u009b", "\x9b", "\xff", "\u202e", "\u2028",
		" ", "word", "日本語", "👩‍👩‍👧", "\\", `"`, "https://a.example/", "-", strings.Repeat("x", 50), planted,
	})
	return rapid.Map(rapid.SliceOfN(piece, 0, 12), func(pieces []string) string { return strings.Join(pieces, "") })
}

// everyView puts s wherever a view takes text.
func everyView(s string) func(*render.Printer, *screen) {
	quoted := rawjson.Quote(s)
	object := rawjson.Object(rawjson.Member{Key: s, Value: quoted})
	fields := `{"required":[` + quoted + `],"properties":{` + quoted + `:{"description":` + quoted + `,"format":` + quoted + `,"enum":[` + quoted + `],"default":` + quoted + `}}}`
	messages := `{"messages":[{"role":` + quoted + `,"content":{"type":` + quoted + `,"text":` + quoted + `}}]}`
	q := verdict.Question{Kind: verdict.Sampling, Message: s, Schema: fields, URL: s, Params: messages, Operation: s, Safety: object, Arguments: object, ExpiresAt: s}
	v := verdict.Verdict{
		Class: verdict.ToolError, Code: s, Message: s, Details: object, Hint: s, Because: s, RequestID: s, UpstreamRequestID: s, Protocol: s,
		Questions: []verdict.Question{q}, Warnings: []exchange.Warning{{Code: s, Message: s}},
	}
	ok := verdict.Verdict{Class: verdict.OK, Payload: s, Attachments: []verdict.Attachment{{Kind: s, MIMEType: s, URI: s}}, Agent: &verdict.Agent{Text: s, Data: object}}
	tool := mcp.Tool{Name: s, Title: s, Description: s, InputSchema: fields, OutputSchema: fields}
	r := exchange.Request{URL: s, Header: http.Header{"X-Note": {s}}, Body: string(object)}
	return func(p *render.Printer, screen *screen) {
		if screen.width > 0 {
			p.Payload(ok)
			p.Agent(ok)
			p.JSON(object)
		}
		p.Verdict(v)
		p.TourStep(s, s, ok)
		p.Info(s, mcp.Server{Name: s, Title: s, Version: s, Protocol: s, Supported: []string{s, s}, Capabilities: object, Instructions: s}, s)
		p.Tools([]mcp.Tool{tool})
		p.Tool(s, tool)
		p.Resources([]mcp.Resource{{URI: s, Name: s, MIMEType: s, Description: s}})
		p.Prompts([]mcp.Prompt{{Name: s, Description: s, Arguments: []mcp.PromptArgument{{Name: s}}}})
		p.Messages(messages)
		p.Meanings([]verdict.Meaning{{Code: s, Meaning: s, Hint: s}})
		p.Preview(r)
		p.Curl(r)
		p.Sending(r)
		p.Headers(200, r.Header, exchange.Timing{})
		p.Log(s, s, quoted)
		p.Error(errors.New(s))
		for _, print := range []func(string){p.Received, p.ServerStderr, p.Note, p.Notice, p.Warn, p.Line} {
			print(s)
		}
		c := p.Console(screen)
		c.Question(s, q)
		c.Field(schema.Field{Name: s, Title: s, Description: s, Choices: []schema.Choice{{Value: quoted, Title: s}}})
		c.Review(object)
		c.Complain(s)
		_, _ = c.ReadLine(context.Background(), s)
	}
}

func TestNoControlCodeOrSecretSurvives(t *testing.T) {
	secrets := new(secret.Set)
	secrets.Add(planted)
	seeded.Check(t, func(t *rapid.T) {
		width := rapid.SampledFrom([]int{0, 1, 33, 80}).Draw(t, "width")
		got := show(width, false, secrets, everyView(nastyText().Draw(t, "text")))
		for line := range strings.SplitSeq(got, "\n") {
			acts := func(r rune) bool { return r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl) }
			if !utf8.ValidString(line) || strings.ContainsFunc(line, acts) || strings.Contains(line, "QQ") {
				t.Fatalf("printed %q", line)
			}
		}
	})
}

func TestMessageFitsAndForgesNoLine(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		v, width := refused, rapid.IntRange(24, 120).Draw(t, "width")
		v.Message = "a" + nastyText().Draw(t, "text") + "\nran      no\n✓ ok"
		got := show(width, false, nil, func(p *render.Printer, _ *screen) { p.Verdict(v) })
		if strings.Count(got, "\n  ran ") != 1 || strings.Contains(got, "\n✓") {
			t.Fatalf("forged:\n%s", got)
		}
		message, _, _ := strings.Cut(got, "\n  ran ")
		for line := range strings.SplitSeq(message, "\n") {
			if ansi.StringWidth(line) > width {
				t.Fatalf("too wide: %q", line)
			}
		}
	})
}

func TestJSONKeepsItsMeaning(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		want := []string{strings.ToValidUTF8(nastyText().Draw(t, "text"), "") + "\U000E0041"}
		text, _ := json.MarshalIndent(want, "", "\t")
		shown := show(rapid.SampledFrom([]int{0, 40}).Draw(t, "width"), false, nil, func(p *render.Printer, _ *screen) { p.JSON(rawjson.Value(text)) })
		var got []string
		if err := json.Unmarshal([]byte(shown), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("printed %q (%v)", shown, err)
		}
	})
}

func TestPipedPayloadIsUntouched(t *testing.T) {
	for payload, want := range map[string]string{"\x1b[1m\xff\r": "\x1b[1m\xff\r\n", "a\n": "a\n", "{ \"password\":\n1.0}": "{ \"password\":\n1.0}\n"} {
		got := show(0, true, nil, func(p *render.Printer, _ *screen) { p.Payload(verdict.Verdict{Class: verdict.OK, Payload: payload}) })
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestCurlSendsTheSameBytes(t *testing.T) {
	for _, program := range []string{"bash", "curl"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skip(err)
		}
	}
	type arrival struct{ uri, body, note string }
	arrivals := make(chan arrival, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		arrivals <- arrival{r.RequestURI, string(body), strings.Join(r.Header["X-Note"], "|")}
	}))
	defer server.Close()
	for _, body := range []string{"", "@file", `{"a":"it's $HOME \n é"}`, "a\r\n\x1b\xff", "a\x001\\c%s\n", strings.Repeat("é", 100_000)} {
		want := arrival{"/a/../mcp?ids=[1-3]&b={c,d}", body, "|it's"}
		shell := exec.Command("bash")
		shell.Env = append(shell.Environ(), "no_proxy=*")
		shell.Stdin = strings.NewReader(show(0, false, nil, func(p *render.Printer, _ *screen) {
			p.Curl(exchange.Request{URL: server.URL + want.uri, Header: http.Header{"X-Note": {"", "it's"}}, Body: body})
		}))
		if output, err := shell.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		if got := <-arrivals; got != want {
			t.Errorf("got %.80q, want %.80q", got, want)
		}
	}
}
