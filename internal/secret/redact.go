package secret

import (
	"net/http"
	"net/url"
	"strings"
)

// A redactor hides values by their names. Each one that it hides goes into
// found, so a Set learns from the very rules that redact.
type redactor struct{ found *Set }

func (r redactor) hide(value string) string {
	if value == "" {
		return ""
	}
	r.found.Add(value)
	return Hidden
}

// Header returns a copy of h with its credentials hidden.
func Header(h http.Header) http.Header { return redactor{}.header(h) }

// URL returns address with its password and secret parameters hidden.
func URL(address string) string { return redactor{}.url(address) }

func (r redactor) header(h http.Header) http.Header {
	h = h.Clone()
	for name, values := range h {
		for i, value := range values {
			values[i] = r.headerValue(name, value)
		}
	}
	return h
}

func (r redactor) headerValue(name, value string) string {
	if !namedHeader(name) {
		return r.url(value)
	}
	switch strings.ToLower(name) {
	case "set-cookie":
		value, _, _ = strings.Cut(value, ";") // the rest is a path, a domain and dates
		fallthrough
	case "cookie":
		for cookie := range strings.SplitSeq(value, ";") {
			_, content, _ := strings.Cut(cookie, "=")
			r.found.Add(strings.Trim(content, `" `))
		}
		return Hidden
	}
	if scheme, token, ok := strings.Cut(value, " "); ok && isScheme(scheme) {
		if _, password, ok := (&http.Request{Header: http.Header{"Authorization": {value}}}).BasicAuth(); ok {
			r.found.Add(password)
		}
		return scheme + " " + r.hide(token)
	}
	return r.hide(value)
}

// isScheme reports whether word names a way to authenticate, which is worth
// seeing when a server refuses it.
func isScheme(word string) bool {
	switch strings.ToLower(word) {
	case "bearer", "basic", "dpop", "token", "apikey":
		return true
	}
	return false
}

// url works on the text, so that all else keeps its spelling and an address
// that does not parse is still redacted.
func (r redactor) url(address string) string {
	end := strings.IndexAny(address, "?#")
	if end < 0 {
		end = len(address)
	}
	var b strings.Builder
	b.WriteString(r.userinfo(address[:end]))
	for rest := address[end:]; rest != ""; {
		end := 1 + strings.IndexAny(rest[1:], "&#?")
		if end == 0 {
			end = len(rest)
		}
		name, value, _ := strings.Cut(rest[1:end], "=")
		if value != "" && namedSetting(unescape(name)) {
			b.WriteString(rest[:1] + name + "=" + r.hide(unescape(value)))
		} else {
			b.WriteString(rest[:end])
		}
		rest = rest[end:]
	}
	return b.String()
}

func (r redactor) userinfo(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	authority, _, _ := strings.Cut(rest, "/")
	at := strings.LastIndexByte(authority, '@')
	if at < 0 {
		return address
	}
	user, password, _ := strings.Cut(authority[:at], ":")
	switch {
	case password != "":
		r.found.Add(basic(unescape(user), unescape(password)))
		return scheme + "://" + user + ":" + r.hide(unescape(password)) + rest[at:]
	case len(user) >= minLength && strings.HasPrefix(scheme, "http"): // a token in place of a name
		return scheme + "://" + r.hide(unescape(user)) + rest[len(user):]
	}
	return address
}

// basic returns the form in which a URL's password goes on the wire.
func basic(user, password string) string {
	request := http.Request{Header: http.Header{}}
	request.SetBasicAuth(user, password)
	return strings.TrimPrefix(request.Header.Get("Authorization"), "Basic ")
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}
