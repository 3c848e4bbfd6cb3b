package secret

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"unicode/utf8"
)

// minLength is the shortest value that is searched for. A shorter one would be
// found in innocent text.
const minLength = 12

// A Set holds the credentials that this process knows. The zero Set is ready,
// a nil one stays empty, and both are safe for concurrent use.
type Set struct {
	mu     sync.RWMutex
	finder *finder
	// passing holds the values that may be forgotten, each with what messages was when it last came.
	passing  map[string]int
	messages int
	// inAddress holds the values that are hidden only in an address.
	inAddress []string
}

// Add remembers a credential, unless it has fewer than 12 characters.
func (s *Set) Add(value string) {
	if s == nil {
		return
	}
	if value = strings.TrimSpace(value); utf8.RuneCountInString(value) < minLength || strings.Contains(value, Hidden) {
		return
	}
	forms := []string{value}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		encoded := encoding.EncodeToString([]byte(value))
		forms = append(forms, encoded, strings.TrimRight(encoded, "="))
	}
	for line := range strings.Lines(value) { // stderr is read line by line, so a PEM key never comes whole
		if line = strings.TrimSpace(line); len(line) >= minLength && !strings.ContainsFunc(line, notInBase64) {
			forms = append(forms, line)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.finder == nil {
		s.finder = new(finder)
	}
	for _, form := range forms {
		s.finder.add(form)
		delete(s.passing, form)
	}
}

func notInBase64(r rune) bool {
	return r > 'z' || !isLower(byte(r)|0x20) && !strings.ContainsRune("0123456789+/=", r)
}

// AddHeader remembers what Header hides, and each cookie's value.
func (s *Set) AddHeader(h http.Header) { redactor{s}.header(h) }

// AddURL remembers what URL hides.
func (s *Set) AddURL(address string) { redactor{s}.url(address) }

// AddJSON remembers what JSON hides.
func (s *Set) AddJSON(text string) { redactor{s}.json(text) }

// AddWords remembers what Words hides.
func (s *Set) AddWords(words []string) { commandLine{redactor: redactor{s}}.words(words) }

// AddEnv remembers the secret-named variables of environ, and the passwords in its URLs.
func (s *Set) AddEnv(environ []string) {
	for _, variable := range environ {
		switch name, value, _ := strings.Cut(variable, "="); {
		case len(value) < minLength:
		case strings.HasSuffix(name, "CREDENTIALS") && filepath.IsAbs(value): // says where they are kept
		case namedSetting(name):
			s.Add(value)
		case strings.Contains(value, "://"):
			s.AddURL(value)
		}
	}
}

// Hide replaces each credential in text, whether it is plain, JSON-escaped,
// percent-encoded or in base64. Valid JSON stays valid, and a text with no
// credential is not copied.
func (s *Set) Hide(text string) (hidden string, found bool) {
	if s == nil {
		return text, false
	}
	s.mu.RLock()
	spans := s.finder.find(text)
	s.mu.RUnlock()
	if len(spans) == 0 {
		return text, false
	}
	if json.Valid([]byte(text)) {
		return hideInJSON(text, spans), true
	}
	var out splicer
	for _, span := range spans {
		out.replace(text, span.start, span.end, Hidden)
	}
	return out.finish(text), true
}

// Shown is Hide for a caller that needs only the text. Whoever cuts a text
// calls it first, since half a credential would not be found.
func (s *Set) Shown(text string) string {
	hidden, _ := s.Hide(text)
	return hidden
}

// hideInJSON hides spans without harm to the structure around them: it keeps
// punctuation, never splits an escape, and turns a number into a string.
func hideInJSON(text string, spans []span) string {
	var out splicer
	for start, token := range tokens(text) {
		end := start + len(token)
		for len(spans) > 0 && spans[0].end <= start {
			spans = spans[1:]
		}
		if len(spans) == 0 {
			break
		}
		switch {
		case spans[0].start >= end || strings.ContainsAny(token[:1], punctuation):
		case token[0] == '"':
			hideInString(&out, text, span{start + 1, end - 1}, spans)
		default:
			out.replace(text, start, end, hiddenJSON)
		}
	}
	return out.finish(text)
}

func hideInString(out *splicer, text string, content span, spans []span) {
	at := content.start
	for _, s := range spans {
		if s.start >= content.end {
			return
		}
		for at < content.end && at+unitSize(text[at:]) <= s.start {
			at += unitSize(text[at:])
		}
		start := at
		for at < min(s.end, content.end) {
			at += unitSize(text[at:])
		}
		if at > start {
			out.replace(text, start, at, Hidden)
		}
	}
}

// unitSize measures the byte or the escape that a JSON string's text starts with.
func unitSize(text string) int {
	switch {
	case text[0] != '\\':
		return 1
	case text[1] == 'u':
		return len(`\u0000`)
	}
	return len(`\n`)
}
