package verdict

import (
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
)

// JSON returns the verdict as one object. What the server sent is spliced in as
// received, so it may hold line breaks.
func (v Verdict) JSON() rawjson.Value {
	raw := v.rawFields()
	text := string(rawjson.Object(append(v.summary().Members(), raw...)...))
	if !utf8.ValidString(text) {
		text = strings.ToValidUTF8(text, "\ufffd")
	}
	return rawjson.Value(text)
}

// Get looks up a gjson path in JSON(), without building it if the path starts
// with a plain key.
func (v Verdict) Get(path string) gjson.Result {
	key, rest, nested := strings.Cut(path, ".")
	if strings.ContainsAny(key, pathSyntax) {
		return v.JSON().Get(path)
	}
	for _, field := range v.rawFields() {
		switch {
		case field.Key != key:
		case !nested:
			return gjson.Parse(string(field.Value))
		case isContainer(field.Value) || strings.HasPrefix(rest, "@"):
			return field.Value.Get(rest)
		default:
			return gjson.Result{} // gjson would look for brackets inside a string
		}
	}
	return v.summary().Get(path)
}

// rawFields returns the fields that can be large.
func (v Verdict) rawFields() []rawjson.Member {
	return []rawjson.Member{{Key: "data", Value: v.Data}, {Key: "result", Value: v.Result}, {Key: "error", Value: v.Error}}
}

// summary encodes every field but the raw ones.
func (v Verdict) summary() rawjson.Value {
	v.Data, v.Result, v.Error = "", "", ""
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	// Only a Value that is not JSON could fail, and Judge keeps none.
	_ = encoder.Encode(v)
	return rawjson.Value(b.String())
}
