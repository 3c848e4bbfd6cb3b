package schema

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/jsontype"
	"mcpdig/internal/rawjson"
)

// A Field is one property of an object: a tool's argument, or a line of a form.
type Field struct {
	Name, Title, Description string
	// Type is for people: "string", "array of string", "integer|null", "any".
	Type   string
	Format string
	// Limits words the bounds, as in "at least 1, at most 10".
	Limits   string
	Required bool
	Default  rawjson.Value
	// Choices lists all the values allowed, of which several may be picked if Multiple.
	Choices  []Choice
	Multiple bool
	Schema   Schema
}

// A Choice is one value that a field allows. Its Title may be empty.
type Choice struct {
	Value rawjson.Value
	Title string
}

// Text returns the value as a person types it.
func (c Choice) Text() string { return plain(c.Value) }

// Fields returns an object's properties in the schema's own order. A name that is
// required but not described comes last.
func (s Schema) Fields() []Field {
	var names, requiredNames []string
	described, required := map[string][]rawjson.Value{}, map[string]bool{}
	w, node := s.walk()
	w.parts(node, true, func(part gjson.Result, certain bool) {
		for _, property := range rawjson.Value(part.Get("properties").Raw).Members() {
			if described[property.Key] == nil {
				names = append(names, property.Key)
			}
			described[property.Key] = append(described[property.Key], property.Value)
		}
		for _, name := range list(part.Get("required")) {
			if certain && name.Type == gjson.String && !required[name.Str] {
				required[name.Str] = true
				requiredNames = append(requiredNames, name.Str)
			}
		}
	})
	names = append(names, slices.DeleteFunc(requiredNames, func(name string) bool { return described[name] != nil })...)

	// The fields share one budget, or each could spend a whole one.
	w.budget = maxWalk + 16*len(s.root)
	fields := make([]Field, len(names))
	for i, name := range names {
		own := compose("anyOf", described[name])
		fields[i] = w.field(gjson.Parse(string(own)))
		fields[i].Name, fields[i].Required, fields[i].Schema = name, required[name], Schema{s.root, own}
	}
	return fields
}

func (w *walker) field(node gjson.Result) (f Field) {
	w.parts(node, true, func(part gjson.Result, certain bool) {
		if certain {
			f.Title = cmp.Or(f.Title, part.Get("title").Str)
		}
		f.Description = cmp.Or(f.Description, part.Get("description").Str)
		f.Format = cmp.Or(f.Format, part.Get("format").Str)
		f.Limits = cmp.Or(f.Limits, limits(part))
		f.Default = cmp.Or(f.Default, rawjson.Value(part.Get("default").Raw).Compact())
	})
	every := func(string) bool { return true }
	types := w.types(node, every)
	names := typeNames(types)
	f.Choices, _ = w.choices(node)
	if i := slices.Index(names, "array"); i >= 0 {
		element := gjson.Parse(string(w.child(node, func(part gjson.Result) gjson.Result { return part.Get("items") })))
		if of := w.types(element, every); of != jsontype.Any {
			names[i] = "array of " + strings.Join(typeNames(of), " or ")
		}
		if types&^jsontype.Null == jsontype.Array && f.Choices == nil {
			f.Choices, _ = w.choices(element)
			f.Multiple = f.Choices != nil
		}
	}
	f.Type = strings.Join(names, "|")
	return f
}

// choices lists the values of a closed schema: one that allows no others but null.
func (w *walker) choices(node gjson.Result) (choices []Choice, closed bool) {
	if !w.enter(node) {
		return nil, false
	}
	if values := listedValues(node); len(values) > 0 {
		titles := list(node.Get("enumNames"))
		if node.Get("const").Exists() {
			titles = []gjson.Result{node.Get("title")}
		}
		for i, value := range values {
			choices = append(choices, Choice{Value: rawjson.Value(value.Raw).Compact()})
			if i < len(titles) {
				choices[i].Title = titles[i].Str
			}
		}
		return choices, true
	}
	w.conjuncts(node, func(part gjson.Result) {
		if !closed {
			choices, closed = w.choices(part)
		}
	})
	for _, branches := range unions(node) {
		if !closed {
			choices, closed = w.choicesAmong(branches)
		}
	}
	return choices, closed || declaredTypes(node) == jsontype.Null
}

func (w *walker) choicesAmong(branches []gjson.Result) (choices []Choice, closed bool) {
	for _, branch := range branches {
		more, closed := w.choices(branch)
		if !closed {
			return nil, false
		}
		choices = append(choices, more...)
	}
	return choices, true
}

var limitWords = [...]struct{ keyword, before, unit string }{
	{"minimum", "at least ", ""}, {"exclusiveMinimum", "more than ", ""},
	{"maximum", "at most ", ""}, {"exclusiveMaximum", "less than ", ""},
	{"multipleOf", "a multiple of ", ""},
	{"minLength", "at least ", " character"}, {"maxLength", "at most ", " character"},
	{"pattern", "matching ", ""},
	{"minItems", "at least ", " item"}, {"maxItems", "at most ", " item"},
}

func limits(node gjson.Result) string {
	var words []string
	for _, limit := range limitWords {
		if bound := node.Get(limit.keyword); bound.Type == gjson.Number || bound.Type == gjson.String {
			if limit.unit != "" && bound.Raw != "1" {
				limit.unit += "s"
			}
			words = append(words, limit.before+plain(rawjson.Value(bound.Raw))+limit.unit)
		}
	}
	return strings.Join(words, ", ")
}

// IsBoolean reports whether the field takes a yes or a no.
func (f Field) IsBoolean() bool { return f.Schema.types()&^jsontype.Null == jsontype.Boolean }

// Example returns an Item with a value that stands for any.
func (f Field) Example() string { return f.Item(f.sample()) }

// Item returns the request item that gives the field a value, not yet quoted for a shell.
func (f Field) Item(value rawjson.Value) string {
	key, text := EscapeKey(f.Name), plain(value)
	if f.Schema.Typed(text) != value || strings.HasPrefix(text, "@") || strings.HasPrefix(text, `\`) {
		return key + ":=" + string(value)
	}
	return key + "=" + text
}

func (f Field) sample() rawjson.Value {
	types := f.Schema.types()
	switch {
	case f.Default != "" && f.Default != "null" && f.Default != `""`:
		return f.Default
	case f.Multiple:
		return rawjson.Array(f.Choices[0].Value)
	case len(f.Choices) > 0:
		return f.Choices[0].Value
	case types&jsontype.String != 0 || types&^jsontype.Null == 0:
		return rawjson.Quote(strings.ToUpper(cmp.Or(f.Format, "string")))
	case types&jsontype.Number != 0:
		if least := f.Schema.node.Get("minimum"); least.Num > 1 {
			return rawjson.Value(least.Raw)
		}
		return "1"
	case types&jsontype.Boolean != 0:
		return "false"
	case types&jsontype.Array != 0:
		return "[]"
	}
	return "{}"
}

// KeySyntax holds the characters that a backslash makes plain in an item's key.
const KeySyntax = `\[]=:`

// EscapeKey returns a property's name as the key of a request item.
func EscapeKey(name string) string {
	var key strings.Builder
	for i, r := range name {
		if strings.ContainsRune(KeySyntax, r) && (r != ':' || i == len(name)-1) {
			key.WriteByte('\\')
		}
		key.WriteRune(r)
	}
	return key.String()
}

// plain returns a string's text, and any other value's JSON.
func plain(value rawjson.Value) string {
	if parsed := gjson.Parse(string(value)); parsed.Type == gjson.String {
		return parsed.Str
	}
	return string(value)
}
