package verdict_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/verdict"
)

type (
	call    = []exchange.Exchange
	options = verdict.Options
)

// answer is a tool call that got an HTTP answer. Headers come as name, value.
func answer(status int, body string, headers ...string) exchange.Exchange {
	h := http.Header{}
	for i := 0; i < len(headers); i += 2 {
		h.Add(headers[i], headers[i+1])
	}
	return exchange.Exchange{
		Protocol: mcp.Modern, Sent: true,
		Request:  exchange.Request{Method: mcp.CallTool, Name: "send", ID: "1", Body: `{"params":{"arguments":{"n":1}}}`},
		Response: exchange.Response{Status: status, Header: h, Body: body},
	}
}

func result(r string) exchange.Exchange {
	return answer(200, `{"jsonrpc":"2.0","id":1,"result":`+r+`}`)
}

func block(text string) string { return `{"type":"text","text":` + string(rawjson.Quote(text)) + `}` }

func text(payload string) exchange.Exchange { return result(`{"content":[` + block(payload) + `]}`) }

func flagged(payload string) exchange.Exchange {
	return result(`{"isError":true,"content":[` + block(payload) + `]}`)
}

func both(payload, structured string) exchange.Exchange {
	return result(`{"content":[` + block(payload) + `],"structuredContent":` + structured + `}`)
}

func fault(status, code int, message string) exchange.Exchange {
	return answer(status, fmt.Sprintf(`{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%q}}`, code, message))
}

func failure(code string, sent bool) exchange.Exchange {
	return exchange.Exchange{Sent: sent, Failure: &exchange.Failure{Code: code, Message: "failed"}}
}

func asks(key, schema string) exchange.Exchange {
	return result(`{"resultType":"input_required","requestState":"a\u00e9","inputRequests":{"` + key +
		`":{"method":"elicitation/create","params":{"message":"Sure of ` + key + `?","requestedSchema":` + schema + `}}}}`)
}

func with(e exchange.Exchange, changes ...func(*exchange.Exchange)) exchange.Exchange {
	for _, change := range changes {
		change(&e)
	}
	return e
}

func legacy(e *exchange.Exchange) { e.Protocol = mcp.Legacy }
func atWork(e *exchange.Exchange) { e.AtWork = true }
func setup(e *exchange.Exchange)  { e.Setup = true }
func noID(e *exchange.Exchange)   { e.Request.ID = "" }

func method(name string) func(*exchange.Exchange) {
	return func(e *exchange.Exchange) { e.Request.Method = name }
}

func apiError(status int) string {
	return fmt.Sprintf(`{"status":"api_error","operationId":"renew","httpStatus":%d,"extra":1,
		"headers":{"retry-after":"30","x-server-request-id":"up-7"},"data":{"detail":"The wallet is empty"}}`, status)
}

func coded(code string) string       { return `{"error":{"code":"` + code + `","message":"m"}}` }
func statusError(code string) string { return `{"status":"error","code":"` + code + `","message":"m"}` }

const confirm = `{"status":"confirmation_required","operationId":"renew","message":"Renew?","confirmationToken":"tok-1"}`

func outcome(v verdict.Verdict) string {
	return strings.Join(strings.Fields(fmt.Sprint(v.Class, " ", v.Code, " ", v.Ran, " ", v.Next)), " ")
}

