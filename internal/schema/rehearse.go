package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"mcpdig/internal/rawjson"
)

// A rehearsal takes every step that the validator could take, and counts them.
// The validator itself cannot be stopped, and a loop would overflow its stack.
type rehearsal struct {
	root    any  // the schema as plain JSON, since a reference may lead anywhere in it
	rebased bool // an inner $id changes what a reference means
	steps   int  // how many are left
	depth   int
	err     error

	patterns map[string]int // the size of each
	compiled int            // their sum
}

var errTooSlow = errors.New("it would take too long to check")

func newRehearsal(schema *jsonschema.Schema) (*rehearsal, error) {
	// Writing the schema out again shows it as the validator understood it.
	text, err := json.Marshal(schema)
	if err != nil {
		return nil, err
	}
	r := &rehearsal{rebased: strings.Contains(string(text), `"$id":"`), patterns: map[string]int{}}
	if err := json.Unmarshal(text, &r.root); err != nil {
		return nil, err
	}
	if r.measure(r.root); r.compiled > maxPatterns {
		return nil, errors.New("its patterns are too large")
	}
	return r, nil
}

// measure notes the size of every pattern under node, before any is compiled.
func (r *rehearsal) measure(node any) {
	switch node := node.(type) {
	case []any:
		for _, child := range node {
			r.measure(child)
		}
	case map[string]any:
		named, _ := node["patternProperties"].(map[string]any)
		patterns := slices.Collect(maps.Keys(named))
		if pattern, ok := node["pattern"].(string); ok {
			patterns = append(patterns, pattern)
		}
		for _, pattern := range patterns {
			if r.compiled <= maxPatterns {
				r.patterns[pattern] = patternSize(pattern)
				r.compiled += r.patterns[pattern]
			}
		}
		for _, child := range node {
			r.measure(child)
		}
	}
}

// run rehearses the validation of an instance whose text has this size.
func (r *rehearsal) run(instance any, size int) error {
	r.steps = 200_000 + 4*size
	r.apply(r.root, instance)
	if r.err == nil && r.steps < 0 {
		return errTooSlow
	}
	return r.err
}

func (r *rehearsal) match(pattern, text string) {
	r.steps -= r.patterns[pattern] * len(text) / matchPerStep
}

// quote pays for the times that the validator may put value in a report.
func (r *rehearsal) quote(value any, times int) {
	if r.steps >= 0 {
		r.steps -= times * weight(value) / bytesPerStep
	}
}

// apply takes a schema, or a list of them, to instance.
func (r *rehearsal) apply(schema, instance any) {
	if schema == nil || r.err != nil {
		return
	}
	r.steps--
	r.depth++
	defer func() { r.depth-- }()
	switch {
	case r.depth > 4*rawjson.MaxDepth:
		r.err = errors.New("it refers to itself without end")
	case r.steps < 0:
		r.err = errTooSlow
	}
	switch schema := schema.(type) {
	case []any:
		for _, each := range schema {
			r.apply(each, instance)
		}
	case map[string]any:
		for keyword, value := range schema {
			r.keyword(keyword, value, instance)
		}
	}
}

func (r *rehearsal) keyword(keyword string, value, instance any) {
	named, _ := value.(map[string]any)
	listed, _ := value.([]any)
	object, _ := instance.(map[string]any)
	switch keyword {
	case "$ref":
		r.apply(r.resolve(value), instance)
	case "$dynamicRef":
		r.err = errors.New("$dynamicRef is not supported")
	case "allOf", "then", "else":
		r.apply(value, instance)
	case "anyOf", "oneOf", "not", "if":
		r.quote(instance, max(1, len(listed)))
		r.apply(value, instance)
	case "pattern":
		pattern, _ := value.(string)
		text, _ := instance.(string)
		r.match(pattern, text)
	case "minLength", "maxLength", "uniqueItems":
		r.quote(instance, 1)
	case "dependentSchemas", "dependencies":
		for name := range object {
			r.apply(named[name], instance)
		}
	case "properties":
		r.steps -= len(named) / 16
		for name, schema := range named {
			if child, present := object[name]; present {
				r.apply(schema, child)
			}
		}
	case "patternProperties":
		for pattern, schema := range named {
			for name := range object {
				r.match(pattern, name)
			}
			if r.steps < 0 {
				return
			}
			r.keyword("additionalProperties", schema, instance)
		}
	case "additionalProperties", "unevaluatedProperties":
		for _, child := range object {
			r.apply(value, child)
		}
	case "propertyNames":
		for name := range object {
			r.apply(value, name)
		}
	case "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains":
		array, _ := instance.([]any)
		for _, child := range array {
			r.apply(value, child)
		}
	case "enum", "const", "required":
		r.quote(value, 1)
	case "multipleOf":
		if misdivides(instance, value) {
			r.err = fmt.Errorf("multipleOf %v cannot be checked exactly", value)
		}
	}
}

// misdivides reports whether binary fractions would make 19.99 no multiple of 0.01.
func misdivides(instance, step any) bool {
	number, isFraction := instance.(float64)
	if integer, ok := instance.(int64); ok {
		number = float64(integer)
	} else if !isFraction {
		return false
	}
	divisor, _ := step.(float64)
	quotient := number / divisor
	off := math.Abs(quotient - math.Round(quotient))
	return off > 0 && off < 1e-12*math.Abs(quotient) && divisor != math.Trunc(divisor)
}

func (r *rehearsal) resolve(ref any) any {
	text, _ := ref.(string)
	steps, local := Pointer(text)
	node := r.root
	for _, step := range steps {
		parent := node
		node = nil
		switch parent := parent.(type) {
		case map[string]any:
			node = parent[step]
		case []any:
			if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(parent) {
				node = parent[i]
			}
		}
	}
	if !local || r.rebased || node == nil {
		r.err = fmt.Errorf("the reference %q is not a plain path in the same document", text)
	}
	return node
}
