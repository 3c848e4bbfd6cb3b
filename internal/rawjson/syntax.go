package rawjson

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Check returns nil if text is Valid, and otherwise tells a person where and why it is not.
func Check(text string) error {
	switch {
	case Valid(text):
		return nil
	case TooDeep(text):
		return fmt.Errorf("it nests more than %d deep", MaxDepth)
	case strings.TrimSpace(text) == "":
		return errors.New("it is empty")
	}
	// No JSON holds a NUL, so a text that is right as far as it goes fails only there.
	bare := strings.TrimRight(text, " \t\r\n")
	fault, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(bare+"\x00"), new(json.RawMessage)))
	if !ok || int(fault.Offset) > len(bare) {
		return errors.New("it stops before its end")
	}
	return locate(text, fault)
}

// locate words a fault in text with its line, and names what editors and web pages leave behind.
func locate(text string, fault *json.SyntaxError) error {
	at := min(max(int(fault.Offset)-1, 0), len(text))
	before, rest, cause := text[:at], text[at:], fault.Error()
	switch r, _ := utf8.DecodeRuneInString(rest); {
	case strings.HasPrefix(rest, "```"):
		cause = "a Markdown fence; remove it"
	case strings.HasPrefix(rest, "//"), strings.HasPrefix(rest, "/*"):
		cause = "a comment, which JSON does not allow"
	case (r == '}' || r == ']') && strings.HasSuffix(strings.TrimSpace(before), ","):
		cause = fmt.Sprintf("a comma before %c, which JSON does not allow", r)
	case r == '“' || r == '”':
		cause = `a curly quote in place of "`
	case r > unicode.MaxASCII && unicode.IsSpace(r):
		cause = fmt.Sprintf("the space %U, as web pages have, in place of a plain one", r)
	case r > unicode.MaxASCII:
		cause = fmt.Sprintf("invalid character %U", r)
	}
	if !strings.Contains(text, "\n") {
		return errors.New(cause)
	}
	return fmt.Errorf("line %d: %s", 1+strings.Count(before, "\n"), cause)
}