// Each group of replies has the class, code, ran and next of its key.
func TestOutcomeOfOneReply(t *testing.T) {
	for want, replies := range map[string]call{
		"ok yes none": {
			text("done"), text("Error: line 3"), text("Unknown tool: x"), result(`{}`),
			text(`{"id":"pay_1","status":"declined"}`), text(`{"status":"not_found"}`), text(`{"error":null,"items":[]}`),
			text(`{"error":""}`), text(`{"error":0.02}`), text(`{"job":7,"error":"x"}`), text(`{"ok":false,"failed":1}`),
			text(`{"errors":[{"message":"unused","line":3}]}`), text(`{"data":{"a":1},"errors":[{"path":["b"]}]}`),
			text(`{"data":null,"errors":[ ]}`), text(`{"url":"/a","status":404,"title":"Gone"}`), text(`{"status":"error","build":7}`),
			both(`{"result":{"error":"x"}}`, `{"result":{"error":"x"}}`),
			with(answer(202, ""), noID, method(mcp.Initialized)),
		},
		"ok no none":    {text(`{"status":"dry_run","matched":4}`)},
		"ok yes narrow": {text(`{"status":"ok","truncated":true,"data":"{"}`)},

		"tool_error tool_error yes fix": {
			flagged("the disk is full"), flagged("Lookup failed: Unknown tool: x"), flagged("MCP error -32603: Unknown tool: x"),
			flagged("Error executing tool send: Input validation error: x"), flagged(`{"status":"declined","amount":1}`),
		},
		"tool_error tool_error no fix": {
			flagged("Unknown tool: x"), flagged("Input validation error: x"), flagged(`validating "arguments": x`), flagged(statusError("tool_error")),
		},
		"tool_error invalid_params no fix": {
			flagged("MCP error -32602: Tool x not found"), flagged("MCP error -32602: Tool x disabled"), flagged("MCP error -32602: Input validation error: x"),
		},
		"tool_error invalid_params yes fix":                {flagged("MCP error -32602: Output validation error: Tool x not found")},
		"tool_error validation_failed no fix":              {flagged(coded("validation_failed")), flagged(`{"error":{"name":"validation_failed"},"x":1}`)},
		"tool_error not_found yes fix":                     {flagged(coded("not_found"))},
		"tool_error conflict yes fix":                      {result(`{"isError":true,"content":[` + block("No.") + `,` + block(coded("conflict")) + `]}`)},
		"tool_error unprocessable_entity yes fix":          {flagged(coded("unprocessable_entity"))},
		"tool_error novel yes fix":                         {flagged(coded("novel"))},
		"tool_error insufficient_scope no login":           {flagged(coded("insufficient_scope"))},
		"tool_error insufficient_permission no permission": {flagged(coded("insufficient_permission"))},
		"tool_error method_not_allowed no fix":             {flagged(coded("method_not_allowed"))},
		"tool_error user_declined no none":                 {flagged(coded("user_declined"))},
		"tool_error confirmation_required no fix":          {flagged(coded("confirmation_required"))},
		"tool_error confirmation_replayed no fix":          {flagged(coded("confirmation_replayed"))},
		"tool_error confirmation_unavailable no wait":      {flagged(coded("confirmation_unavailable"))},
		"tool_error invalid_request no fix":                {flagged(statusError("invalid_request"))},
		"tool_error unknown_operation no fix":              {flagged(statusError("unknown_operation"))},
		"tool_error authentication_required no login":      {flagged(statusError("authentication_required"))},
		"tool_error selector_page_truncated no narrow":     {flagged(statusError("selector_page_truncated"))},
		"tool_error upstream_timeout maybe check":          {flagged(statusError("upstream_timeout")), flagged(coded("upstream_timeout"))},
		"tool_error request_canceled maybe check":          {flagged(statusError("request_canceled"))},
		"tool_error not_found maybe check":                 {flagged(statusError("not_found"))},
		"tool_error api_error yes fix":                     {flagged(apiError(402))},

		"envelope_error api_error yes fix":        {text(apiError(402))},
		"envelope_error api_error yes login":      {text(apiError(401))},
		"envelope_error api_error yes permission": {text(apiError(403))},
		"envelope_error api_error yes wait":       {text(apiError(429))},
		"envelope_error api_error maybe check":    {text(apiError(502)), text(apiError(408))},
		"envelope_error declined no none":         {text(`{"status":"declined","operationId":"renew"}`)},
		"envelope_error not_found no fix":         {text(`{"status":"not_found","operationId":"x"}`)},
		"envelope_error gone yes fix": {
			text(`{"ok":false,"error":"gone"}`), text(`{"success":false,"error_code":"gone","data":null}`),
			text(`{"error":"gone","requestId":"r","timestamp":1,"documentation_url":"u"}`),
			text(`{"object":"error","status":404,"code":"gone","message":"m"}`),
			both(`{"error":"gone"}`, `{"result":"{\"error\":\"gone\"}"}`), both(`{"error":"gone"}`, `{"result":{"error":"gone"}}`),
		},
		"envelope_error envelope_error yes fix": {
			text(`{"error":"no such printer"}`), text(`{"title":"Conflict","status":409}`),
			text(`{"data":null,"errors":[{"message":"m"}]}`), text(`{"errors":[{"message":"m"},{"path":["a"]}]}`),
		},
		"envelope_error envelope_error maybe check": {text(`{"title":"Down","status":503}`), text(`{"status":"error","message":"m"}`)},

		"protocol_error parse_error no fix":           {fault(400, -32700, "m")},
		"protocol_error invalid_request no fix":       {fault(413, -32600, "m")},
		"protocol_error method_not_found no fix":      {fault(404, -32601, "m"), fault(0, -32601, "m")},
		"protocol_error invalid_params no fix":        {fault(200, -32602, "max_results is too high"), fault(200, -32602, "missing argument output"), fault(400, -32602, "Invalid result")},
		"protocol_error invalid_params maybe check":   {fault(200, -32602, "Invalid tools/call result: x"), fault(200, -32602, "Structured content does not match"), fault(500, -32602, "m"), with(fault(200, -32602, "m"), atWork)},
		"protocol_error resource_not_found no fix":    {with(fault(200, -32602, "m"), method(mcp.ReadResource)), with(fault(200, -32002, "m"), method(mcp.ReadResource), legacy)},
		"protocol_error internal_error maybe check":   {fault(200, -32603, "m"), fault(400, -32603, "m")},
		"protocol_error internal_error no fix":        {with(fault(200, -32603, "m"), setup)},
		"protocol_error header_mismatch no fix":       {fault(200, -32020, "m")},
		"protocol_error server_error no fix":          {fault(400, -32000, "m")},
		"protocol_error server_error maybe check":     {fault(200, -32002, "Resource gone"), with(fault(200, -32020, "m"), legacy), fault(408, 7, "m")},
		"protocol_error method_not_found maybe check": {with(answer(200, `[`+text("done").Response.Body+`,`+fault(0, -32601, "m").Response.Body+`]`), noID, method(""))},
		"protocol_error invalid_reply maybe check": {
			answer(200, `{"hello":1}`), answer(200, `[]`), answer(200, coded("x")), answer(200, `{"jsonrpc":"2.0","id":"1","result":{}}`),
			answer(200, `{"jsonrpc":"2.0","id":1,"result":{},"error":{"code":1}}`), answer(200, strings.Repeat("[", 5000)), result("null"),
			result(`{"resultType":"novel"}`), result(`{"resultType":"input_required"}`), with(asks("a", "{}"), method(mcp.ListTools)),
		},

		"transport_error not_mcp maybe check":       {answer(200, "<html>"), answer(202, "")},
		"transport_error invalid_token no login":    {answer(401, `{"error":"invalid_token"}`), answer(401, "", "WWW-Authenticate", `Bearer error="invalid_token"`)},
		"transport_error http_401 no login":         {fault(401, -32001, "m")},
		"transport_error outsider no permission":    {answer(403, coded("outsider"))},
		"transport_error forbidden no login":        {answer(403, coded("forbidden"), "WWW-Authenticate", `Bearer error="insufficient_scope"`)},
		"transport_error rate_limited no wait":      {answer(429, coded("rate_limited"))},
		"transport_error http_429 maybe check":      {answer(429, "slow down"), fault(429, -32603, "m")},
		"transport_error too_many_requests no wait": {answer(503, `{"error":"too_many_requests"}`)},
		"transport_error unavailable maybe check":   {answer(503, coded("unavailable"))},
		"transport_error http_499 maybe check":      {answer(499, "")},
		"transport_error http_500 maybe check":      {answer(500, text("done").Response.Body)},
		"transport_error http_500 no fix":           {with(answer(500, ""), setup)},
		"transport_error redirect no fix":           {answer(302, ""), answer(307, "")},
		"transport_error redirect maybe check":      {answer(303, "")},
		"transport_error dns no fix":                {failure(exchange.DNS, false)},
		"transport_error timeout maybe check":       {failure(exchange.Timeout, true)},
		"transport_error timeout no wait":           {failure(exchange.Timeout, false), with(failure(exchange.Timeout, true), setup)},

		"input_required input_required no answer":        {asks("a", "{}"), result(`{"resultType":"input_required","requestState":"s"}`)},
		"input_required confirmation_required no answer": {text(confirm), flagged(confirm)},
		"input_required input_required maybe answer": {with(text("done"), func(e *exchange.Exchange) {
			e.Unanswered = []string{`{"method":"elicitation/create","params":{"message":"Sure?"}}`}
		})},
	} {
		for _, reply := range replies {
			if got := outcome(verdict.Judge(call{reply}, options{})); got != want {
				t.Errorf("%d %.200s\n got %s\nwant %s", reply.Response.Status, reply.Response.Body, got, want)
			}
		}
	}
}

func TestOutcomeWithHistoryAndOptions(t *testing.T) {
	var own []verdict.Dialect
	if err := json.Unmarshal([]byte(`[{"name":"soap","shapes":[{"when":[{"paths":["fault.kind"],"is":"text"}]}],"keys":["fault"],
		"code":["fault.kind"],"codes":[{"code":"busy","ran":"no","next":"wait"}]}]`), &own); err != nil {
		t.Fatal(err)
	}
	a, b, refused := asks("a", "{}"), asks("b", "{}"), fault(200, -32602, "m")
	for i, c := range []struct {
		call    call
		options options
		want    string
	}{
		{call{answer(401, ""), answer(307, ""), a}, options{}, "input_required input_required no answer"},
		{call{a, b}, options{}, "input_required input_required maybe answer"},
		{call{text(confirm), text(confirm)}, options{}, "input_required confirmation_required maybe answer"},
		{call{a, refused}, options{}, "protocol_error invalid_params no fix"},
		{call{a, b, refused}, options{}, "protocol_error invalid_params maybe check"},
		{call{with(a, atWork), answer(401, "")}, options{}, "transport_error http_401 maybe check"},
		{call{a, b, flagged(coded("user_declined"))}, options{}, "tool_error user_declined no none"},
		{call{flagged(confirm)}, options{Declined: true}, "envelope_error declined no none"},
		{call{text(`{"status":"declined","ticket":5}`)}, options{Envelope: "status"}, "envelope_error declined no none"},
		{call{flagged(statusError("novel"))}, options{Envelope: "status"}, "tool_error novel no fix"},
		{call{flagged(statusError("upstream_unavailable"))}, options{Envelope: "status"}, "tool_error upstream_unavailable maybe check"},
		{call{text(coded("conflict"))}, options{Envelope: "status"}, "ok yes none"},
		{call{answer(503, `{"error":"too_many_requests"}`)}, options{Envelope: "status"}, "transport_error too_many_requests no wait"},
		{call{answer(503, coded("down"))}, options{Envelope: "error-object"}, "transport_error down no wait"},
		{call{text(apiError(402))}, options{Envelope: "none"}, "ok yes none"},
		{call{flagged("Unknown tool: x")}, options{Envelope: "none"}, "tool_error tool_error yes fix"},
		{call{text(`{"fault":{"kind":"busy"}}`)}, options{Dialects: own}, "envelope_error busy no wait"},
		{call{answer(200, `{"hello":1}`)}, options{API: true}, "ok yes none"},
		{call{fault(404, -32601, "m")}, options{API: true}, "transport_error -32601 no fix"},
	} {
		if got := outcome(verdict.Judge(c.call, c.options)); got != c.want {
			t.Errorf("case %d: got %s, want %s", i, got, c.want)
		}
	}
}

