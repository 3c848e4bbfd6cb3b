package suite

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"mcpdig/internal/client"
	"mcpdig/internal/secret"
)

// none, as a token or as capabilities, sends none.
const none = "none"

// settings are Settings that wait for their variables.
type settings struct {
	headers map[string]text
	// token is nil unless one is sent.
	token        *text
	capabilities []string
	envelope     string
}

func (l *loader) settings(owner *node) settings {
	var s settings
	for _, m := range l.members(owner.get("headers"), "headers") {
		if !httpguts.ValidHeaderFieldName(m.key) || m.value.form != scalar {
			l.fail(m.line, "a header is a name that HTTP allows, and text")
		}
		value := m.value.text
		if m.value.literal == "null" {
			value = ""
		}
		s.setHeader(l, m.line, m.key, value)
	}
	if n := owner.get("token"); n != nil {
		if _, both := s.headers["Authorization"]; both {
			l.fail(n.line, "token and the header Authorization contradict each other")
		}
		if l.word(n, "token") == none || n.literal == "null" {
			s.setHeader(l, n.line, "Authorization", "")
		} else {
			s.token = new(l.text(n.line, n.text))
		}
	}
	s.capabilities = l.capabilities(owner.get("capabilities"))
	if n := owner.get("envelope"); n != nil {
		s.envelope = l.constant(n, "envelope")
		l.require(n.line, l.CheckEnvelope(s.envelope))
	}
	return s
}

func (s *settings) setHeader(l *loader, line int, name, value string) {
	name = http.CanonicalHeaderKey(name)
	if _, twice := s.headers[name]; twice {
		l.fail(line, "the header %s is given twice", name)
	}
	if s.headers == nil {
		s.headers = map[string]text{}
	}
	s.headers[name] = l.text(line, value)
}

func (l *loader) capabilities(n *node) []string {
	var names []string
	for _, item := range n.each() {
		name := l.constant(item, "capabilities")
		if !slices.Contains(client.Capabilities, name) && (name != none || len(n.each()) > 1) {
			l.fail(item.line, "there is no capability %q\ncapabilities takes %s; or none", name, strings.Join(client.Capabilities, ", "))
		}
		names = append(names, name)
	}
	if n != nil && names == nil {
		return []string{none}
	}
	return names
}

// fill quotes no value in an error: it may be a credential.
func (s settings) fill(c captured, secrets *secret.Set) (Settings, error) {
	filled := Settings{Capabilities: s.capabilities, Envelope: s.envelope}
	if s.headers == nil && s.token == nil {
		return filled, nil
	}
	filled.Header = http.Header{}
	for name, value := range s.headers {
		filled.Header.Set(name, strings.TrimSpace(value.fill(c)))
	}
	if s.token != nil {
		token := strings.TrimPrefix(strings.TrimSpace(s.token.fill(c)), "Bearer ")
		if token == "" {
			return filled, errors.New("the token is empty\nto send none, write token: none")
		}
		filled.Header.Set("Authorization", "Bearer "+token)
	}
	secrets.AddHeader(filled.Header)
	for name, values := range filled.Header {
		if !httpguts.ValidHeaderFieldValue(values[0]) {
			return filled, fmt.Errorf("the value of the header %s holds a line break or a control character", name)
		}
	}
	return filled, nil
}

// SendsToken reports whether the suite, or any of its steps, has a bearer token of its own.
func (s *Suite) SendsToken() bool {
	return s.token || slices.ContainsFunc(slices.Concat(s.tests, s.cleanup), func(s *step) bool { return s.settings.token != nil })
}
