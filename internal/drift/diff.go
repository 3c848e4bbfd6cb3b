package drift

import (
	"cmp"
	"slices"

	"mcpdig/internal/rawjson"
)

// A Level says what a change means to a client that was written for the old contract.
type Level string

// The levels, gravest first.
const (
	// Breaking is also whatever cannot be proven compatible.
	Breaking   Level = "breaking"
	Compatible Level = "compatible"
	// Description is a change to what people and models read, and no validator does.
	Description Level = "description"
)

var levels = []Level{Breaking, Compatible, Description}

func breaksIf(breaks bool) Level {
	if breaks {
		return Breaking
	}
	return Compatible
}

// A Change is one difference. Its JSON form is public: scripts depend on it.
type Change struct {
	Level Level  `json:"level"`
	Kind  Kind   `json:"kind"`
	Item  string `json:"item"`
	// Path leads into the item, and is empty for the item itself.
	Path string `json:"path"`
	// Keyword is the one that changed in the schema at Path.
	Keyword string        `json:"keyword,omitempty"`
	Message string        `json:"message"`
	Old     rawjson.Value `json:"old,omitempty"`
	New     rawjson.Value `json:"new,omitempty"`
}

// A Report holds the changes, gravest first, and how many there are of each level.
type Report struct {
	Breaking    int `json:"breaking"`
	Compatible  int `json:"compatible"`
	Description int `json:"description"`
	// ToolsOnly is set if one side was a list of tools, and no whole snapshot.
	ToolsOnly bool     `json:"tools_only,omitempty"`
	Changes   []Change `json:"changes"`
}

// Diff compares two snapshots.
func Diff(before, after Snapshot) Report {
	r := Report{Changes: []Change{}, ToolsOnly: !before.whole() || !after.whole()}
	for _, l := range listings {
		if r.ToolsOnly && l.kind != Tool {
			continue
		}
		was, is := before.items[l.kind], after.items[l.kind]
		for _, name := range keys(was, is) {
			r.add(l.kind, name, diffItem(l.kind, was[name], is[name]))
		}
	}
	if !r.ToolsOnly {
		r.add(Server, "", diffText("instructions", before.instructions, after.instructions))
	}
	slices.SortStableFunc(r.Changes, func(a, b Change) int {
		return cmp.Compare(slices.Index(levels, a.Level), slices.Index(levels, b.Level))
	})
	return r
}

func (r *Report) add(kind Kind, item string, changes []Change) {
	for _, c := range changes {
		c.Kind, c.Item = kind, item
		r.Changes = append(r.Changes, c)
		switch c.Level {
		case Breaking:
			r.Breaking++
		case Compatible:
			r.Compatible++
		case Description:
			r.Description++
		}
	}
}

func diffItem(kind Kind, before, after rawjson.Value) []Change {
	if before == "" || after == "" {
		return []Change{presence("", before, after)}
	}
	return diffFields(before, after, func(key string, was, is rawjson.Value) []Change {
		switch {
		case kind == Tool && key == "inputSchema":
			return diffSchemas(input, was, is)
		case kind == Tool && key == "outputSchema" && (was == "" || is == ""):
			return []Change{presence(string(output), was, is)}
		case kind == Tool && key == "outputSchema":
			return diffSchemas(output, was, is)
		case kind == Tool && key == "annotations":
			return diffHints(was, is)
		case kind == Tool && key == "execution":
			return diffExecution(was, is)
		case kind == Prompt && key == "arguments":
			return diffArguments(was, is)
		case (kind == Resource || kind == Template) && key == "mimeType":
			return []Change{{Level: breaksIf(was != ""), Path: key, Message: verb(was, is), Old: was, New: is}}
		}
		return diffText(key, was, is)
	})
}

// diffFields passes the members that differ to diff.
func diffFields(before, after rawjson.Value, diff func(key string, was, is rawjson.Value) []Change) (changes []Change) {
	if before == after {
		return nil
	}
	was, is := fields(before), fields(after)
	for _, key := range keys(was, is) {
		if !rawjson.Equal(was[key], is[key]) {
			changes = append(changes, diff(key, was[key], is[key])...)
		}
	}
	return changes
}

// presence is the change of something that only one side has.
func presence(path string, was, is rawjson.Value) Change {
	return Change{Level: breaksIf(is == ""), Path: path, Message: verb(was, is), Old: was, New: is}
}

func diffText(path string, was, is rawjson.Value) []Change {
	if rawjson.Equal(was, is) {
		return nil
	}
	return []Change{{Level: Description, Path: path, Message: verb(was, is), Old: was, New: is}}
}

func verb(was, is rawjson.Value) string {
	switch {
	case was == "":
		return "added"
	case is == "":
		return "removed"
	}
	return "changed"
}
