package call

import (
	"context"

	"mcpdig/internal/client"
	"mcpdig/internal/mcp"
	"mcpdig/internal/verdict"
)

// Offered returns the tools to choose a call from, or the listing that failed.
// It is not recorded, and a dry run does not hold it back.
func (s *Session) Offered(ctx context.Context) ([]mcp.Tool, *Outcome) {
	outcome := s.newJob(client.Request{Method: mcp.ListTools}).fetchPages(ctx)
	if outcome.Verdict.Class != verdict.OK {
		return nil, &outcome
	}
	return mcp.Decode[mcp.Tool](s.setTools(s.keep(mcp.ListTools, outcome)).Items), nil
}
