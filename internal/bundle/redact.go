package bundle

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/record"
	"mcpdig/internal/secret"
)

const hidden rawjson.Value = `"` + secret.Hidden + `"`

// Redact returns records with the values at paths hidden, there and wherever
// else they are repeated. A path may start at any depth. One that matches
// nothing is an error, since a typo would leave the data in.
func Redact(records []record.Record, paths []string) ([]record.Record, error) {
	if len(paths) == 0 {
		return records, nil
	}
	f := finder{removed: map[string]bool{}}
	for _, text := range paths {
		f.paths = append(f.paths, parsePath(text))
	}
	records = rewrite(records, editor{value: f.value, text: f.text})
	for i, p := range f.paths {
		if !p.matched {
			return nil, fmt.Errorf("--redact %s matches nothing, so nothing was exported\n"+
				"give a key, or a path such as arguments.to or data.items.#.email; `mcpdig show %s --json` shows the call", paths[i], records[0].ID)
		}
	}
	s := newScrubber(f.removed)
	return rewrite(records, editor{value: s.value, text: s.text, long: s.parts.Replace, mirror: s.mirror}), nil
}

type path struct {
	keys    []string
	matched bool
}

// parsePath splits at dots, except where one is escaped as in gjson.
func parsePath(text string) *path {
	keys := strings.Split(strings.ReplaceAll(text, `\.`, "\x00"), ".")
	for i, key := range keys {
		keys[i] = strings.NewReplacer("\x00", ".", `\`, "").Replace(key)
	}
	return &path{keys: keys}
}

// ends reports whether the place at ends in the path.
func (p *path) ends(at []string) bool {
	if len(at) < len(p.keys) {
		return false
	}
	for i, key := range p.keys {
		if depth := len(at) - len(p.keys) + i; !fits(key, at[:depth+1]) {
			return false
		}
	}
	return true
}

// fits compares one key of a path with the last one of a place. A tool's payload
// is "data" to a verdict, and may come both as text and as structuredContent.
func fits(key string, at []string) bool {
	switch last := at[len(at)-1]; key {
	case last, "*":
		return true
	case "#":
		_, err := strconv.Atoi(last)
		return err == nil
	case "data", "structuredContent":
		return slices.Equal(at, []string{"result", "structuredContent"}) || isBlock(at, "text")
	}
	return false
}

// isBlock reports whether at is a field of one of a result's content blocks.
func isBlock(at []string, field string) bool {
	return len(at) == 4 && at[0] == "result" && strings.HasPrefix(at[1], "content") && at[3] == field
}

// isFraming reports whether a place belongs to the protocol, and so holds nobody's data.
func isFraming(at []string) bool {
	switch len(at) {
	case 1:
		return at[0] == "jsonrpc" || at[0] == "id" || at[0] == "method"
	case 2:
		return slices.Contains([]string{"params.name", "result.resultType", "result.isError", "error.code"}, at[0]+"."+at[1])
	case 3:
		return at[1] == "_meta" && (at[2] == "progressToken" || strings.HasPrefix(at[2], "io.modelcontextprotocol/"))
	}
	return isBlock(at, "type")
}

// A finder hides what its paths match, and notes each value that it removed.
type finder struct {
	paths   []*path
	removed map[string]bool
}

func (f *finder) value(at []string, value gjson.Result) (replace bool) {
	if len(at) > 1 && at[len(at)-2] == "properties" && value.Get("type").Exists() {
		return false // a schema describes a value without holding one
	}
	for _, p := range f.paths {
		if p.ends(at) {
			p.matched, replace = true, true
		}
	}
	if replace {
		f.note(value)
	}
	return replace
}

func (f *finder) note(value gjson.Result) {
	if isJSON(value.Str) {
		value = gjson.Parse(value.Str)
	}
	switch value.Type {
	case gjson.JSON:
		for element := range value.Values() {
			f.note(element)
		}
	case gjson.String:
		f.removed[value.Str] = true
	default:
		f.removed[value.Raw] = true
	}
}

// text deals with JSON that is cut or broken, where no path can be followed. If
// it has a path's last key, all of it goes.
func (f *finder) text(text string) string {
	result := text
	for _, p := range f.paths {
		key := p.keys[len(p.keys)-1]
		if strings.Contains(text, `"`+key+`":`) || strings.Contains(text, `"`+key+`\":`) {
			p.matched, result = true, secret.Hidden
		}
	}
	return result
}