func page(r string) exchange.Exchange { return with(result(r), method(mcp.ListTools)) }

func TestFields(t *testing.T) {
	image := `{"type":"image","data":"AAAA","mimeType":"image/png"}`
	ours := func(e *exchange.Exchange) { e.Request.Header = http.Header{"X-Request-Id": {"mine"}} }
	for _, c := range []struct {
		call       call
		path, want string
	}{
		{call{text("done")}, "data", `"done"`},
		{call{text(" 9007199254740993\n")}, "data", `9007199254740993`},
		{call{text("see [1]")}, "data.0", ``},
		{call{result(`{"content":[` + block("a") + `,` + image + `,` + block("b") + `]}`)}, "data", `"a\nb"`},
		{call{result(`{"content":[` + image + `]}`)}, "data.0.type", `"image"`},
		{call{both("x", `{"result":"x"}`)}, "data", `{"result":"x"}`},
		{call{text(apiError(429))}, "[message,envelope,status,upstream_status,retry_after_s,upstream_request_id]", `["The wallet is empty","status","api_error",429,30,"up-7"]`},
		{call{answer(401, `{"error":"invalid_token","error_description":"expired"}`)}, "[message,details]", `["expired"]`},
		{call{answer(503, "", "Date", "Mon, 04 Jan 2027 10:00:00 GMT", "Retry-After", "Mon, 04 Jan 2027 10:01:00 GMT")}, "retry_after_s", `60`},
		{call{answer(503, "", "Retry-After", "NaN")}, "retry_after_s", ``},
		{call{with(answer(500, ""), ours)}, "request_id", `"mine"`},
		{call{answer(401, "", "X-Request-Id", "a"), with(answer(500, "", "Cf-Ray", "ray"), ours)}, "[request_id,ids]", `["ray",{"cf-ray":"ray","sent":"mine","x-request-id:1":"a"}]`},
		{call{text(confirm)}, "questions.0.[kind,operation,arguments]", `["confirmation","renew",{"n":1}]`},
		{call{{Sent: true, Failure: &exchange.Failure{Code: exchange.ServerExited, Stderr: "panic\n"}}}, "details.stderr", `"panic"`},
		{call{page(`{"tools":[{"name":"a"}],"nextCursor":""}`), page(`{"tools":[{"name":"a"},{"name":"b"}]}`)}, "[data.#.name,warnings]", `[["a","b"]]`},
		{call{page(`{"tools":[],"nextCursor":""}`), page(`{"tools":[],"nextCursor":""}`)}, "warnings.#.code", `["cursor_loop"]`},
		{call{both(`{"n":1}`, `{"n":2}`)}, "warnings.#.code", `["content_mismatch"]`},
		{call{both(`5`, `{"result":6}`)}, "warnings.#.code", `["content_mismatch"]`},
		{call{both(`{"b": 1.0, "a": 2}`, `{"a":2,"b":1}`)}, "warnings", ``},
		{call{both(`5`, `"5"`)}, "warnings", ``},
		{call{both(`Two were found.`, `{"n":2}`)}, "warnings", ``},
		{call{result(`{"content":[` + block(`{"a":1}`) + `,` + block(`{"a":2}`) + `],"structuredContent":{"result":[{"a":1},{"a":2}]}}`)}, "warnings", ``},
	} {
		v := verdict.Judge(c.call, options{})
		if got := v.Get(c.path).Raw; got != c.want {
			t.Errorf("%s = %s, want %s in %s", c.path, got, c.want, v.JSON())
		}
	}
}

