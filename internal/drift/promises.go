package drift

import (
	"cmp"
	"slices"

	"mcpdig/internal/rawjson"
)

// A hint is an annotation that promises something when it has the value safe.
// Its default is the other one.
type hint struct {
	key          string
	safe         rawjson.Value
	lost, gained string
	// ofWrites is set if the hint means nothing for a read-only tool.
	ofWrites bool
}

var hints = [...]hint{
	{"readOnlyHint", "true", "no longer read-only", "now read-only", false},
	{"destructiveHint", "false", "now destructive", "no longer destructive", true},
	{"idempotentHint", "true", "no longer idempotent", "now idempotent", true},
	{"openWorldHint", "false", "now reaches the open world", "no longer reaches the open world", false},
}

func diffHints(before, after rawjson.Value) []Change {
	readOnly := fields(after)["readOnlyHint"] == "true"
	return diffFields(before, after, func(key string, was, is rawjson.Value) []Change {
		path := "annotations." + key
		i := slices.IndexFunc(hints[:], func(h hint) bool { return h.key == key })
		if i < 0 {
			return diffText(path, was, is)
		}
		switch h := hints[i]; {
		case h.ofWrites && readOnly: // it neither gains nor loses
		case was == h.safe:
			return []Change{{Level: Breaking, Path: path, Message: h.lost, Old: was, New: is}}
		case is == h.safe:
			return []Change{{Level: Compatible, Path: path, Message: h.gained, Old: was, New: is}}
		}
		return diffUnlessFlag(path, was, is)
	})
}

// diffUnlessFlag is for a flag whose meaning has not changed. Text in its place is still read.
func diffUnlessFlag(path string, was, is rawjson.Value) []Change {
	if is == "" || parse(is).IsBool() {
		return nil
	}
	return diffText(path, was, is)
}

func diffExecution(before, after rawjson.Value) []Change {
	return diffFields(before, after, func(key string, was, is rawjson.Value) []Change {
		const byDefault = `"forbidden"`
		switch path := "execution." + key; {
		case key != "taskSupport":
			return diffText(path, was, is)
		case cmp.Or(was, byDefault) != cmp.Or(is, byDefault):
			return []Change{{Level: breaksIf(is != `"optional"`), Path: path, Message: verb(was, is), Old: was, New: is}}
		}
		return nil
	})
}

// diffArguments compares those of a prompt.
func diffArguments(before, after rawjson.Value) (changes []Change) {
	was, is := byName(before), byName(after)
	for _, name := range keys(was, is) {
		changes = append(changes, diffArgument("arguments"+property(name), was[name], is[name])...)
	}
	return changes
}

func diffArgument(path string, before, after rawjson.Value) []Change {
	switch {
	case before == "" && fields(after)["required"] == "true":
		return []Change{{Level: Breaking, Path: path, Message: addedRequired, New: after}}
	case before == "" || after == "":
		return []Change{presence(path, before, after)}
	}
	return diffFields(before, after, func(key string, was, is rawjson.Value) []Change {
		switch {
		case key != "required":
			return diffText(path+"."+key, was, is)
		case is == "true":
			return []Change{{Level: Breaking, Path: path, Keyword: key, Message: nowRequired, Old: "false", New: is}}
		case was == "true":
			return []Change{{Level: Compatible, Path: path, Keyword: key, Message: notRequired, Old: was, New: "false"}}
		}
		return diffUnlessFlag(path+"."+key, was, is)
	})
}

func byName(arguments rawjson.Value) map[string]rawjson.Value {
	named := map[string]rawjson.Value{}
	for _, argument := range elements(arguments) {
		named[argument.Get("name").Str] = argument
	}
	return named
}
