package client

import (
	"net/http"

	"mcpdig/internal/exchange"
	"mcpdig/internal/schema"
	"mcpdig/internal/wire"
)

// RequestOf returns the request for a message that another client composed.
func RequestOf(m wire.Message) exchange.Request {
	return exchange.Request{Method: m.Method, Name: subject(m), ID: m.ID, Body: m.Text}
}

// Mirror gives header what the 2026 revision wants repeated there of such a message.
func Mirror(header http.Header, m wire.Message, mirrors []schema.Mirror) { mirror(header, m, mirrors) }
