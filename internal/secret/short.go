package secret

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// A credential that is too short to be searched for everywhere is still hidden
// in the places where it is known to have been put.

// minFragment is the least of a credential that is worth hiding without a name to go by.
const minFragment = 4

// AddToAddress remembers a credential that was put in a server's URL or command.
func (s *Set) AddToAddress(value string) {
	if s == nil || len(value) < minFragment {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, spelling := range []string{value, (&url.URL{Path: value}).EscapedPath()} {
		if !slices.Contains(s.inAddress, spelling) {
			s.inAddress = append(s.inAddress, spelling)
		}
	}
}

// Address is Shown for a server's URL or command.
func (s *Set) Address(address string) string {
	if s == nil {
		return address
	}
	address = s.Shown(address)
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, value := range s.inAddress {
		address = strings.ReplaceAll(address, value, Hidden)
	}
	return address
}

// RequestHeader is Header, and also hides each header that mirrors a
// secret-named argument of body, whatever the header is called.
func RequestHeader(h http.Header, body string) http.Header {
	hidden, redacted := Header(h), ""
	for name, values := range hidden {
		if _, mirror := mirrored(name); !mirror || len(values) != 1 {
			continue
		}
		if redacted == "" {
			redacted = JSON(body)
		}
		if value := mirrorValue(values[0]); redacted != body && occurrences(redacted, value) < occurrences(body, value) {
			values[0] = Hidden
		}
	}
	return hidden
}

func mirrorValue(header string) string {
	if encoded, ok := strings.CutPrefix(header, "=?base64?"); ok {
		decoded, _ := base64.StdEncoding.DecodeString(strings.TrimSuffix(encoded, "?=")) // what is malformed mirrors nothing
		return string(decoded)
	}
	return header
}

func occurrences(body, value string) (n int) {
	for _, token := range tokens(body) {
		if unquote(token) == value {
			n++
		}
	}
	return n
}

// Broken is Shown for a text that stops midway, perhaps inside a credential.
func (s *Set) Broken(text string) string {
	if s == nil {
		return text
	}
	text = s.Shown(text)
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.finder == nil {
		return text
	}
	longest := 0
	for _, value := range s.finder.values {
		for n := min(len(value), len(text)); n > max(longest, minFragment-1); n-- {
			if strings.HasSuffix(text, value[:n]) {
				longest = n
			}
		}
	}
	if longest == 0 {
		return text
	}
	return text[:len(text)-longest] + Hidden
}
