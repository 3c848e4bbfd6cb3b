// Package complete finds what Tab offers: the candidates for a word, from what
// a server lists, from the history and from the file system.
package complete

import (
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxValue       = 2000
	maxDescription = 80
)

// A Candidate is a word that could stand under the cursor, not yet quoted for any shell.
type Candidate struct {
	Value, Description string
	// Partial is set for the start of a word, such as name=, which no space should follow.
	Partial bool
}

// Words returns candidates that need no description.
func Words(values ...string) []Candidate {
	candidates := make([]Candidate, len(values))
	for i, value := range values {
		candidates[i].Value = value
	}
	return candidates
}

// After puts head, the part of the word that is settled, before each candidate.
func After(head string, candidates []Candidate) []Candidate {
	for i := range candidates {
		candidates[i].Value = head + candidates[i].Value
	}
	return candidates
}

// Lines returns the candidates that start with typed and are fit to offer, each
// once, as a value, a tab and a description. It reports whether any is partial.
func Lines(candidates []Candidate, typed string) (lines []string, partial bool) {
	seen := make(map[string]bool, len(candidates))
	for _, c := range candidates {
		if !strings.HasPrefix(c.Value, typed) || seen[c.Value] || !offerable(c.Value) {
			continue
		}
		seen[c.Value], partial = true, partial || c.Partial
		lines = append(lines, strings.TrimSuffix(c.Value+"\t"+summary(c.Description, maxDescription), "\t"))
	}
	return lines, partial
}

// offerable reports whether value stays text wherever it goes. One that would
// not is left out, since a mended name would be the name of something else.
func offerable(value string) bool {
	switch {
	case value == "" || len(value) > maxValue || value != strings.TrimSpace(value):
		return false
	case value[0] == ':' || strings.HasPrefix(value, "_activeHelp_"): // cobra's directives
		return false
	case value[0] == '-' && strings.TrimLeft(value[1:], "0123456789") != "": // it would be read as a flag
		return false
	case strings.Contains(value, "`") || strings.Contains(value, "$("): // other users of __complete evaluate the line
		return false
	}
	return utf8.ValidString(value) && !strings.ContainsFunc(value, unprintable)
}

func unprintable(r rune) bool { return !unicode.IsPrint(r) }

// summary returns up to limit characters of a description, on one line and with nothing that a terminal acts on.
func summary(description string, limit int) string {
	paragraph, _, _ := strings.Cut(strings.TrimSpace(description), "\n\n")
	var b strings.Builder
	b.Grow(min(len(paragraph), limit) + len("…"))
	count, gap := 0, false
	for _, r := range paragraph {
		switch {
		case r == ' ' || unprintable(r):
			gap = count > 0
			continue
		case count >= limit || gap && count+1 >= limit:
			b.WriteString("…")
			return b.String()
		case gap:
			b.WriteByte(' ')
			count++
		}
		b.WriteRune(r)
		count, gap = count+1, false
	}
	return b.String()
}

// Files lists the paths in the folder that typed points into. It is for a part
// of a word, or for files among other things; a shell finds a plain file by itself.
func Files(typed string) []Candidate {
	dir, start := filepath.Split(typed)
	entries, _ := os.ReadDir(filepath.Join(dir, "."))
	var files []Candidate
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, start) || start == "" && name[0] == '.' {
			continue
		}
		file := Candidate{Value: dir + name}
		if info, err := os.Stat(file.Value); err == nil && info.IsDir() {
			file.Value, file.Partial = file.Value+"/", true
		}
		files = append(files, file)
	}
	return files
}

// AtFiles completes @FILE.
func AtFiles(typed string) []Candidate {
	if path, ok := strings.CutPrefix(typed, "@"); ok {
		return After("@", Files(path))
	}
	return nil
}

// Variables lists the names in the environment, and never a value.
func Variables() []Candidate {
	var names []Candidate
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		names = append(names, Candidate{Value: name})
	}
	return names
}
