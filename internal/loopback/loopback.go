// Package loopback tells the hosts that are this machine.
package loopback

import (
	"net/netip"
	"strings"
)

// Host reports whether a host's name or address can only mean this machine.
func Host(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.Unmap().IsLoopback() || strings.EqualFold(host, "localhost")
}
