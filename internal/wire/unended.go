package wire

import (
	"bytes"
	"io"
	"sync"

	"mcpdig/internal/exchange"
	"mcpdig/internal/rawjson"
)

// maxUnended is the longest line that is looked at before its end has come.
const maxUnended = 1 << 20

// An unended holds what a stdio server has written since its last line break.
type unended struct {
	mu   sync.Mutex
	text []byte
}

func (u *unended) watch(r io.Reader) io.Reader {
	return watched{r, func(chunk []byte) {
		u.mu.Lock()
		defer u.mu.Unlock()
		if i := bytes.LastIndexByte(chunk, '\n'); i >= 0 {
			u.text, chunk = u.text[:0], chunk[i+1:]
		}
		u.text = append(u.text, chunk[:min(len(chunk), maxUnended-len(u.text))]...)
	}}
}

// explain looks there for the reply that ex timed out on. A whole one counts, as
// it is the only evidence of what ran; a handshake would only time out again.
func (u *unended) explain(ex *exchange.Exchange) {
	if ex.Failure == nil || ex.Failure.Code != exchange.Timeout {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if blank(u.text) {
		return
	}
	ex.Warn("line_unterminated", "the server's last output has no line break after it, which other clients wait for without end")
	if text := string(u.text); !ex.Setup && rawjson.Valid(text) {
		if m := ReadMessage(text); m.isReply() && m.answers(ex.Request) {
			ex.Failure, ex.Response.Body = nil, text
		}
	}
}
