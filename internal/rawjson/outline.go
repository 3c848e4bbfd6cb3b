package rawjson

import (
	"iter"
	"strings"
)

// An Outline is a value, and where the long values inside it end, so that one
// pass over a large document is enough to take it apart. With only its Value
// set, it finds each end by scanning.
type Outline struct {
	Value Value
	// start is the offset of Value in its document, and ends goes by such offsets.
	start int
	ends  map[int]int
}

// All yields an object's members in order, and nothing if o is no object.
func (o Outline) All() iter.Seq2[string, Outline] {
	return func(yield func(string, Outline) bool) {
		var key Value
		for child := range o.children('{') {
			if key == "" {
				key = child.Value
				continue
			}
			if key[0] != '"' || !yield(key.Parse().Str, child) {
				return
			}
			key = ""
		}
	}
}

// Elements yields an array's elements, and nothing if o is no array.
func (o Outline) Elements() iter.Seq[Outline] { return o.children('[') }

// children yields an array's elements, or an object's keys and values in turn.
// On malformed text it gets as far as it can.
func (o Outline) children(bracket byte) iter.Seq[Outline] {
	return func(yield func(Outline) bool) {
		text := string(o.Value)
		i := skipSpace(text, 0)
		if at(text, i) != bracket {
			return
		}
		for i++; i < len(text); {
			switch c := text[i]; {
			case c == '}' || c == ']':
				return
			case c <= ' ' || c == ',' || c == ':':
				i++
			default:
				end := o.valueEnd(i)
				if !yield(Outline{o.Value[i:end], o.start + i, o.ends}) {
					return
				}
				i = end
			}
		}
	}
}

func (o Outline) valueEnd(start int) int {
	if end, known := o.ends[o.start+start]; known {
		return end - o.start
	}
	text := string(o.Value)
	switch text[start] {
	case '"':
		end, _ := stringEnd(text, start)
		return end
	case '{', '[':
		end, _ := containerEnd(text, start)
		return end
	}
	if size := strings.IndexAny(text[start+1:], ",]} \t\r\n"); size >= 0 {
		return start + 1 + size
	}
	return len(text)
}

// containerEnd also says how deep the container nests.
func containerEnd(text string, start int) (end, deepest int) {
	for i, depth := start, 0; i < len(text); {
		c := text[i]
		if c == '"' {
			i, _ = stringEnd(text, i)
			continue
		}
		switch i++; c {
		case '{', '[':
			depth++
			deepest = max(deepest, depth)
		case '}', ']':
			if depth--; depth == 0 {
				return i, deepest
			}
		}
	}
	return len(text), deepest
}

// TooDeep reports whether text, which may be malformed, nests past MaxDepth.
func TooDeep(text string) bool {
	if strings.Count(text, "[")+strings.Count(text, "{") <= MaxDepth {
		return false
	}
	for end := 0; end < len(text); {
		var deepest int
		if end, deepest = containerEnd(text, end); deepest > MaxDepth {
			return true
		}
	}
	return false
}
