// Package drift keeps what a server offers as a snapshot, and tells how two
// snapshots differ and whom that breaks.
package drift

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"mcpdig/internal/mcp"
	"mcpdig/internal/parallel"
	"mcpdig/internal/rawjson"
)

// Version is that of the file format.
const Version = 1

const versionKey = "mcpdig_snapshot"

// ErrNewer marks a snapshot whose format came after this release.
var ErrNewer = errors.New("a newer mcpdig wrote this snapshot")

// A Kind is a sort of thing that a server offers.
type Kind string

// The kinds. Server stands for what a server says of itself.
const (
	Tool     Kind = "tool"
	Prompt   Kind = "prompt"
	Resource Kind = "resource"
	Template Kind = "template"
	Server   Kind = "server"
)

// A listing is how the items of one kind are fetched and told apart.
type listing struct {
	kind                         Kind
	method, capability, identity string
}

var listings = [...]listing{
	{Tool, mcp.ListTools, "tools", "name"},
	{Prompt, mcp.ListPrompts, "prompts", "name"},
	{Resource, mcp.ListResources, "resources", "uri"},
	{Template, mcp.ListTemplates, "resources", "uriTemplate"},
}

func (l listing) field() string { return mcp.ListField[l.method] }

// A Snapshot is a server's contract, in canonical form.
type Snapshot struct {
	instructions rawjson.Value
	// items holds each kind's definitions by name. One read from a lone listing
	// lacks the other kinds, of which it knows nothing.
	items map[Kind]map[string]rawjson.Value
}

func (s Snapshot) whole() bool { return len(s.items) == len(listings) }

// keep stores the items of one listing.
func (s Snapshot) keep(l listing, items gjson.Result) error {
	named := map[string]rawjson.Value{}
	listed := slices.Collect(items.Values())
	for i, definition := range parallel.Map(listed, func(item gjson.Result) rawjson.Value { return canonicalItem(l.kind, item) }) {
		name := cmp.Or(listed[i].Get(l.identity).Str, string(definition))
		if earlier, taken := named[name]; taken && earlier != definition {
			return fmt.Errorf("the %s %.130q is defined twice", l.kind, name)
		}
		named[name] = definition
	}
	s.items[l.kind] = named
	return nil
}

// JSON returns the snapshot as its file holds it.
func (s Snapshot) JSON() rawjson.Value {
	members := []rawjson.Member{
		{Key: versionKey, Value: rawjson.Value(strconv.Itoa(Version))},
		{Key: "instructions", Value: s.instructions},
	}
	for _, l := range listings {
		var items []rawjson.Value
		for _, name := range slices.Sorted(maps.Keys(s.items[l.kind])) {
			items = append(items, s.items[l.kind][name])
		}
		members = append(members, rawjson.Member{Key: l.field(), Value: rawjson.Array(items...)})
	}
	// With no width each element has a line of its own, which suits version control.
	return rawjson.Value(pretty.PrettyOptions([]byte(rawjson.Object(members...)), &pretty.Options{Indent: "  "}))
}

// Count returns how many items of a kind there are.
func (s Snapshot) Count(kind Kind) int { return len(s.items[kind]) }

const howToTake = "\n`mcpdig snapshot SERVER -o FILE` writes one"

// Parse reads a snapshot. It also takes a list of tools: the output of
// `tools --json`, or a tools/list reply or its result.
func Parse(text string) (Snapshot, error) {
	if err := rawjson.Check(text); err != nil {
		return Snapshot{}, fmt.Errorf("this is no snapshot: it is not JSON (%w)"+howToTake, err)
	}
	// Each level of nesting is scanned again, so the indentation goes first.
	s, file := Snapshot{items: map[Kind]map[string]rawjson.Value{}}, parse(rawjson.Value(text).Compact())
	switch version := file.Get(versionKey); {
	case !version.Exists():
		return s, s.readTools(file)
	case version.Num > Version:
		return s, fmt.Errorf("%w: its format is %s, and this release reads %d\nupgrade mcpdig", ErrNewer, version.Raw, Version)
	case version.Num != Version:
		return s, fmt.Errorf("the snapshot is damaged: %s is %.40s"+howToTake, versionKey, version.Raw)
	}
	s.instructions = canonicalData(file.Get("instructions"))
	for _, l := range listings {
		items := file.Get(l.field())
		if !items.IsArray() {
			return s, fmt.Errorf("the snapshot is damaged: it has no %s array"+howToTake, l.field())
		}
		if err := s.keep(l, items); err != nil {
			return s, err
		}
	}
	return s, nil
}

func (s Snapshot) readTools(file gjson.Result) error {
	result := file
	if inner := file.Get("result"); inner.Exists() {
		result = inner
	}
	tools := result.Get("tools")
	if !tools.IsArray() || tools.Get("#.name|#").Int() != tools.Get("#").Int() {
		return errors.New("this is no snapshot, and no list of tools" + howToTake)
	}
	if result.Get("nextCursor").Type != gjson.Null {
		return errors.New("this list of tools is incomplete: it has a nextCursor" + howToTake)
	}
	if all := file.Get("data"); file.Get("class").Exists() && all.IsArray() {
		tools = all // a verdict's result is only the last page
	}
	return s.keep(listings[0], tools)
}
