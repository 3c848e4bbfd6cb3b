package client

// Ended returns a channel that is closed when the present connection ends. It
// is nil if there is none, and over HTTP, where each request stands alone.
func (c *Client) Ended() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.link != nil {
		if shared, ok := c.link.Transport.(interface{ Ended() <-chan struct{} }); ok {
			return shared.Ended()
		}
	}
	return nil
}
