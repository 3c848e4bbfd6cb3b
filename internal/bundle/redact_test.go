package bundle_test

import (
	"testing"

	"mcpdig/internal/bundle"
	"mcpdig/internal/exchange"
	"mcpdig/internal/record"
)

func TestRedact(t *testing.T) {
	for _, c := range []struct{ path, body, want string }{
		{"id", `{"id":12,"result":{"id":12,"n":1.10}}`, `{"id":12,"result":{"id":"[hidden]","n":1.10}}`},
		{"who", `{"result":{"who":"Al","say":"Hi AL, all well"}}`, `{"result":{"who":"[hidden]","say":"Hi [hidden], all well"}}`},
		{"to", `{"result":{"to":"a@example.org","by":{"a@example.org":"/u/a%40example.org"}}}`, `{"result":{"to":"[hidden]","by":{"[hidden]":"/u/[hidden]"}}}`},
		{"body", `{"result":{"body":"a long private letter","m":"got a long private l…"}}`, `{"result":{"body":"[hidden]","m":"got [hidden]"}}`},
		{"data.items.#.n", `{"result":{"content":[{"text":"{\"items\":[{\"n\":1}]}"}],"structuredContent":{"items":[{"n":1}]}}}`,
			`{"result":{"content":[{"text":"{\"items\":[{\"n\":\"[hidden]\"}]}"}],"structuredContent":{"items":[{"n":"[hidden]"}]}}}`},
		{`a\.b`, `{"error":{"message":"Bad: {\"a.b\":true}"}}`, `{"error":{"message":"Bad: {\"a.b\":\"[hidden]\"}"}}`},
		{"to", `{"result":{"items":[{"to":"a"},{"to":"b`, `[hidden]`},
	} {
		records := []record.Record{{Exchanges: []exchange.Exchange{{Response: exchange.Response{Body: c.body}}}}}
		redacted, err := bundle.Redact(records, []string{c.path})
		if err != nil {
			t.Errorf("%s: %v", c.path, err)
		} else if got := redacted[0].Exchanges[0].Response.Body; got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.path, got, c.want)
		}
	}
}
