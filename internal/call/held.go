package call

import "mcpdig/internal/mcp"

// Connection returns the server as the open connection knows it, with no
// transport if none is open, and a channel that is closed if it ends by itself.
func (s *Session) Connection() (server mcp.Server, ended <-chan struct{}) {
	server, _ = s.client.Greeting()
	return server, s.client.Ended()
}
