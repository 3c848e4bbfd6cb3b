package secret

import "iter"

// anchorSize is how much of a credential a Pool looks it up by.
const anchorSize = 8

// A Pool holds the thousands of credentials that a capture can have, such as a
// cookie that changes with every reply. A Set would try each of them at every
// byte, so a Pool hands out a small Set for each text. Its zero value is ready.
type Pool struct {
	known map[string]bool
	// byAnchor files each value under a part of it that no spelling changes.
	byAnchor map[string][]string
	// always holds the values that have no such part.
	always []string
}

// Add takes the credentials of s.
func (p *Pool) Add(s *Set) {
	if s == nil {
		return
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.finder == nil {
		return
	}
	if p.known == nil {
		p.known, p.byAnchor = map[string]bool{}, map[string][]string{}
	}
	for _, value := range s.finder.values {
		if p.known[value] {
			continue
		}
		p.known[value] = true
		if anchor := p.rarestAnchor(value); anchor != "" {
			p.byAnchor[anchor] = append(p.byAnchor[anchor], value)
		} else {
			p.always = append(p.always, value)
		}
	}
}

func (p *Pool) rarestAnchor(value string) (rarest string) {
	for anchor := range anchors(value) {
		if rarest == "" || len(p.byAnchor[anchor]) <= len(p.byAnchor[rarest]) {
			rarest = anchor
		}
	}
	return rarest
}

// For returns a Set with the credentials that may be in texts.
func (p *Pool) For(texts ...string) *Set {
	s := new(Set)
	add := func(values []string) {
		for _, value := range values {
			if s.finder == nil {
				s.finder = new(finder)
			}
			s.finder.add(value)
		}
	}
	if add(p.always); len(p.byAnchor) > 0 {
		for _, text := range texts {
			for anchor := range anchors(text) {
				add(p.byAnchor[anchor])
			}
		}
	}
	return s
}

// anchors yields every anchorSize bytes in a row that neither JSON nor a URL escapes.
func anchors(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		run := 0
		for i := range len(text) {
			c := text[i]
			if run++; !isLower(c|0x20) && (c < '0' || c > '9') && c != '-' && c != '_' && c != '.' {
				run = 0
			}
			if run >= anchorSize && !yield(text[i+1-anchorSize:i+1]) {
				return
			}
		}
	}
}

// IsEmpty reports whether the pool holds no credential.
func (p *Pool) IsEmpty() bool { return len(p.known) == 0 }
