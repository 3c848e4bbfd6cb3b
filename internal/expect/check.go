// Package expect holds the language of checks: a gjson path, an operator and a
// value. Flags, suites and load tests all assert in it.
package expect

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
	"mcpdig/internal/textfile"
)

// An Op says what a check wants of the value at its path.
type Op string

// The operators.
const (
	// Equal takes text: it fits that string, and the number, word or JSON that it spells.
	Equal    Op = "="
	NotEqual Op = "!="
	// Exactly takes JSON, and so tells 5 from "5".
	Exactly  Op = ":="
	Less     Op = "<"
	AtMost   Op = "<="
	Greater  Op = ">"
	AtLeast  Op = ">="
	Contains Op = "contains"
	Matches  Op = "matches"
	Exists   Op = "exists"
	Absent   Op = "absent"
	Type     Op = "type"
	Schema   Op = "schema"
)

var ops = []Op{Equal, NotEqual, Exactly, Less, AtMost, Greater, AtLeast, Contains, Matches, Exists, Absent, Type, Schema}

var types = []string{"string", "number", "integer", "boolean", "null", "array", "object"}

// A Check is one assertion, ready to be made.
type Check struct {
	Path  string
	Op    Op
	Value string
	// Line is where a suite makes the check.
	Line int

	pattern *regexp.Regexp
	schema  schema.Schema
}

// Parse reads a check such as "data.items.# >= 2". A schema's file is looked up from dir.
func Parse(text, dir string) (Check, error) {
	path, op, value, err := Split(text)
	if err != nil {
		return Check{}, err
	}
	return New(path, op, value, dir)
}

// New finds every fault that can be found without a reply.
func New(path string, op Op, value, dir string) (Check, error) {
	c := Check{Path: path, Op: op, Value: value}
	var err error
	switch op {
	case Equal, NotEqual:
	case Exactly:
		if !rawjson.Valid(value) {
			err = fmt.Errorf(":= takes JSON, and %s is none", value)
		}
	case Less, AtMost, Greater, AtLeast:
		if !isNumber(value) {
			err = fmt.Errorf("%s takes a number, and %q is none", op, value)
		}
	case Contains:
		if c.text() == "" {
			err = errors.New("contains needs something to look for")
		}
	case Matches:
		c.pattern, err = compilePattern(value)
	case Exists, Absent:
		if value != "" {
			err = fmt.Errorf("%s takes no value, and %q follows it", op, value)
		}
	case Type:
		if !slices.Contains(types, value) {
			err = fmt.Errorf("there is no type %q: it is one of %s", value, strings.Join(types, ", "))
		}
	case Schema:
		c.schema, err = readSchema(value, dir)
	default:
		err = unknownOp(string(op))
	}
	return c, err
}

// text is the value as a string: quotes around it are those of JSON.
func (c Check) text() string {
	if c.quoted() {
		return gjson.Parse(c.Value).Str
	}
	return c.Value
}

func (c Check) quoted() bool { return strings.HasPrefix(c.Value, `"`) && rawjson.Valid(c.Value) }

func isNumber(text string) bool { return rawjson.Valid(text) && gjson.Parse(text).Type == gjson.Number }

func compilePattern(pattern string) (*regexp.Regexp, error) {
	if pattern == "" {
		return nil, errors.New("matches needs a regular expression")
	}
	return regexp.Compile(pattern)
}

func readSchema(name, dir string) (schema.Schema, error) {
	if name == "" {
		return schema.Schema{}, errors.New("schema needs the name of a file")
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	text, err := textfile.ReadExact(name, nil)
	if err != nil {
		return schema.Schema{}, err
	}
	if err := rawjson.Check(text); err != nil {
		return schema.Schema{}, fmt.Errorf("%s is not JSON (%w)", name, err)
	}
	if text = strings.TrimSpace(text); text[0] != '{' {
		return schema.Schema{}, fmt.Errorf("%s is not a JSON object", name)
	}
	s := schema.New(rawjson.Value(text))
	if err := s.Validate("null"); errors.Is(err, schema.ErrUnusable) {
		return s, fmt.Errorf("%s: %w", name, err)
	}
	return s, nil
}
