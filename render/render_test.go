package render_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/tidwall/gjson"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
	"mcpdig/internal/secret"
	"mcpdig/internal/verdict"
	"mcpdig/render"
)

var update = flag.Bool("update", false, "rewrite the files in testdata")

// A screen takes stdout, stderr and prompts together. Its width is 0 for a pipe.
type screen struct {
	bytes.Buffer
	width int
}

func (s *screen) Width() int { return s.width }

func (s *screen) ReadLine(_ context.Context, prompt string) (string, error) {
	s.WriteString(prompt + "\n")
	return "", nil
}

func show(width int, color bool, secrets *secret.Set, view func(*render.Printer, *screen)) string {
	s := &screen{width: width}
	stream := render.Stream{Writer: s, Terminal: width > 0, Width: width}
	view(render.New(stream, stream, color, secrets), s)
	return s.String()
}

const form rawjson.Value = `{"type":"object","required":["to"],"properties":{
	"to":{"type":"string","format":"email","description":"Who gets the message. One address, with no display name."},
	"priority":{"type":"string","enum":["low","normal","high"],"default":"normal"},
	"copies":{"type":"integer","minimum":1,"maximum":10}}}`

var (
	sendEmail = mcp.Tool{
		Name: "send_email", Description: "Send one message from a verified domain.\nIt is queued at once, and cannot be called back.",
		InputSchema: form, OutputSchema: `{"properties":{"id":{"type":"string"}}}`,
	}
	refused = verdict.Verdict{
		Class: verdict.EnvelopeError, Code: "api_error", UpstreamStatus: 402, Message: "The wallet is empty",
		Ran: verdict.Yes, Because: "the API behind the server refused it", Next: verdict.Fix,
		RequestID: "req-42", UpstreamRequestID: "8f3c2e10", ElapsedMS: 41, Protocol: mcp.Modern,
	}
	confirmation = verdict.Question{
		Kind: verdict.Confirmation, Message: "Delete example.org?", Operation: "delete_domain", ExpiresAt: "2026-08-01T10:00:00Z",
		Safety: `{"destructive":true,"billable":false}`, Arguments: `{"name":"example.org","password":"swordfish"}`,
	}
	post = exchange.Request{
		URL:    "https://mail.example.org/mcp?key=abc&region=eu",
		Header: http.Header{"Authorization": {"Bearer abc"}, "Content-Type": {"application/json"}},
		Body:   `{"id":1,"params":{"arguments":{"note":"it's","password":"abc","n":12345678901234567890}}}`,
	}
)

