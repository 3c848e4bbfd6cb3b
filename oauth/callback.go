package oauth

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"mcpdig/internal/loopback"
)

const defaultRedirectURI = "http://127.0.0.1/callback"

var (
	errNoRedirect = errors.New("that is not the redirect")
	errOtherState = errors.New("its state is not that of this sign-in")
)

// A callback receives the redirect that ends an authorization in the browser.
type callback struct {
	uri, path, state string
	// listeners is empty for an https redirect URI, which can only be pasted.
	listeners []net.Listener
	server    http.Server
	arrived   chan url.Values
	strays    chan struct{}
}

// listen binds the loopback port of uri, or any free one if it names none.
func listen(uri string) (*callback, error) {
	u, err := url.Parse(cmp.Or(uri, defaultRedirectURI))
	if err != nil {
		return nil, err
	}
	c := &callback{uri: uri, path: folder(u), state: rand.Text(), arrived: make(chan url.Values, 1), strays: make(chan struct{}, 1)}
	if u.Scheme != "http" || !loopback.Host(u.Hostname()) {
		return c, nil
	}
	host, named := u.Hostname(), net.ParseIP(u.Hostname()) == nil
	if named {
		host = "127.0.0.1"
	}
	first, err := net.Listen("tcp", net.JoinHostPort(host, u.Port()))
	if err != nil {
		return nil, err
	}
	c.listeners = append(c.listeners, first)
	port := strconv.Itoa(first.Addr().(*net.TCPAddr).Port)
	if named { // a browser may take localhost for either address
		if second, err := net.Listen("tcp", net.JoinHostPort("::1", port)); err == nil {
			c.listeners = append(c.listeners, second)
		}
	}
	if port != u.Port() {
		u.Host = net.JoinHostPort(u.Hostname(), port)
		c.uri = u.String()
	}
	return c, nil
}

// serve answers the browser. approved chooses the page that it shows.
func (c *callback) serve(approved func(url.Values) bool) {
	c.server.ReadHeaderTimeout = 10 * time.Second
	c.server.ErrorLog = log.New(io.Discard, "", 0)
	c.server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query, err := c.read(r.URL.String())
		switch {
		case r.Method != http.MethodGet || folder(r.URL) != c.path || errors.Is(err, errNoRedirect):
			writePage(w, http.StatusNotFound, "Nothing here", "mcpdig is waiting for a sign-in to end.")
		case err != nil:
			writePage(w, http.StatusBadRequest, "Not this sign-in", "This redirect belongs to another sign-in. Open the latest link in your terminal.")
			select {
			case c.strays <- struct{}{}:
			default:
			}
		case approved(query):
			writePage(w, http.StatusOK, "Sign-in approved", "You can close this tab and return to your terminal.")
			c.deliver(query)
		default:
			writePage(w, http.StatusBadRequest, "Sign-in failed", "Your terminal says what went wrong.")
			c.deliver(query)
		}
	})
	for _, listener := range c.listeners {
		go func() { _ = c.server.Serve(listener) }()
	}
}

// read returns the query of address, if it is the redirect of this sign-in.
func (c *callback) read(address string) (url.Values, error) {
	address, _, _ = strings.Cut(address, "#")
	_, encoded, _ := strings.Cut(address, "?")
	query, _ := url.ParseQuery(encoded) // the pairs that can be read will do
	switch {
	case !query.Has("code") && !query.Has("error") && (!query.Has("state") || query.Has("code_challenge")):
		return nil, errNoRedirect
	case subtle.ConstantTimeCompare([]byte(query.Get("state")), []byte(c.state)) != 1:
		return nil, errOtherState
	}
	return query, nil
}

// deliver passes on the first redirect.
func (c *callback) deliver(query url.Values) {
	select {
	case c.arrived <- query:
	default:
	}
}

func (c *callback) close() {
	_ = c.server.Close()
	for _, listener := range c.listeners {
		_ = listener.Close()
	}
}