func TestHints(t *testing.T) {
	o := options{Server: "stdio:my server", Command: "mcpdig call s send", ToolNames: func() []string { return []string{"sends"} }}
	for want, c := range map[string]call{
		"personal token: pass it with --token-env": {flagged(coded("insufficient_scope"))},
		"administrator":       {flagged(coded("insufficient_permission"))},
		"2026-07-28":          {flagged(coded("confirmation_required"))},
		"fields: to, cc.":     {flagged(`{"error":{"code":"validation_failed","details":{"to":["x"],"cc":["y"]}}}`)},
		"fields: to.0.":       {flagged(`{"error":{"code":"validation_failed","details":[{"path":["to",0]}]}}`)},
		"Did you mean sends?": {fault(200, -32602, "m")},
		"32 bytes, more than the server takes (its limit is 1048576 bytes)": {fault(413, -32600, "Request body too large (limit 1048576 bytes)")},
		"`mcpdig login 'stdio:my server'`":                                  {answer(401, "")},
		"--scope 'a $(b)'":                                                  {answer(403, "", "WWW-Authenticate", `Bearer error="insufficient_scope", scope="a $(b)"`)},
		"Wait 30 s":                                                         {text(apiError(429))},
		"Ask for less":                                                      {text(`{"status":"ok","truncated":true}`)},
		"https://example.org/pay":                                           {answer(200, `{"jsonrpc":"2.0","id":1,"error":{"code":-32042,"data":{"elicitations":[{"url":"https://example.org/pay"}]}}}`)},
		"`mcpdig call s send --yes`":                                        {asks("a", `{"properties":{"ok":{"type":"boolean"},"n":{"default":1}},"required":["ok","n"]}`)},
		"send --answer 'a; b=VALUE' --answer ok=true`":                      {asks("a", `{"properties":{"ok":{"type":"boolean"}},"required":["a; b","ok"]}`)},
		"never answer twice":                                                {asks("a", "{}"), asks("a", "{}")},
	} {
		if got := verdict.Judge(c, o).Hint; !strings.Contains(got, want) {
			t.Errorf("the hint %q lacks %q", got, want)
		}
	}
}