var views = map[string]func(*render.Printer, *screen){
	"verdict": func(p *render.Printer, _ *screen) {
		p.Verdict(refused)
		p.Verdict(verdict.Verdict{
			Class: verdict.ToolError, Code: "validation_failed", Message: "Two fields are wrong\nran      no",
			Details: `{"fields":[{"field":"to","message":"is required"},{"field":"copies","message":"is too large"}],"retry":false}`,
			Ran:     verdict.Maybe, Next: verdict.Check, Hint: "See what the tool takes with `mcpdig tools demo send_email`, then try again.",
		})
		p.Verdict(verdict.Verdict{
			Class: verdict.InputRequired, Ran: verdict.No, Next: verdict.Answer,
			Questions: []verdict.Question{{Kind: verdict.Form, Message: "Where to?", Schema: form}, confirmation},
		})
		p.Verdict(verdict.Verdict{
			Class: verdict.OK, RequestID: "req-43", ElapsedMS: 3.14, Protocol: mcp.Legacy,
			Warnings: []exchange.Warning{{Code: "content_mismatch", Message: "the text and structuredContent differ"}},
		})
	},
	"tour": func(p *render.Printer, _ *screen) {
		p.TourStep("A plain success", "mcpdig call demo list_domains", verdict.Verdict{
			Class: verdict.OK, Payload: "{\"domains\":\n[\"example.org\",\"example.net\",\"example.com\"]}", RequestID: "req-41",
		})
		p.TourStep("A failure that is not flagged", "mcpdig call demo renew_domain", refused)
	},
	"payload": func(p *render.Printer, _ *screen) {
		p.Payload(verdict.Verdict{
			Class: verdict.OK, Payload: `{"id":12345678901234567890, "price":1.10,"tags":["a","b"],"paid":null}`,
			Attachments: []verdict.Attachment{{Kind: "image", MIMEType: "image/png", Base64: "AAAAAA=="}, {Kind: "link", URI: "mail://inbox"}},
		})
		p.Payload(refused)
		p.JSON("{\n\"a\": 1e3\n}")
		p.Value(gjson.Parse(`"bare"`))
		p.Agent(verdict.Verdict{Agent: &verdict.Agent{Text: "a\n[image left out]", Data: `{"n":1}`, MayHaveRun: true}})
	},
	"listings": func(p *render.Printer, _ *screen) {
		p.Tools([]mcp.Tool{
			sendEmail,
			{Name: "list_domains", Description: "List the account's domains.", Annotations: mcp.Annotations{ReadOnly: true}},
			{Name: "delete_domain", Annotations: mcp.Annotations{Destructive: true}},
		})
		p.Resources([]mcp.Resource{{URI: "mail://inbox", Name: "inbox", MIMEType: "text/plain"}, {URITemplate: "mail://sent/{id}", Name: "sent"}})
		p.Prompts([]mcp.Prompt{{Name: "reply", Description: "Draft a reply.", Arguments: []mcp.PromptArgument{{Name: "id", Required: true}, {Name: "tone"}}}})
		p.Messages(`{"messages":[{"role":"user","content":{"type":"text","text":"Draft a reply."}},
			{"role":"assistant","content":{"type":"resource","resource":{"uri":"mail://sent/1","text":"Thank you."}}}]}`)
	},
	"tool": func(p *render.Printer, _ *screen) { p.Tool("stdio:mail --api-key abc", sendEmail) },
	"info": func(p *render.Printer, _ *screen) {
		p.Info("demo", mcp.Server{
			Name: "mail", Version: "1.2.0", Protocol: mcp.Modern, Transport: "stdio", Instructions: "Verify a domain before you send mail from it.",
			Capabilities: `{"tools":{"listChanged":true},"prompts":{},"extensions":{"org.example/tasks":{}}}`,
		}, "not needed")
		p.Meanings([]verdict.Meaning{{Code: "-32020", Source: "MCP", Class: verdict.ProtocolError, Ran: verdict.No, Next: verdict.Fix, Meaning: "A header and the body differ."}})
	},
	"trace": func(p *render.Printer, _ *screen) {
		p.Sending(post)
		p.Headers(401, http.Header{"Set-Cookie": {"s=abc"}, "Mcp-Session-Id": {"7"}}, exchange.Timing{Connect: time.Millisecond, FirstByte: 2 * time.Second})
		p.Received("{\"access_token\":\n\"abc\"}")
		p.ServerStderr("starting")
		p.Log("warning", "queue", `"slow\nmcpdig: forged"`)
		p.Error(errors.New("no such file\ntry \\@"))
		p.Preview(post)
		p.Curl(post)
	},
	"console": func(p *render.Printer, s *screen) {
		c := p.Console(s)
		c.Question("demo", confirmation)
		c.Question("demo", verdict.Question{Kind: verdict.URL, Message: "Pay first.", URL: "http://example.org@xn--exmple-cua.org/pay?token=abc"})
		c.Field(schema.New(form).Fields()[1])
		c.Complain("pick 1 to 3")
		c.Review(`{"priority":"low"}`)
		_, _ = c.ReadLine(context.Background(), "Send? [y/N]")
	},
}

func TestViews(t *testing.T) {
	for name, view := range views {
		t.Run(name, func(t *testing.T) {
			got := "-- 80 columns --\n" + show(80, false, nil, view) +
				"-- 40 columns --\n" + show(40, false, nil, view) +
				"-- pipe --\n" + show(0, false, nil, view)
			golden := filepath.Join("testdata", name+".txt")
			if *update {
				if err := os.WriteFile(golden, []byte(got), 0o666); err != nil {
					t.Fatal(err)
				}
			}
			if want, err := os.ReadFile(golden); err != nil || got != strings.ReplaceAll(string(want), "\r\n", "\n") {
				t.Errorf("differs from %s (%v); -update rewrites it:\n%s", golden, err, got)
			}
		})
	}
}

func TestColorChangesNoText(t *testing.T) {
	for name, view := range views {
		colored, plain := show(60, true, nil, view), show(60, false, nil, view)
		if colored == plain || ansi.Strip(colored) != plain {
			t.Errorf("%s with color:\n%s\nwithout:\n%s", name, colored, plain)
		}
	}
}

func TestProgressIsErased(t *testing.T) {
	view := func(p *render.Printer, _ *screen) {
		p.Progress(1, 2, "half\nway")
		p.Line("a")
		p.Progress(7, -1, "")
		p.ClearProgress()
	}
	want := "\r█████░░░░░ 50%  half way\r" + strings.Repeat(" ", 24) + "\ra\n\r⋯ 7\r   \r"
	if got := show(40, false, nil, view); got != want {
		t.Errorf("terminal got %q, want %q", got, want)
	}
	if got := show(0, true, nil, view); got != "a\n" {
		t.Errorf("pipe got %q", got)
	}
}

func TestFailedWriteIsReported(t *testing.T) {
	closed, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	closed.Close()
	p := render.New(render.Stream{Writer: closed}, render.Stream{Writer: closed}, false, nil)
	if p.Notice("a"); p.Err() != nil {
		t.Errorf("stderr counted: %v", p.Err())
	}
	if p.Line("a"); !errors.Is(p.Err(), os.ErrClosed) {
		t.Errorf("got %v", p.Err())
	}
}
