package rawjson

import "strings"

// MaxDepth is the deepest nesting that counts as JSON. The libraries that walk
// a document recurse, so this keeps a hostile one from exhausting the stack.
const MaxDepth = 1000

// An outline reaches as deep as the text of a tool's reply. Shorter values are cheaper to scan again.
const (
	outlineDepth = 4
	longValue    = 4 << 10
)

// Valid reports whether text is one JSON value, nested at most MaxDepth deep.
func Valid(text string) bool { return Read(text).Value != "" }

// Read outlines text, less its outer spacing. Unless text is Valid, the Value is absent.
func Read(text string) Outline {
	s, start := scanner{text: text}, skipSpace(text, 0)
	end := s.value(start, 0)
	if end == malformed || skipSpace(text, end) < len(text) {
		return Outline{}
	}
	return Outline{Value(text[start:end]), start, s.ends}
}

// Each step of a scanner takes the offset of a value, and returns that of its end, or malformed.
type scanner struct {
	text string
	ends map[int]int
}

const malformed = -1

func (s *scanner) value(start, depth int) (end int) {
	switch c := at(s.text, start); c {
	case '"':
		end = s.string(start)
	case '{', '[':
		end = s.container(start, depth+1)
	case 't':
		return s.word(start, "true")
	case 'f':
		return s.word(start, "false")
	case 'n':
		return s.word(start, "null")
	default:
		return s.number(start)
	}
	if end-start >= longValue && depth > 0 && depth <= outlineDepth {
		if s.ends == nil {
			s.ends = map[int]int{}
		}
		s.ends[start] = end
	}
	return end
}

func (s *scanner) container(start, depth int) int {
	text, closer := s.text, s.text[start]+('}'-'{') // ] is as far from [
	i := skipSpace(text, start+1)
	switch {
	case depth > MaxDepth:
		return malformed
	case at(text, i) == closer:
		return i + 1
	}
	for {
		if closer == '}' {
			if i = s.key(i); i == malformed {
				return malformed
			}
		}
		if i = s.value(i, depth); i == malformed {
			return malformed
		}
		switch i = skipSpace(text, i); at(text, i) {
		case ',':
			i = skipSpace(text, i+1)
		case closer:
			return i + 1
		default:
			return malformed
		}
	}
}

// key goes on to the start of the key's value.
func (s *scanner) key(start int) int {
	if at(s.text, start) != '"' {
		return malformed
	}
	end, sound := stringEnd(s.text, start)
	if end = skipSpace(s.text, end); !sound || at(s.text, end) != ':' {
		return malformed
	}
	return skipSpace(s.text, end+1)
}

func (s *scanner) string(start int) int {
	if end, sound := stringEnd(s.text, start); sound {
		return end
	}
	return malformed
}

func (s *scanner) word(start int, word string) int {
	if strings.HasPrefix(s.text[start:], word) {
		return start + len(word)
	}
	return malformed
}

func (s *scanner) number(i int) int {
	if at(s.text, i) == '-' {
		i++
	}
	if at(s.text, i) == '0' {
		i++
	} else {
		i = s.digits(i)
	}
	if at(s.text, i) == '.' {
		i = s.digits(i + 1)
	}
	if c := at(s.text, i); c == 'e' || c == 'E' {
		if i++; at(s.text, i) == '+' || at(s.text, i) == '-' {
			i++
		}
		i = s.digits(i)
	}
	return i
}

func (s *scanner) digits(start int) int {
	end := start
	for at(s.text, end)-'0' < 10 {
		end++
	}
	if end == start {
		return malformed
	}
	return end
}

// at returns 0, which no JSON holds, for an offset outside text.
func at(text string, i int) byte {
	if uint(i) < uint(len(text)) {
		return text[i]
	}
	return 0
}

func skipSpace(text string, i int) int {
	for i < len(text) && text[i] <= ' ' && (text[i] == ' ' || text[i] == '\n' || text[i] == '\t' || text[i] == '\r') {
		i++
	}
	return i
}
