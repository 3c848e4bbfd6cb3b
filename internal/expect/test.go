package expect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/verdict"
)

// A Document is what paths lead into, such as a verdict.
type Document interface {
	Get(path string) gjson.Result
}

// Test makes the check.
func (c Check) Test(d Document) verdict.Expectation {
	actual := d.Get(c.Path)
	e := verdict.Expectation{Path: c.Path, Expected: strings.TrimSpace(string(c.Op) + " " + c.Value), Line: c.Line}
	if !actual.Exists() {
		e.Met = c.Op == Absent
		return e
	}
	e.Actual = brief(actual)
	e.Met, e.Reason = c.holds(actual)
	return e
}

func (c Check) holds(actual gjson.Result) (met bool, reason string) {
	switch c.Op {
	case Equal:
		return c.equals(actual), ""
	case NotEqual:
		return !c.equals(actual), ""
	case Exactly:
		return rawjson.Equal(rawjson.Value(actual.Raw), rawjson.Value(c.Value)), ""
	case Less, AtMost, Greater, AtLeast:
		if actual.Type != gjson.Number {
			return false, notA("number", actual)
		}
		order := rawjson.CompareNumbers(actual.Raw, c.Value)
		return slices.Contains([][]Op{{Less, AtMost}, {AtMost, AtLeast}, {Greater, AtLeast}}[order+1], c.Op), ""
	case Contains:
		return c.isIn(actual)
	case Matches:
		if actual.Type == gjson.JSON || actual.Type == gjson.Null {
			return false, notA("string", actual)
		}
		return c.pattern.MatchString(scalarText(actual)), ""
	case Type:
		if TypeOf(actual) == c.Value || c.Value == "integer" && actual.Type == gjson.Number && rawjson.IsInteger(actual.Raw) {
			return true, ""
		}
		return false, "its type is " + TypeOf(actual)
	case Schema:
		if misfit := c.schema.Validate(rawjson.Value(actual.Raw)); misfit != nil {
			return false, misfit.Error()
		}
		return true, ""
	}
	return c.Op == Exists, ""
}

func (c Check) equals(actual gjson.Result) bool {
	if actual.Type == gjson.String {
		return actual.Str == c.text()
	}
	return rawjson.Valid(c.Value) && rawjson.Equal(rawjson.Value(actual.Raw), rawjson.Value(c.Value))
}

// isIn looks for a part of a string, an element of an array or a key of an object.
func (c Check) isIn(actual gjson.Result) (met bool, reason string) {
	switch actual.Type {
	case gjson.String:
		return strings.Contains(actual.Str, c.text()), ""
	case gjson.JSON:
		for key, value := range actual.All() {
			if actual.IsArray() && c.equals(value) || actual.IsObject() && c.equals(key) {
				return true, ""
			}
		}
		return false, ""
	}
	return false, notA("string, array or object", actual)
}

// scalarText keeps the digits of a number, which String would round.
func scalarText(r gjson.Result) string {
	if r.Type == gjson.String {
		return r.Str
	}
	return r.Raw
}

func notA(wanted string, actual gjson.Result) string {
	return fmt.Sprintf("its type is %s, not %s", TypeOf(actual), wanted)
}

// TypeOf names a value's type as JSON Schema does. Every number is a "number".
func TypeOf(value gjson.Result) string {
	switch {
	case value.IsArray():
		return "array"
	case value.IsObject():
		return "object"
	case value.IsBool():
		return "boolean"
	}
	return strings.ToLower(value.Type.String())
}

// maxActual is how much of a value a result keeps.
const maxActual = 2000

func brief(value gjson.Result) rawjson.Value {
	if len(value.Raw) <= maxActual {
		return rawjson.Value(value.Raw).Compact()
	}
	text := scalarText(value)
	return rawjson.Quote(strings.ToValidUTF8(text[:min(len(text), maxActual)], "") + "…")
}
