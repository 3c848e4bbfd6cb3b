package importer_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"mcpdig/internal/importer"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/record"
	"mcpdig/internal/verdict"
)

const (
	request = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t","arguments":{"n":1}}}`
	done    = `{"jsonrpc":"2.0","id":1,"result":{"content":[]}}`
	refused = `{"jsonrpc":"2.0","id":1,"error":{"code":-32602,"message":"no"}}`
	token   = "token-0123456789"
)

func har(entries ...string) string { return `{"log":{"entries":[` + strings.Join(entries, ",") + `]}}` }

func entry(verb, path, body, response string) string {
	return fmt.Sprintf(`{"request":{"method":%q,"url":"https://mcp.example.com%s","postData":{"text":%q}},"response":{%s}}`, verb, path, body, response)
}

func content(status int, kind, text string) string {
	return fmt.Sprintf(`"status":%d,"content":{"mimeType":%q,"encoding":"base64","text":%q}`, status, kind, base64.StdEncoding.EncodeToString([]byte(text)))
}

func post(response string) string { return har(entry("POST", "/mcp", request, response)) }

func lines(messages ...string) string { return strings.Join(messages, "\r\n") }

// samples maps a file to its calls, each as name, code, ran and the number of rounds.
var samples = map[string]string{
	post(content(200, "application/json", refused)):                         "t invalid_params no 1",
	post(content(200, "text/event-stream", "data: "+done)):                  "t  yes 1",
	post(`"status":200,"content":{"size":90}`):                              "t no_answer maybe 1",
	post(`"status":401`):                                                    "t http_401 no 1",
	post(`"status":0,"_error":"net::ERR_CONNECTION_RESET"`):                 "t no_answer maybe 1",
	post(`"status":0,"_error":"net::ERR_CONNECTION_REFUSED"`):               "t connection_refused no 1",
	lines(request, request, done, request, done):                            "t no_answer maybe 1, t  yes 1, t  yes 1",
	lines("[", "  {", `    "jsonrpc": "2.0",`+request[17:]+",", done, "]"):  "t  yes 1",
	lines("--> "+request, `{"direction":"in","message":`+refused+`}`):       "t invalid_params no 1",
	lines(request, `{"jsonrpc":"2.0","id":1,"result":{"content":[{"ty`, ""): "t no_answer maybe 1",

	har(entry("GET", "/sse", "", content(200, "text/event-stream", "event: endpoint\ndata: /m?s=1\n\nevent: message\ndata: "+done)),
		entry("POST", "/m?s=1", request, content(202, "text/plain", "Accepted")),
		entry("POST", "/m?s=2", request, content(202, "text/plain", "Accepted")),
		entry("POST", "/eth", `{"jsonrpc":"2.0","id":1,"method":"eth_call"}`, `"status":200`)): "t  yes 1, t no_answer maybe 1",

	lines(request, `{"jsonrpc":"2.0","id":1,"result":{"content":[],"structuredContent":{"status":"confirmation_required","operationId":"o","confirmationToken":"c1"}}}`,
		strings.Replace(request, `"n":1`, `"n":1,"confirmationToken":"c1"`, 1), done): "t  yes 2",

	lines(request, `{"jsonrpc":"2.0","id":1,"method":"elicitation/create","params":{"message":"Sure?"}}`,
		`{"jsonrpc":"2.0","id":1,"result":{"action":"accept"}}`, done): "t  yes 1",

	lines(`$ curl -v https://mcp.example.com/mcp \`, "  -d '"+request+"'", "> POST /mcp HTTP/2", "> Authorization: Bearer "+token, ">",
		"< HTTP/2 200", "<", strings.Replace(refused, "no", token, 1)+"* Connection #0 to host left intact",
		"> POST /mcp HTTP/2", "> Mcp-Method: tools/call", "> Mcp-Name: u", ">", "< HTTP/2 502", "<"): "t invalid_params no 1, u http_502 maybe 1",

	har(entry("POST", "/mcp", request, content(200, "application/json", strings.Replace(refused, "no", token, 1))),
		entry("POST", "/token", "grant_type=client_credentials", content(200, "application/json", `{"access_token":"`+token+`"}`))): "t invalid_params no 1",
}

func TestRead(t *testing.T) {
	for text, want := range samples {
		result, err := importer.Read("file", text, nil, verdict.Options{})
		var calls []string
		ids := map[string]bool{}
		for _, r := range result.Records {
			calls, ids[r.ID] = append(calls, fmt.Sprintf("%s %s %s %d", r.Name, r.Verdict.Code, r.Verdict.Ran, len(r.Exchanges))), true
		}
		if got := strings.Join(calls, ", "); got != want || len(ids) != len(calls) {
			t.Errorf("%s\ngot %q with %d ids (%v), want %q", text, got, len(ids), err, want)
		}
		if stored := string(rawjson.Marshal(result)); strings.Contains(stored, token) {
			t.Errorf("the token is in %s", stored)
		}
	}
}

func TestWhatALogCutIsWithheld(t *testing.T) {
	for _, arguments := range []string{`{"a":"x[9 chars truncated]y"}`, `{"a":"x[9 chars truncated]:1}`} {
		line := `[s] [info] Message from client: {"method":"tools/call","params":{"name":"t","arguments":` + arguments + `},"jsonrpc":"2.0","id":7}`
		result, err := importer.Read("file", line, nil, verdict.Options{})
		if err != nil {
			t.Fatal(err)
		}
		if got := result.Records[0].Exchanges[0].Request; got.Name != "t" || got.ID != "7" || !record.Withheld(got.Body) {
			t.Errorf("%s gave %+v", arguments, got)
		}
	}
}

func TestACutReplyThatStillParsesIsFlagged(t *testing.T) {
	line := `[s] [info] Message from server: {"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"a[9 chars truncated]z"}]}}`
	result, err := importer.Read("file", line, nil, verdict.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := result.Records[0].Verdict.Warnings; len(got) != 1 || got[0].Code != "truncated" {
		t.Errorf("the warnings are %v", got)
	}
}

func FuzzRead(f *testing.F) {
	for text := range samples {
		f.Add(text)
	}
	f.Add(`2026-04-08T07:53:18.391Z [s] [info] Message from client: ` + request + ` { metadata: undefined }`)
	f.Add(`{"format":"mcpdig-bundle","version":1,"records":[{"id":"a","time":"2026-04-08T07:53:18Z","settings":{"address":"demo"},"exchanges":[{}]}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		result, err := importer.Read("file", text, nil, verdict.Options{})
		if (err == nil) == (len(result.Records) == 0) {
			t.Fatalf("%d records, and the error %v", len(result.Records), err)
		}
		for _, r := range result.Records {
			if stored := rawjson.Marshal(r); r.Origin != record.Imported || r.Settings.Address != "" || r.Verdict.Class == "" || len(r.IDs()) == 0 {
				t.Fatalf("got %s", stored)
			}
		}
	})
}
