package oauth

import (
	"net"
	"net/url"
	"path"
	"strings"

	"mcpdig/internal/loopback"
)

// secureURL describes what secure accepts.
const secureURL = "an https URL (or http on loopback)"

// secure reports whether a credential may travel to address.
func secure(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Hostname() != "" && (u.Scheme == "https" || u.Scheme == "http" && loopback.Host(u.Hostname()))
}

// localName also takes the names under localhost, which usually mean this
// machine: enough to keep a public server from naming one, but not to send a token to it.
func localName(host string) bool {
	return loopback.Host(host) || strings.HasSuffix(strings.ToLower(host), ".localhost")
}

// hostPort returns what is dialled to reach u.
func hostPort(u *url.URL) string {
	port := u.Port()
	switch {
	case port != "":
	case u.Scheme == "https":
		port = "443"
	default:
		port = "80"
	}
	return net.JoinHostPort(strings.ToLower(u.Hostname()), port)
}

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && hostPort(a) == hostPort(b) }

func origin(u *url.URL) string { return u.Scheme + "://" + strings.ToLower(u.Host) }

// bare returns u without its password, query and fragment, any of which may hold a secret.
func bare(u *url.URL) string { return origin(u) + u.EscapedPath() }

// covers reports whether resource is server's URL, or a parent path on its origin.
func covers(resource string, server *url.URL) bool {
	r, err := url.Parse(resource)
	if err != nil || !sameOrigin(r, server) || r.Fragment != "" || r.RawQuery != "" && r.RawQuery != server.RawQuery {
		return false
	}
	return strings.HasPrefix(folder(server), folder(r))
}

// folder leaves an escaped slash alone, as a server does, but not an escaped dot.
func folder(u *url.URL) string {
	escaped := strings.NewReplacer("%2e", ".", "%2E", ".").Replace(u.EscapedPath())
	return strings.TrimSuffix(path.Clean("/"+escaped), "/") + "/"
}

// sameIssuer tolerates a trailing slash. The iss of a redirect does not go through it.
func sameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }
