package verdict

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/suggest"
)

// NoEnvelope, as Options.Envelope, turns recognition off.
const NoEnvelope = "none"

// A Dialect describes, as data, one way of wrapping an outcome in a payload.
type Dialect struct {
	Name string `json:"name"`
	// Shapes are tried in order. A payload must fit one.
	Shapes []Shape `json:"shapes"`
	// Keys lists the top-level keys of an envelope. An unflagged payload with
	// any other is data, unless the dialect is pinned.
	Keys []string `json:"keys,omitempty"`

	// These are gjson paths, of which the first with a value counts. A path in
	// both Code and Message gives the code if its text is one word.
	Code           []string `json:"code,omitempty"`
	Message        []string `json:"message,omitempty"`
	Details        []string `json:"details,omitempty"`
	Status         []string `json:"status,omitempty"`
	UpstreamStatus []string `json:"upstream_status,omitempty"`
	RequestID      []string `json:"request_id,omitempty"`
	RetryAfter     []string `json:"retry_after,omitempty"`
	Truncated      []string `json:"truncated,omitempty"`

	Codes []Meaning `json:"codes,omitempty"`
}

// A Shape is one signature of a dialect.
type Shape struct {
	// When must hold, and so must Needs unless the dialect is pinned.
	When  []Test `json:"when"`
	Needs []Test `json:"needs,omitempty"`
	// AnyKeys marks a signature so telling that foreign keys do not matter.
	AnyKeys bool `json:"any_keys,omitempty"`
	// OK marks a shape that is no failure.
	OK bool `json:"ok,omitempty"`
	// Means is the shape's own meaning if it has a Code, and otherwise the
	// meaning of a code that the dialect does not know.
	Means Meaning `json:"means,omitzero"`
	// PinnedRan replaces Means.Ran when the dialect is pinned.
	PinnedRan Ran `json:"pinned_ran,omitempty"`
	// Token is the key of a confirmation token, and the argument that returns it.
	Token string `json:"token,omitempty"`
}

// A Test holds if the value at any of its Paths is what Is says: "present" (not
// null, false or empty), "absent" (or null), "text", "list" (neither empty),
// "failing" (400 to 599), or a JSON value.
type Test struct {
	Paths []string `json:"paths"`
	Is    string   `json:"is"`
}

func (t Test) holds(payload object) bool {
	return slices.ContainsFunc(t.Paths, func(path string) bool {
		value := payload.get(path)
		switch t.Is {
		case "present":
			return present(value) && value.Type != gjson.False && !slices.Contains([]string{`""`, "{}", "[]"}, value.Raw)
		case "absent":
			return !present(value)
		case "text":
			return strings.TrimSpace(value.Str) != ""
		case "list":
			return value.IsArray() && !startsWith(value.Raw[1:], ']')
		case "failing":
			return value.Type == gjson.Number && httpStatus(value) >= 400
		}
		return rawjson.Equal(rawjson.Value(value.Raw), rawjson.Value(t.Is))
	})
}

func allHold(tests []Test, payload object) bool {
	return !slices.ContainsFunc(tests, func(t Test) bool { return !t.holds(payload) })
}

// httpStatus returns the HTTP status that value is, or 0.
func httpStatus(value gjson.Result) int {
	if status, err := strconv.Atoi(scalarText(value)); err == nil && status >= 100 && status <= 599 {
		return status
	}
	return 0
}

// neutralKeys, like idKeys, are foreign to no dialect.
var neutralKeys = []string{
	"timestamp", "time", "ts", "date", "datetime", "occurredat", "servertime",
	"documentationurl", "documentation", "docsurl", "docurl", "docs", "doc", "docslink", "doclink",
	"helpurl", "helplink", "moreinfo", "erroruri",
}

func (d *Dialect) hasForeignKey(payload object) bool {
	return slices.ContainsFunc(payload.members, func(m member) bool {
		plain := plainKey(m.key)
		return !slices.Contains(d.Keys, m.key) && !slices.Contains(neutralKeys, plain) && !slices.Contains(idKeys, plain)
	})
}

// An envelope is a payload that fits a dialect.
type envelope struct {
	object
	dialect *Dialect
	shape   *Shape
	pinned  bool
}

// recognise finds the dialect of a payload. If the reply is already known to
// have failed, an envelope only adds detail, and foreign keys are no obstacle.
func (j *judge) recognise(payload object, failed bool) (envelope, bool) {
	if j.Envelope == NoEnvelope || !payload.exists() {
		return envelope{}, false
	}
	var loose envelope
	for _, d := range j.candidates(failed) {
		pinned := d.Name == j.Envelope
		for i := range d.Shapes {
			shape := &d.Shapes[i]
			if !allHold(shape.When, payload) || !pinned && !allHold(shape.Needs, payload) {
				continue
			}
			e := envelope{payload, d, shape, pinned}
			if pinned || shape.AnyKeys || !d.hasForeignKey(payload) {
				return e, true
			}
			if failed && loose.dialect == nil {
				loose = e
			}
		}
	}
	return loose, loose.dialect != nil
}

// candidates lists the dialects to try. A pinned one alone can make a failure
// of a result, but the others may still describe one that has failed.
func (j *judge) candidates(failed bool) []*Dialect {
	var pinned, others []*Dialect
	for _, list := range [][]Dialect{j.Dialects, builtIn} {
		for i := range list {
			if d := &list[i]; d.Name == j.Envelope {
				pinned = append(pinned, d)
			} else if failed || j.Envelope == "" {
				others = append(others, d)
			}
		}
	}
	return append(pinned, others...)
}

// first returns the first value at paths that fits.
func (e envelope) first(paths []string, fits func(gjson.Result) bool) gjson.Result {
	for _, path := range paths {
		if value := e.get(path); fits(value) {
			return value
		}
	}
	return gjson.Result{}
}

func isScalarText(value gjson.Result) bool { return scalarText(value) != "" }

func (e envelope) code() string {
	if e.shape.Means.Code != "" {
		return e.shape.Means.Code
	}
	for _, path := range e.dialect.Code {
		code := scalarText(e.get(path))
		prose := len(code) > maxCode || strings.ContainsFunc(code, unicode.IsSpace)
		if code != "" && (!prose || !slices.Contains(e.dialect.Message, path)) {
			return clip(code, maxCode)
		}
	}
	return ""
}

// message prefers a text that says more than the code does.
func (e envelope) message(code string) string {
	if text := e.first(e.dialect.Message, func(v gjson.Result) bool { return v.Str != "" && v.Str != code }); text.Exists() {
		return text.Str
	}
	return e.first(e.dialect.Message, isScalarText).Str
}

// CheckEnvelope reports whether name is a valid value of Options.Envelope.
func CheckEnvelope(name string, own []Dialect) error {
	names := Envelopes(own)
	if name == "" || slices.Contains(names, name) {
		return nil
	}
	if near := suggest.Near(name, names); near != "" {
		return fmt.Errorf("unknown envelope %q; did you mean %s? The names are %s", name, near, strings.Join(names, ", "))
	}
	return fmt.Errorf("unknown envelope %q; the names are %s", name, strings.Join(names, ", "))
}
