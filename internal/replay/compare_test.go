package replay_test

import (
	"testing"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/record"
	"mcpdig/internal/replay"
	"mcpdig/internal/verdict"
)

func answered(text string) record.Record {
	exchanges := []exchange.Exchange{{
		Sent: true, Request: exchange.Request{Method: mcp.CallTool, ID: "1"},
		Response: exchange.Response{Body: `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":` + string(rawjson.Quote(text)) + `}]}}`},
	}}
	return record.Record{}.With(exchanges, verdict.Judge(exchanges, verdict.Options{}))
}

func TestOnlyIDsAndTimesAreIgnored(t *testing.T) {
	for _, c := range []struct{ was, now, differs string }{
		{`{"id":1,"n":1.0,"createdAt":"x","took_ms":3}`, `{"createdAt":"y","n":1,"id":2,"took_ms":4}`, ""},
		{`sent msg_8f3c2e10 at 2027-01-04T09:00:00Z in 12 ms`, `sent msg_77aa0b21 at 2027-01-05T10:11:12Z in 9 ms`, ""},
		{`{"paid":9007199254740993}`, `{"paid":9007199254740992}`, "data.paid"},
		{`owes 9007199254740993`, `owes 9007199254740992`, "data"},
		{`{"valid":true,"format":"a"}`, `{"valid":true,"format":"b"}`, "data.format"},
		{`{"id":"a"}`, `{"id":null}`, "data.id"},
		{`[1,2]`, `[1]`, "data.#"},
		{`{}`, `{"new":1}`, "data.new"},
		{`fine`, `{"ok":false,"error":"no"}`, "class"},
	} {
		got := replay.Compare(answered(c.was), answered(c.now))
		if got.Same != (c.differs == "") || !got.Same && got.Differences[0].Path != c.differs {
			t.Errorf("%s, then %s: %+v; want a difference at %q", c.was, c.now, got, c.differs)
		}
	}
}
