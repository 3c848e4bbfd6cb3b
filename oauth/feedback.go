package oauth

import (
	"net/http"
	"sync"

	"mcpdig/internal/exchange"
)

// maxNonceDemands bounds the DPoP nonces that a server may demand in a row.
const maxNonceDemands = 3

// feedback is what the MCP server's replies have taught. It has a lock of its
// own, so that a reply never waits for a sign-in.
type feedback struct {
	mu sync.Mutex
	// accepted is the last Authorization header that the server let in.
	accepted string
	nonce    string
	demands  int
}

// Observe learns from a reply that the token works, and the next DPoP nonce.
// It may be given any exchange.
func (a *Authorizer) Observe(e exchange.Exchange) {
	status := e.Response.Status
	if status == 0 || status == http.StatusUnauthorized || status == http.StatusForbidden {
		return
	}
	f := &a.heard
	f.mu.Lock()
	defer f.mu.Unlock()
	if nonce := e.Response.Header.Get(headerNonce); nonce != "" {
		f.nonce = nonce
	}
	if status < http.StatusMultipleChoices {
		f.accepted, f.demands = e.Request.Header.Get("Authorization"), 0
	}
}

func (f *feedback) currentNonce() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.nonce
}

func (f *feedback) hasAccepted(c *credential) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.accepted == c.authorization()
}

// meetDemand reports whether a new proof would carry another nonce than the refused one.
func (f *feedback) meetDemand(refused exchange.Exchange) bool {
	proof := refused.Request.Header.Get(headerProof)
	sent, demanded := Claims(proof).Get("nonce").Str, refused.Response.Header.Get(headerNonce)
	f.mu.Lock()
	defer f.mu.Unlock()
	if sent == f.nonce && demanded != "" && f.demands < maxNonceDemands {
		f.nonce = demanded
		f.demands++
	}
	return proof != "" && sent != f.nonce
}
