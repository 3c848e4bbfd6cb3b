package complete

import (
	"cmp"
	"slices"
	"strings"

	"mcpdig/internal/schema"
)

// maxSlots bounds the walk of a schema that refers to itself.
const maxSlots = 1000

// Items are the request items of a line: those that are given, and the one being typed.
type Items struct {
	Given []string
	Typed string
}

// Files completes k=@FILE and k:=@FILE, and reports whether that is what is being typed.
func (it Items) Files() ([]Candidate, bool) {
	key, value, _ := strings.Cut(it.Typed, "=")
	return After(key+"=", AtFiles(value)), strings.HasPrefix(value, "@")
}

// value returns what follows key= in the item being typed.
func (it Items) value(key string) (string, bool) { return strings.CutPrefix(it.Typed, key+"=") }

func (it Items) has(key string) bool {
	return slices.ContainsFunc(it.Given, func(item string) bool {
		return strings.HasPrefix(item, key+"=") || strings.HasPrefix(item, key+":=")
	})
}

// A slot is a key that takes a value.
type slot struct {
	key string
	schema.Field
	// suggest, if set, has values from elsewhere than the schema.
	suggest func(typed string) []string
}

// complete offers the values of the slot that is being filled, or else the open slots, the required first.
func (it Items) complete(slots []slot) []Candidate {
	var required, optional []Candidate
	for _, s := range slots {
		if typed, ok := it.value(s.key); ok {
			return After(s.key+"=", s.values(typed))
		}
		if _, ok := it.value(s.key + ":"); ok {
			return After(s.key+":=", s.jsonValues())
		}
		key := Candidate{Value: s.key + "=", Description: cmp.Or(s.Description, s.Title, s.Type), Partial: true}
		switch {
		case it.has(s.key) && !strings.HasSuffix(s.key, "[]"):
		case s.Required:
			key.Description = strings.TrimSuffix("required: "+key.Description, ": ")
			required = append(required, key)
		default:
			optional = append(optional, key)
		}
	}
	return append(required, optional...)
}

func (s slot) choices() []schema.Choice {
	if s.Choices == nil && s.IsBoolean() {
		return []schema.Choice{{Value: "true"}, {Value: "false"}}
	}
	return s.Choices
}

func (s slot) values(typed string) []Candidate {
	var values []Candidate
	if s.suggest != nil {
		values = Words(s.suggest(typed)...)
	}
	for _, choice := range s.choices() {
		if s.Schema.Typed(choice.Text()) == choice.Value || choice.Value[0] == '"' { // else only := can spell it
			values = append(values, Candidate{Value: choice.Text(), Description: choice.Title})
		}
	}
	values = slices.DeleteFunc(values, func(v Candidate) bool { return strings.HasPrefix(v.Value, `\@`) }) // only := can spell it
	for i, v := range values {
		if strings.HasPrefix(v.Value, "@") { // or a server could have a file sent to it
			values[i].Value = `\` + v.Value
		}
	}
	return values
}

func (s slot) jsonValues() []Candidate {
	var values []Candidate
	for _, choice := range s.choices() {
		values = append(values, Candidate{Value: string(choice.Value), Description: choice.Title})
	}
	return values
}

// slots lists the keys of a tool's arguments. An object is opened to two levels below what is typed.
func (it Items) slots(arguments schema.Schema) []slot {
	var slots []slot
	var add func(key string, f schema.Field, depth int)
	add = func(key string, f schema.Field, depth int) {
		if !strings.HasPrefix(key, it.Typed) && !strings.HasPrefix(it.Typed, key) || it.has(key) {
			return
		}
		var members []schema.Field
		if depth > 0 && len(slots) < maxSlots {
			members = f.Schema.Fields()
		}
		for _, member := range members {
			member.Required = member.Required && f.Required
			add(key+"["+schema.EscapeKey(member.Name)+"]", member, depth-1)
		}
		switch {
		case len(members) > 0:
		case strings.HasPrefix(f.Type, "array of") && !strings.Contains(f.Type, "object"):
			f.Schema = f.Schema.Element(0)
			slots = append(slots, slot{key: key + "[]", Field: f})
		default:
			slots = append(slots, slot{key: key, Field: f})
		}
	}
	key, _, _ := strings.Cut(it.Typed, "=")
	for _, f := range arguments.Fields() {
		add(schema.EscapeKey(f.Name), f, strings.Count(key, "[")+2)
	}
	return slots
}
