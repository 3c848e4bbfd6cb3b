package secret

import (
	"maps"
	"net/http"
	"slices"
)

// passingLife is for how many messages with new credentials a passing one is kept, at least.
const passingLife = 32

// AddMessage remembers the credentials of a message that passes through. A proxy meets no
// end of them, and each slows the search, so those that stop coming are forgotten.
func (s *Set) AddMessage(address string, h http.Header, body string) {
	var found Set
	found.AddURL(address)
	found.AddHeader(h)
	found.AddJSON(body)
	if s == nil || found.finder == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.finder == nil {
		s.finder = new(finder)
	}
	if s.passing == nil {
		s.passing = map[string]int{}
	}
	known := len(s.finder.values)
	for _, value := range found.finder.values {
		if _, passing := s.passing[value]; passing || !slices.Contains(s.finder.values, value) {
			s.passing[value] = s.messages
			s.finder.add(value)
		}
	}
	if len(s.finder.values) > known {
		if s.messages++; s.messages%passingLife == 0 {
			s.forget()
		}
	}
}

// AddCookies remembers, as passing, the cookies that a response sets.
func (s *Set) AddCookies(response http.Header) {
	if cookies := response["Set-Cookie"]; cookies != nil {
		s.AddMessage("", http.Header{"Set-Cookie": cookies}, "")
	}
}

func (s *Set) forget() {
	old := func(_ string, seen int) bool { return seen < s.messages-passingLife }
	kept := new(finder)
	for _, value := range s.finder.values {
		if seen, passing := s.passing[value]; !passing || !old(value, seen) {
			kept.add(value)
		}
	}
	maps.DeleteFunc(s.passing, old)
	s.finder = kept
}
