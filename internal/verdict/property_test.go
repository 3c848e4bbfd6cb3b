package verdict_test

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/seeded"
	"mcpdig/internal/verdict"
)

// anyJSON draws values from the words that the rules look for.
func anyJSON(t *rapid.T, depth int) rawjson.Value {
	keys := strings.Fields(`status error errors code message data details ok object title result operationId httpStatus headers
		confirmationToken truncated content contents type text isError structuredContent resultType inputRequests requestState tools`)
	scalars := strings.Fields(`null true false 0 429 503 -32602 1e999 "" "ok" "error" "api_error" "text" "confirmation_required"
		"input_required" "validation_failed" "dry_run" "{[\u001b"`)
	kind := rapid.IntRange(0, 3).Draw(t, "kind")
	if depth == 0 || kind == 3 {
		return rawjson.Value(rapid.SampledFrom(scalars).Draw(t, "scalar"))
	}
	if kind == 2 {
		return rawjson.Array(anyJSON(t, depth-1))
	}
	var members []rawjson.Member
	for _, key := range rapid.SliceOfN(rapid.SampledFrom(keys), 0, 4).Draw(t, "keys") {
		members = append(members, rawjson.Member{Key: key, Value: anyJSON(t, depth-1)})
	}
	return rawjson.Object(members...)
}

func anyExchange(t *rapid.T) exchange.Exchange {
	value := string(anyJSON(t, 3))
	status := rapid.SampledFrom([]int{0, 100, 200, 202, 303, 307, 400, 401, 403, 413, 429, 503}).Draw(t, "status")
	e := rapid.SampledFrom(call{
		text(value), flagged(value), both(value, value), result(value), asks("a", value), answer(status, value),
		answer(status, string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))), answer(status, value[:len(value)/2]),
		fault(status, rapid.IntRange(-32603, -32600).Draw(t, "code"), "m"), failure(exchange.Timeout, status > 200),
	}).Draw(t, "reply")
	e.Request.Method = rapid.SampledFrom([]string{mcp.CallTool, "", mcp.ListTools, mcp.ReadResource}).Draw(t, "method")
	e.AtWork = rapid.Bool().Draw(t, "at work")
	return e
}

func TestEveryVerdictIsCoherent(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		c := rapid.SliceOfN(rapid.Custom(anyExchange), 1, 3).Draw(t, "call")
		v := verdict.Judge(c, options{
			Envelope: rapid.SampledFrom([]string{"", "none", "status", "error-object"}).Draw(t, "envelope"),
			Agent:    true, API: rapid.Bool().Draw(t, "api"),
		})
		beforeTheTool := v.Class == verdict.TransportError || v.Class == verdict.ProtocolError
		for rule, holds := range map[string]bool{
			"the JSON is valid and whole": json.Valid([]byte(v.JSON())) && v.JSON().Get("class").Str == string(v.Class),
			"all four answers are given":  v.Class != "" && v.Ran != "" && v.Next != "" && v.Because != "",
			"only ok has no code":         (v.Code == "") == (v.Class == verdict.OK),
			"check is for doubt":          (v.Next == verdict.Check) == (v.Ran == verdict.Maybe && v.Class != verdict.InputRequired),
			"only a result ran for sure":  !beforeTheTool || v.Ran != verdict.Yes,
			"work rules out no":           !beforeTheTool || !c[len(c)-1].AtWork || v.Ran == verdict.Maybe,
		} {
			if !holds {
				t.Fatalf("broken rule: %s\n%s", rule, v.JSON())
			}
		}
	})
}

func BenchmarkLargeReply(b *testing.B) {
	rows := `{"rows":[` + strings.Repeat(`{"id":12345,"name":"example.org","tags":["a","b"]},`, 110_000) + `{}]}`
	for name, reply := range map[string]exchange.Exchange{
		"plain":      text(strings.Repeat("x", 11<<20)),
		"lines":      text(strings.Repeat("a line of text in a long log file\n", 330_000)),
		"json text":  text(rows),
		"structured": both(rows, rows),
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(reply.Response.Body)))
			b.ReportAllocs()
			for b.Loop() {
				verdict.Judge(call{reply}, options{})
			}
		})
	}
}
