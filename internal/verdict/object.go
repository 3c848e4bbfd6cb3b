package verdict

import (
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
)

// An object is a JSON object whose top level was read once, so that looking up
// one key does not scan a large neighbour again. The zero object has no keys.
type object struct {
	raw     string
	members []member
}

// maxEntries bounds the keys, blocks or items of one reply that are read one by
// one, since a tiny entry then takes a hundred times its size.
const maxEntries = 100_000

type member struct {
	key     string
	value   gjson.Result
	outline rawjson.Outline
}

// readObject takes valid JSON. Anything but an object gives the zero object.
func readObject(text string) object { return objectOf(rawjson.Outline{Value: rawjson.Value(text)}) }

// parseObject takes any text.
func parseObject(text string) object {
	if !startsWith(text, '{') {
		return object{}
	}
	return objectOf(rawjson.Read(text))
}

func objectOf(outline rawjson.Outline) object {
	if !startsWith(string(outline.Value), '{') {
		return object{}
	}
	o := object{raw: string(outline.Value)}
	for key, inner := range outline.All() {
		if o.members = append(o.members, member{key, inner.Value.Parse(), inner}); len(o.members) == maxEntries {
			break
		}
	}
	return o
}

func (o object) outline(key string) rawjson.Outline {
	for _, m := range o.members {
		if m.key == key {
			return m.outline
		}
	}
	return rawjson.Outline{Value: rawjson.Value(o.get(key).Raw)} // it may lie past maxEntries
}

// child returns the object under key.
func (o object) child(key string) object { return objectOf(o.outline(key)) }

// children returns an object for each item of the array under key, up to maxEntries.
func (o object) children(key string) (all []object) {
	for item := range o.outline(key).Elements() {
		if all = append(all, objectOf(item)); len(all) == maxEntries {
			break
		}
	}
	return all
}

func (o object) exists() bool { return o.raw != "" }

// get looks up a gjson path.
func (o object) get(path string) gjson.Result {
	key, rest, nested := strings.Cut(path, ".")
	if strings.ContainsAny(key, pathSyntax) || len(o.members) == maxEntries {
		return gjson.Get(o.raw, path)
	}
	for _, m := range o.members {
		switch {
		case m.key != key:
		case !nested:
			return m.value
		case m.value.Type == gjson.JSON:
			return m.value.Get(rest)
		}
	}
	return gjson.Result{}
}

// pathSyntax holds the characters that make a part of a path more than a key.
const pathSyntax = `\|#@*?[{!`

// present reports whether a value is there and not null.
func present(value gjson.Result) bool { return value.Type != gjson.Null }

// rawOf returns a value's text, or "" for null.
func rawOf(value gjson.Result) rawjson.Value {
	if !present(value) {
		return ""
	}
	return rawjson.Value(value.Raw)
}

// elements returns the items of an array, up to maxEntries, and none for any other value.
func elements(value gjson.Result) (all []gjson.Result) {
	if !value.IsArray() {
		return nil
	}
	for element := range value.Values() {
		if all = append(all, element); len(all) == maxEntries {
			break
		}
	}
	return all
}

const jsonSpace = " \t\r\n"

func startsWith(text string, c byte) bool {
	text = strings.TrimLeft(text, jsonSpace)
	return text != "" && text[0] == c
}

// asJSON returns text without its outer spacing if it is JSON, else "".
func asJSON(text string) rawjson.Value { return rawjson.Read(text).Value }

func isContainer(v rawjson.Value) bool {
	return startsWith(string(v), '{') || startsWith(string(v), '[')
}
