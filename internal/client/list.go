package client

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"mcpdig/internal/exchange"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/wire"
)

// MaxPages ends a listing whose cursors never do.
const MaxPages = 1000

// A Pager follows the cursors of one listing.
type Pager struct {
	maxSize, size int64
	seen          map[string]bool
}

// Pager returns a Pager under the client's limit of size, which holds for all pages together.
func (c *Client) Pager() *Pager { return &Pager{maxSize: c.config.MaxSize, seen: map[string]bool{}} }

// Next returns the params that ask for the page after this one, or false at the
// end. Past a limit, it marks the page as failed.
func (p *Pager) Next(page *exchange.Exchange) (rawjson.Value, bool) {
	p.size += heldBy(page)
	cursor := gjson.Get(page.Response.Body, "result.nextCursor")
	switch {
	case p.size > p.maxSize:
		page.Failure = wire.TooLarge(p.maxSize)
	case cursor.Type == gjson.Null || p.seen[cursor.String()]:
	case len(p.seen)+1 >= MaxPages:
		page.Failure = &exchange.Failure{Code: exchange.TooLarge, Message: fmt.Sprintf("the listing goes on past %d pages", MaxPages)}
	default:
		p.seen[cursor.String()] = true
		return rawjson.Value("").With("cursor", rawjson.Value(cursor.Raw)), true
	}
	return "", false
}

// heldBy returns how many of the server's bytes an exchange keeps in memory.
func heldBy(page *exchange.Exchange) int64 {
	size := len(page.Response.Body)
	for _, message := range slices.Concat(page.Events, page.Unanswered) {
		size += len(message)
	}
	for name, values := range page.Response.Header {
		for _, value := range values {
			size += len(name) + len(value)
		}
	}
	return int64(size)
}
