package verdict

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
)

const toolAnswered = "the tool ran, and this is its answer"

// A toolResult is a result of tools/call, read once.
type toolResult struct {
	flagged bool
	// blocks holds every content block, and texts the text of those that have one.
	blocks []object
	texts  []gjson.Result
	// text is the texts joined, and parsed the same if it is JSON.
	text   string
	parsed rawjson.Outline

	structured rawjson.Value
	fields     object // of structured
}

func readToolResult(result object) *toolResult {
	t := &toolResult{flagged: result.get("isError").Bool(), structured: rawOf(result.get("structuredContent"))}
	t.fields = result.child("structuredContent")
	t.blocks = result.children("content")
	var texts []string
	for _, block := range t.blocks {
		if text := block.get("text"); block.get("type").Str == "text" && text.Type == gjson.String {
			t.texts, texts = append(t.texts, text), append(texts, text.Str)
		}
	}
	t.text = strings.Join(texts, "\n")
	if t.parsed.Value = t.structured; t.text != string(t.structured) {
		t.parsed = rawjson.Read(t.text)
	}
	return t
}

// data returns the payload as JSON, or "" if there is none.
func (t *toolResult) data() rawjson.Value {
	switch {
	case t.structured != "" || t.parsed.Value != "" || len(t.texts) == 0:
		return cmp.Or(t.structured, t.parsed.Value)
	case len(t.texts) == 1:
		return rawjson.Value(t.texts[0].Raw)
	}
	return rawjson.Quote(t.text)
}

// wrapped returns x if structuredContent is {"result": x}, which is how Python
// servers send their text again.
func (t *toolResult) wrapped() gjson.Result {
	if len(t.fields.members) != 1 {
		return gjson.Result{}
	}
	return t.fields.get("result")
}

// payload returns the object that an envelope would be.
func (t *toolResult) payload() object {
	switch inner := t.wrapped(); {
	case t.structured == "":
		return objectOf(t.parsed)
	case inner.Type == gjson.String:
		return parseObject(inner.Str)
	case inner.IsObject() && !rawjson.Equal(t.parsed.Value, t.structured):
		return t.fields.child("result")
	}
	return t.fields
}

// mismatch reports whether the text is JSON that says something other than
// structuredContent does. Prose beside it is a summary, and cannot be compared.
func (t *toolResult) mismatch() bool {
	if t.structured == "" || len(t.texts) == 0 {
		return false
	}
	// Before 2026 structuredContent had to be an object, so a list comes wrapped in one.
	inner := t.wrapped()
	if members := t.fields.members; len(members) == 1 && members[0].value.IsArray() {
		inner = members[0].value
	} else if !t.fields.exists() {
		inner = gjson.Parse(string(t.structured))
	}
	if inner.Exists() && t.repeats(inner) {
		return false
	}
	versions := []rawjson.Value{t.parsed.Value}
	if t.parsed.Value == "" && len(t.texts) > 1 {
		for _, text := range t.texts {
			versions = append(versions, asJSON(text.Str))
		}
	}
	scalar := !isContainer(cmp.Or(rawjson.Value(inner.Raw), t.structured))
	versions = slices.DeleteFunc(versions, func(v rawjson.Value) bool { return v == "" || !scalar && !isContainer(v) })
	// Each comparison reads all of structuredContent, so their number is bounded.
	const maxCompared = 8
	if len(versions) == 0 || len(versions) > maxCompared {
		return false
	}
	return !slices.ContainsFunc(versions, func(v rawjson.Value) bool { return rawjson.Equal(v, t.structured) })
}

// repeats reports whether value is the text again: whole, or a list with an item for each block.
func (t *toolResult) repeats(value gjson.Result) bool {
	same := func(value gjson.Result, text string) bool {
		return value.Type == gjson.String && value.Str == text || rawjson.Equal(rawjson.Value(value.Raw), asJSON(text))
	}
	return same(value, t.text) ||
		slices.EqualFunc(elements(value), t.texts, func(item, text gjson.Result) bool { return same(item, text.Str) })
}

func (j *judge) toolResult(result object) {
	t := readToolResult(result)
	j.tool = t
	j.v.Data = cmp.Or(t.data(), rawOf(result.get("content")), j.v.Result)
	j.v.Payload = cmp.Or(string(t.structured), t.text)
	for _, block := range t.blocks {
		j.attach(block)
	}
	if content := result.get("content"); !content.IsArray() && t.structured == "" {
		j.v.Payload = string(j.v.Data)
		j.warn(warnMalformed, "the result has no content array")
	}
	if t.mismatch() {
		j.warn(warnMismatch, "the text and structuredContent differ, so clients that read one or the other will disagree")
	}
	if t.flagged {
		j.flagged(t)
		return
	}
	j.unflagged(t.payload(), t.text)
	if j.CheckOutput != nil {
		if err := j.CheckOutput(t.structured); err != nil {
			j.warn(warnOutputSchema, err.Error())
		}
	}
}

// unflagged judges a payload that came as a success.
func (j *judge) unflagged(payload object, text string) {
	if e, ok := j.recognise(payload, false); ok {
		j.judgeEnvelope(e, false)
		return
	}
	if j.Envelope == sdkText && j.judgeSDKText(text, EnvelopeError) {
		return
	}
	j.succeed(toolAnswered)
	j.noteUpstreamID(payload)
}

// flagged judges a result with isError, to which an envelope only adds detail.
func (j *judge) flagged(t *toolResult) {
	if e, ok := j.findEnvelope(t); ok {
		j.judgeEnvelope(e, true)
	} else if !j.judgeSDKText(t.text, ToolError) {
		j.conclude(Meaning{Class: ToolError, Ran: Yes, Next: Fix, Meaning: "the tool ran, and reports a failure"})
		j.noteUpstreamID(t.payload())
	}
	if j.v.Message == "" {
		j.v.Message = cmp.Or(strings.TrimSpace(t.text), string(t.structured), "the result is flagged isError, and gives no reason")
	}
}

func (j *judge) findEnvelope(t *toolResult) (envelope, bool) {
	if e, ok := j.recognise(t.payload(), true); ok {
		return e, true
	}
	for _, text := range t.texts {
		if e, ok := j.recognise(parseObject(text.Str), true); ok {
			return e, true
		}
	}
	return envelope{}, false
}
