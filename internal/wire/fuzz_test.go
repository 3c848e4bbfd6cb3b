package wire

import (
	"strings"
	"testing"
)

func FuzzUnbatch(f *testing.F) {
	f.Add(`[{"jsonrpc":"2.0","id":1,"result":{}},{"jsonrpc":"2.0","method":"ping","id":"a"},3]`)
	f.Add(`{"jsonrpc":"2.0","method":"a","error":{"id":`)
	f.Fuzz(func(t *testing.T, text string) {
		for m := range unbatch(text) {
			if m.isCall() && m.isReply() || !strings.Contains(text, m.Text) || !strings.Contains(m.Text, m.ID) {
				t.Fatalf("misread as %+v", m)
			}
		}
	})
}
