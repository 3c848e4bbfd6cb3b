package paste_test

import (
	"fmt"
	"strings"
	"testing"

	"mcpdig/internal/paste"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/verdict"
)

const (
	done     = `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"done"}]}}`
	refused  = `{"jsonrpc":"2.0","id":1,"error":{"code":-32602,"message":"refused"}}`
	progress = `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progress":1}}`
	question = `{"jsonrpc":"2.0","id":1,"method":"elicitation/create","params":{"message":"Sure?"}}`
	meter    = "  % Total    % Received % Xferd  Average Speed   Time    Time     Time  Current\n" +
		"                                 Dload  Upload   Total   Spent    Left  Speed\n" +
		"\r  0     0    0     0    0     0      0      0 --:--:-- --:--:-- --:--:--     0"
	lastRow = "\r100   180  100    80  100   100  12.1k  15151 --:--:--  0:00:01 --:--:-- 30000\n"
	request = "*   Trying 127.0.0.1:80...\n> POST /mcp HTTP/1.1\r\n> X-Request-Id: mine\r\n> \r\n} [100 bytes data]\n"
)

// Each want is the verdict's class, code, ran and request id.
var pastes = []struct{ name, text, want string }{
	{"message", done, "ok  yes "},
	{"BOM and a fence", "\ufeff```json\r\n" + refused + "\r\n```\r\n", "protocol_error invalid_params no "},
	{"request and reply", `{"jsonrpc":"2.0","id":1,"method":"resources/read","params":{"uri":"a:b"}}` + "\n" + refused, "protocol_error resource_not_found no "},
	{"the handshake gives the revision", `{"jsonrpc":"2.0","id":0,"method":"initialize"} {"jsonrpc":"2.0","id":0,"result":{"protocolVersion":"2025-06-18"}}
		{"jsonrpc":"2.0","id":1,"error":{"code":-32020,"message":"x"}}`, "protocol_error server_error maybe "},
	{"batch", "[" + done + "," + refused + "]", "protocol_error invalid_params no "},
	{"answered question", question + `{"jsonrpc":"2.0","id":1,"result":{"action":"accept"}}` + refused, "protocol_error invalid_params maybe "},
	{"open question", "data: " + question, "input_required input_required maybe "},
	{"bare error", `{"code":-32020,"message":"x"}`, "protocol_error header_mismatch no "},
	{"error without jsonrpc", `{"error":{"code":-32601,"message":"x"}}`, "protocol_error method_not_found no "},
	{"bare result", `{"isError":true,"content":[{"type":"text","text":"no"}]}`, "tool_error tool_error yes "},
	{"bare envelope", `{"status":"error","code":"upstream_timeout","message":"x"}`, "envelope_error upstream_timeout maybe "},
	{"bare data", `[{"error":"x"}]`, "ok  yes "},
	{"data that quotes curl", `{"log":"HTTP/1.1 500 curl: (7) no"}`, "ok  yes "},
	{"SSE", ": hi\r\n\r\nevent: message\r\ndata: " + progress + "\r\n\r\ndata: " + refused, "protocol_error invalid_params maybe "},
	{"SSE without a reply", "data: " + progress + "\n\n", "transport_error connection_lost maybe "},
	{"-i", "HTTP/2 503 \r\nx-request-id: abc\r\n\r\n{\"error\":\"too_many_requests\"}", "transport_error too_many_requests no abc"},
	{"-i with preambles", "$ curl -i x\nHTTP/1.1 200 Connection established\n\nHTTP/1.1 100 Continue\n\nHTTP/1.1 307 Moved\nX-Request-Id: old\n\nHTTP/1.1 200 OK\nCF-Ray: ray\n\n" + done, "ok  yes ray"},
	{"-i without its blank line", "HTTP/1.1 400 Bad Request\nX-Request-Id: abc\n" + refused, "protocol_error invalid_params no abc"},
	{"-i with a meter", meter + lastRow + "HTTP/1.1 200 OK\r\n\r\n" + done, "ok  yes "},
	{"-i with a stream that timed out after its reply", "HTTP/1.1 200 OK\ncontent-type: text/event-stream\n\ndata: " + done + "\n\ncurl: (28) Operation timed out\n", "ok  yes "},
	{"-i with a cut body", "HTTP/1.1 200 OK\n\n{\"a\":curl: (18) transfer closed\n", "transport_error connection_lost maybe "},
	{"-i with an empty error", "HTTP/1.1 200 OK\n\n!curl: (56) ", "transport_error connection_lost maybe "},
	{"-i with HTML", "HTTP/1.1 200 OK\n\n<html>", "transport_error not_mcp maybe "},
	{"-v", request + "< HTTP/1.1 200 OK\r\n< \r\n" + done + "* Connection #0 to host x left intact\n", "ok  yes mine"},
	{"-v with a meter", meter + request + "< HTTP/2 400 \r\n< x-request-id: abc\r\n< \r\n{ [80 bytes data]\n" + lastRow + "* Connection #0 to host x left intact\n" + refused, "protocol_error invalid_params no abc"},
	{"-v and -i", request + "< HTTP/1.1 200 OK\r\nHTTP/1.1 200 OK\r\n< A: b\r\nA: b\r\n< \r\n\r\n" + done, "ok  yes mine"},
	{"-v that never connected", "*   Trying 127.0.0.1:1...\ncurl: (7) Failed to connect\n", "transport_error connection_refused no "},
}

func TestParse(t *testing.T) {
	for _, c := range pastes {
		t.Run(c.name, func(t *testing.T) {
			exchanges, err := paste.Parse(c.text)
			if err != nil {
				t.Fatal(err)
			}
			v := verdict.Judge(exchanges, verdict.Options{})
			if got := fmt.Sprint(v.Class, " ", v.Code, " ", v.Ran, " ", v.RequestID); got != c.want {
				t.Errorf("got %q, want %q\n%s", got, c.want, v.JSON())
			}
		})
	}
}

func TestParseNamesTheFault(t *testing.T) {
	for text, want := range map[string]string{
		" \n":                     "empty",
		"hello":                   "curl -i",
		`{"jsonrpc":`:             "stops before its end",
		"{\n\"a\": oops}":         "line 2",
		progress:                  "no reply",
		strings.Repeat("[", 2000): "nests",
	} {
		if _, err := paste.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%.20q) = %v, want an error with %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range pastes {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		exchanges, err := paste.Parse(text)
		if (err == nil) == (len(exchanges) == 0) {
			t.Fatalf("%d exchanges, and the error %v", len(exchanges), err)
		}
		v := verdict.Judge(exchanges, verdict.Options{Agent: true})
		if !rawjson.Valid(string(v.JSON())) || !v.Get("class").Exists() {
			t.Fatalf("bad verdict: %s", v.JSON())
		}
	})
}