func TestStateIsKeptAsReceived(t *testing.T) {
	if v := verdict.Judge(call{asks("a", "{}")}, options{}); !v.Resumable() || v.State() != `"a\u00e9"` {
		t.Errorf("resumable %v, state %s", v.Resumable(), v.State())
	}
	if v := verdict.Judge(call{text(confirm)}, options{}); v.Resumable() || v.Questions[0].Token != `"tok-1"` {
		t.Errorf("resumable %v, questions %+v", v.Resumable(), v.Questions)
	}
}

func TestOnlyUnflaggedOutputIsChecked(t *testing.T) {
	o := options{CheckOutput: func(structured rawjson.Value) error { return errors.New("bad " + string(structured)) }}
	if got := verdict.Judge(call{both("x", "{}")}, o).Get("warnings").Raw; got != `[{"code":"output_schema","message":"bad {}"}]` {
		t.Errorf("warnings = %s", got)
	}
	if got := verdict.Judge(call{flagged("x")}, o).Warnings; got != nil {
		t.Errorf("warnings = %v", got)
	}
}

func TestResourcePayloadAndAttachments(t *testing.T) {
	v := verdict.Judge(call{with(result(`{"contents":[{"text":"a"},{"uri":"x:y","blob":"AAAA"},{"text":"b"}]}`), method(mcp.ReadResource))}, options{})
	if want := (verdict.Attachment{Kind: "blob", URI: "x:y", Base64: "AAAA"}); v.Payload != "a\nb" || len(v.Attachments) != 1 || v.Attachments[0] != want {
		t.Errorf("payload %q, attachments %+v", v.Payload, v.Attachments)
	}
}

func TestCheckEnvelope(t *testing.T) {
	for name, valid := range map[string]bool{"": true, "none": true, "sdk-text": true, "problem": true, "mine": true, "problme": false} {
		if err := verdict.CheckEnvelope(name, []verdict.Dialect{{Name: "mine"}}); (err == nil) != valid {
			t.Errorf("CheckEnvelope(%q) = %v", name, err)
		}
	}
}
