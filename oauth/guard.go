package oauth

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

var errPrivateAddress = errors.New("a loopback or private address")

type lookupFunc func(ctx context.Context, network, host string) ([]netip.Addr, error)

// A guard is a transport that keeps what a public server says from leading
// into the user's own network.
type guard struct {
	// anchor is the URL that the user named. If it is private, all is allowed.
	anchor          *url.URL
	lookup          lookupFunc
	proxied, direct *http.Transport

	mu           sync.Mutex
	anchorInside bool
}

func newGuard(anchor *url.URL, base *http.Transport, lookup lookupFunc) *guard {
	g := &guard{anchor: anchor, lookup: lookup, proxied: base, direct: base.Clone()}
	dialer := net.Dialer{ControlContext: func(ctx context.Context, _, address string, _ syscall.RawConn) error {
		if target, err := netip.ParseAddrPort(address); (err != nil || private(target.Addr())) && !g.inside(ctx) {
			return errPrivateAddress
		}
		return nil
	}}
	g.direct.Proxy, g.direct.DialContext = nil, dialer.DialContext
	return g
}

// RoundTrip checks the address as it is dialled or, where a proxy dials, beforehand.
func (g *guard) RoundTrip(r *http.Request) (*http.Response, error) {
	if !g.usesProxy(r.URL) {
		return g.direct.RoundTrip(r)
	}
	if !g.allows(r.Context(), r.URL) {
		return nil, errPrivateAddress
	}
	return g.proxied.RoundTrip(r)
}

func (g *guard) usesProxy(u *url.URL) bool {
	if g.proxied.Proxy == nil {
		return false
	}
	proxy, err := g.proxied.Proxy(&http.Request{URL: u})
	return proxy != nil || err != nil
}

// allows judges a URL that another program, a proxy or the browser, will dial.
// A name that does not resolve here is left to that program.
func (g *guard) allows(ctx context.Context, u *url.URL) bool {
	host := u.Hostname()
	return !localName(host) && !disguisedAddress(host) && !slices.ContainsFunc(g.addresses(ctx, host), private) || g.inside(ctx)
}

func (g *guard) addresses(ctx context.Context, host string) []netip.Addr {
	if ip, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{ip}
	}
	found, _ := g.lookup(ctx, "ip", host)
	return found
}

// inside reports whether the anchor is itself private.
func (g *guard) inside(ctx context.Context) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	host := g.anchor.Hostname()
	if g.anchorInside || localName(host) {
		return true
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		return private(ip)
	}
	found := g.addresses(ctx, host)
	g.anchorInside = len(found) > 0 && !slices.ContainsFunc(found, func(ip netip.Addr) bool { return !private(ip) }) &&
		(g.usesProxy(g.anchor) || slices.ContainsFunc(found, func(ip netip.Addr) bool { return g.servesAnchor(ctx, ip) }))
	return g.anchorInside
}

// servesAnchor asks ip for the anchor's certificate. A public server controls
// its own DNS, and could otherwise pass for private by changing its answer.
func (g *guard) servesAnchor(ctx context.Context, ip netip.Addr) bool {
	config := &tls.Config{}
	if g.direct.TLSClientConfig != nil {
		config = g.direct.TLSClientConfig.Clone()
	}
	config.ServerName = g.anchor.Hostname()
	_, port, _ := net.SplitHostPort(hostPort(g.anchor))
	dialer := tls.Dialer{Config: config, NetDialer: &net.Dialer{Timeout: 5 * time.Second}}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(ip.Unmap().String(), port))
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}

func private(ip netip.Addr) bool {
	ip = ip.Unmap().WithZone("")
	if netip.MustParsePrefix("64:ff9b::/96").Contains(ip) { // NAT64
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	return !ip.IsGlobalUnicast() || ip.IsPrivate() ||
		netip.MustParsePrefix("100.64.0.0/10").Contains(ip) || netip.MustParsePrefix("0.0.0.0/8").Contains(ip)
}

// disguisedAddress spots such hosts as 127.1 and 0x7f000001, which are names
// to Go and addresses to a browser.
func disguisedAddress(host string) bool {
	if _, err := netip.ParseAddr(host); err == nil {
		return false
	}
	host = strings.TrimSuffix(host, ".")
	_, err := strconv.ParseUint(host[strings.LastIndexByte(host, '.')+1:], 0, 64)
	return err == nil
}
