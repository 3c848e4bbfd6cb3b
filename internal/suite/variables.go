package suite

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/secret"
	"mcpdig/internal/suggest"
)

// A Value is what a variable holds.
type Value struct {
	json rawjson.Value
	// loose marks text from a flag or the environment, which a check reads as --expect would.
	loose bool
}

func looseValue(text string) Value { return Value{rawjson.Quote(text), true} }

// text is a string's content, and any other value's JSON.
func (v Value) text() string {
	if strings.HasPrefix(string(v.json), `"`) {
		return gjson.Parse(string(v.json)).Str
	}
	return string(v.json)
}

// ParseVars reads each NAME=TEXT or NAME:=JSON. An error never quotes a value.
func ParseVars(words []string, secrets *secret.Set) (map[string]Value, error) {
	vars := map[string]Value{}
	for _, word := range words {
		name, text, found := strings.Cut(word, "=")
		name, typed := strings.CutSuffix(name, ":")
		value := looseValue(text)
		switch {
		case !found || !isName(name):
			return nil, errors.New("--var takes NAME=TEXT or NAME:=JSON\n" + nameRule)
		case !utf8.ValidString(text):
			return nil, fmt.Errorf("--var %s is not UTF-8 text", name)
		case typed && !rawjson.Valid(text):
			return nil, fmt.Errorf("--var %s:= takes JSON\nfor text, write %[1]s=", name)
		case typed:
			value = Value{json: rawjson.Value(text).Compact()}
		}
		secrets.AddEnv([]string{name + "=" + value.text()})
		secrets.AddJSON(string(value.json))
		vars[name] = value
	}
	return vars, nil
}

const nameRule = "a name is made of letters, digits, _ and -"

func isName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r != '_' && r != '-' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	})
}

// captured holds the values that the steps of one run have captured.
type captured map[string]Value

// remember tells secrets of a value that the suite itself names like a credential.
func remember(secrets *secret.Set, name string, value rawjson.Value) {
	secrets.AddJSON(string(rawjson.Object(rawjson.Member{Key: name, Value: value})))
}

// A variable is one ${name}.
type variable struct {
	name string
	// value is absent if an earlier step captures it.
	value Value
}

func (v variable) in(c captured) Value {
	if v.value.json == "" {
		return c[v.name]
	}
	return v.value
}

// variable resolves what stands between ${ and }.
func (l *loader) variable(line int, expression string) variable {
	name, fallback, optional := strings.Cut(expression, ":-")
	name, onlyEnv := strings.CutPrefix(name, "env:")
	if !isName(name) {
		l.fail(line, "${%.40s} names no variable\n%s; $${ is a literal ${", expression, nameRule)
	}
	if !onlyEnv {
		if captors := l.captors[name]; captors != nil {
			l.current.needs(name, captors)
			return variable{name: name}
		}
		if value, found := l.given(name); found {
			return variable{name, value}
		}
	}
	text := l.Getenv(name)
	switch {
	case !utf8.ValidString(text):
		l.fail(line, "the variable %s is not UTF-8 text", name)
	case text == "" && optional:
		text = fallback
	case text == "" && onlyEnv:
		l.fail(line, "the environment variable %s is not set, or is empty", name)
	case text == "":
		l.fail(line, "the variable %s is not defined\n%s", name, l.howToDefine(name))
	}
	l.Secrets.AddEnv([]string{name + "=" + text})
	return variable{name, looseValue(text)}
}

func (l *loader) given(name string) (Value, bool) {
	if value, found := l.defaults[name]; found {
		return value, true
	}
	value, found := l.Vars[name]
	return value, found
}

func (l *loader) howToDefine(name string) string {
	known := slices.Concat(slices.Sorted(maps.Keys(l.captors)), slices.Sorted(maps.Keys(l.defaults)), slices.Sorted(maps.Keys(l.Vars)))
	if near := suggest.Near(name, known); near != "" {
		return "did you mean ${" + near + "}?"
	}
	return "capture it in an earlier step, or set it under vars, with --var " + name + "=VALUE or in the environment"
}

// vars reads the defaults. Each may use those before it.
func (l *loader) vars(n *node) {
	for _, m := range l.members(n, "vars") {
		if !isName(m.key) {
			l.fail(m.line, "%q cannot name a variable\n%s", m.key, nameRule)
		}
		value, given := l.Vars[m.key]
		switch typed := m.value.form != scalar || m.value.literal != "" && m.value.literal != "null"; {
		case !given:
			value = l.value(m.value)
			remember(l.Secrets, m.key, value.json)
		case value.loose && typed && rawjson.Valid(value.text()): // --var count=3 over count: 1
			value = Value{json: rawjson.Value(value.text()).Compact()}
		}
		l.defaults[m.key] = value
	}
}

func (l *loader) value(n *node) Value {
	if n.form == scalar && n.literal == "" {
		return l.text(n.line, n.text).value(nil)
	}
	return Value{json: l.data(n).fill(nil)}
}
