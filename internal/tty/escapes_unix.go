//go:build unix

package tty

// EnableEscapes reports whether terminals act on escape sequences. Here they need no asking.
func EnableEscapes() bool { return true }
