package mcp

import (
	"slices"
	"strings"
)

// Search returns the indexes of the tools that hold every word of query, in
// any case. Those that hold them in their name come first.
func Search(tools []Tool, query string) []int {
	words := strings.Fields(strings.ToLower(query))
	holdsAll := func(texts ...string) bool {
		text := strings.ToLower(strings.Join(texts, " "))
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	}
	var byName, others []int
	for i, t := range tools {
		if holdsAll(t.Name) {
			byName = append(byName, i)
		} else if holdsAll(t.Name, t.Title, t.Description, t.Annotations.Mark()) {
			others = append(others, i)
		}
	}
	return append(byName, others...)
}

// The marks of a tool.
const (
	Destructive = "destructive"
	ReadOnly    = "read-only"
)

// Mark believes the worse of two claims that contradict each other. It is "" where there is none.
func (a Annotations) Mark() string {
	switch {
	case a.Destructive:
		return Destructive
	case a.ReadOnly:
		return ReadOnly
	}
	return ""
}
