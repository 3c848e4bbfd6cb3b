package proxy

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpdig/internal/client"
	"mcpdig/internal/history"
	"mcpdig/internal/record"
	"mcpdig/internal/secret"
	"mcpdig/internal/seeded"
	"mcpdig/internal/wire"
)

func request(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"t%[1]d","arguments":{}}}`, id)
}

func reply(id int) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":{"content":[{"type":"text","text":"t%[1]d"}]}}`, id)
}

func TestRepliesArePairedHoweverTheyAreOrderedAndSplit(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		var records []record.Record
		tap := newTap(Config{Server: client.Config{MaxSize: 1 << 10}, Report: func(r record.Record) { records = append(records, r) }})
		stream := func(consume func(io.Reader), message func(int) string) {
			text := `{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"about a notification"}}`
			for _, id := range rapid.Permutation([]int{1, 2, 3, 4}).Draw(t, "order") {
				text = message(id) + rapid.SampledFrom([]string{"\n", "\r\n", "\nnoise\n"}).Draw(t, "ending") + text
			}
			f := tap.feed(consume)
			for text != "" {
				n := rapid.IntRange(1, len(text)).Draw(t, "chunk")
				fmt.Fprint(f, text[:n])
				text = text[n:]
			}
			f.close(io.EOF)
		}
		stream(tap.readRequests, request)
		stream(tap.readReplies, reply)
		tap.close()
		if len(records) != 4 {
			t.Fatalf("%d records, want 4", len(records))
		}
		for _, r := range records {
			if got := r.Judged().Payload; got != r.Name {
				t.Fatalf("%s got the reply %q", r.Name, got)
			}
		}
	})
}

type benchRecorder struct {
	*testing.B
	store *history.Store
}

func (b benchRecorder) Record(r record.Record, _ secret.Value) {
	if err := b.store.Put(r); err != nil {
		b.Error(err)
	}
}

// BenchmarkCall shows what the proxy adds to calls made back to back, as the
// difference from direct.
func BenchmarkCall(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, reply(1)) }))
	defer server.Close()
	calls := func(b *testing.B, url string) {
		for b.Loop() {
			response, err := http.Post(url+"/mcp", "application/json", strings.NewReader(request(1)))
			if err != nil {
				b.Fatal(err)
			}
			_, err = io.Copy(io.Discard, response.Body)
			if err := errors.Join(err, response.Body.Close()); err != nil {
				b.Fatal(err)
			}
		}
	}
	proxied := func(b *testing.B, config Config) {
		config.Server = client.Config{URL: server.URL, RoundTripper: wire.NewRoundTripper(nil), MaxSize: 1 << 20}
		config.Secrets, config.Report = new(secret.Set), func(record.Record) {}
		p := New(config)
		defer p.Close()
		front := httptest.NewServer(p.Handler("/mcp"))
		defer front.Close()
		calls(b, front.URL)
	}
	b.Run("direct", func(b *testing.B) { calls(b, server.URL) })
	b.Run("proxied", func(b *testing.B) { proxied(b, Config{}) })
	b.Run("recorded", func(b *testing.B) {
		store, err := history.Open(history.Path(b.TempDir()), history.DefaultLimits)
		if err != nil {
			b.Fatal(err)
		}
		defer store.Close()
		proxied(b, Config{Recorder: benchRecorder{b, store}})
	})
}
