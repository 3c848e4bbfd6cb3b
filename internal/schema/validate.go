package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
)

// ErrUnusable marks an error that faults the schema, and says nothing of the value.
var ErrUnusable = errors.New("the schema cannot be used")

// Compiling takes time in step with a schema's size times its depth.
const (
	maxSchemaSize  = 1 << 20
	maxSchemaDepth = 64
)

// Validate returns why value does not fit the schema, or an ErrUnusable.
func (s Schema) Validate(value rawjson.Value) error {
	if s.node == "" {
		return nil
	}
	if !rawjson.Valid(string(value)) {
		return errors.New("the value is not JSON")
	}
	compiled, r, err := compile(s.document())
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnusable, err)
	}
	instance := decode(value, exactNumber)
	if err := r.run(instance, len(value)); err != nil {
		return fmt.Errorf("%w: %w", ErrUnusable, err)
	}
	misfit := compiled.Validate(instance)
	// The validator rounds the schema's own big integers, which then match only
	// a value that is rounded too.
	if misfit == nil || hasLongNumber(s.root) && compiled.Validate(decode(value, roundedNumber)) == nil {
		return nil
	}
	return brief(misfit)
}

// document returns the schema as a text of its own, whose references still resolve.
func (s Schema) document() rawjson.Value {
	if s.node == s.root || !strings.Contains(string(s.node), `"$ref"`) {
		return s.node
	}
	joined := `{"allOf":[` + s.node + `],"$defs":{"root":` + s.root.With("$id", "").With("$schema", "") + `}}`
	return rawjson.Value(strings.ReplaceAll(string(joined.Compact()), `"$ref":"#`, `"$ref":"#/$defs/root`))
}

func compile(text rawjson.Value) (*jsonschema.Resolved, *rehearsal, error) {
	if len(text) > maxSchemaSize || deeperThan(gjson.Parse(string(text)), maxSchemaDepth) {
		return nil, nil, errors.New("it is too large")
	}
	var parsed jsonschema.Schema
	if err := json.Unmarshal([]byte(text), &parsed); err != nil {
		return nil, nil, err
	}
	_, dialect, _ := strings.Cut(strings.TrimSuffix(parsed.Schema, "#"), "://")
	switch {
	case parsed.Schema == "" || dialect == "json-schema.org/draft/2020-12/schema":
		parsed.Schema = ""
	case dialect == "json-schema.org/draft-07/schema":
		parsed.Schema = "http://json-schema.org/draft-07/schema#"
	default:
		return nil, nil, fmt.Errorf("its dialect %s is not supported", parsed.Schema)
	}
	parsed.ID = ""
	r, err := newRehearsal(&parsed)
	if err != nil {
		return nil, nil, err
	}
	compiled, err := parsed.Resolve(nil) // with no loader, nothing is fetched
	return compiled, r, err
}

func deeperThan(value gjson.Result, depth int) bool {
	if value.Type != gjson.JSON {
		return false
	}
	for _, child := range value.All() {
		if depth == 0 || deeperThan(child, depth-1) {
			return true
		}
	}
	return false
}

// decode returns valid JSON as the validator wants it, which takes a json.Number for a string.
func decode(value rawjson.Value, number func(json.Number) any) (instance any) {
	decoder := json.NewDecoder(strings.NewReader(string(value)))
	decoder.UseNumber()
	_ = decoder.Decode(&instance)
	return convertNumbers(instance, number)
}

func convertNumbers(instance any, number func(json.Number) any) any {
	switch v := instance.(type) {
	case json.Number:
		return number(v)
	case []any:
		for i := range v {
			v[i] = convertNumbers(v[i], number)
		}
	case map[string]any:
		for key := range v {
			v[key] = convertNumbers(v[key], number)
		}
	}
	return instance
}

func exactNumber(n json.Number) any {
	if signed, err := n.Int64(); err == nil {
		return signed
	}
	if unsigned, err := strconv.ParseUint(n.String(), 10, 64); err == nil {
		return unsigned
	}
	return roundedNumber(n)
}

func roundedNumber(n json.Number) any {
	f, _ := n.Float64()
	return max(-math.MaxFloat64, min(f, math.MaxFloat64))
}

// hasLongNumber reports whether text has more digits in a row than a float64 keeps.
func hasLongNumber(text rawjson.Value) bool {
	for digits := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r < '0' || r > '9' }) {
		if len(digits) > 15 {
			return true
		}
	}
	return false
}

// brief keeps the innermost place and the first line of the validator's report,
// which names every schema on the way and quotes the whole value.
func brief(misfit error) error {
	for inner := errors.Unwrap(misfit); errors.Unwrap(inner) != nil; inner = errors.Unwrap(inner) {
		misfit = inner
	}
	line, _, _ := strings.Cut(misfit.Error(), "\n")
	line = strings.TrimPrefix(strings.TrimPrefix(line, "validating "), "root: ")
	if half := 150; len(line) > 2*half {
		line = strings.ToValidUTF8(line[:half]+"…"+line[len(line)-half:], "")
	}
	return errors.New(strings.TrimSuffix(line, ":"))
}
