package verdict

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpdig/internal/rawjson"
)

// Validate finds what would keep a user's dialect from working as it is meant to.
func (d *Dialect) Validate() error {
	switch {
	case d.Name == "":
		return errors.New("it needs a name")
	case CheckEnvelope(d.Name, nil) == nil:
		return errors.New("that name is built in; choose another")
	case len(d.Shapes) == 0:
		return errors.New("it has no shapes, so no payload would fit\n" + `for example: "shapes": [{"when": [{"paths": ["fault"], "is": "present"}]}]`)
	}
	if slices.Contains(slices.Concat(d.Code, d.Message, d.Details, d.Status, d.UpstreamStatus, d.RequestID, d.RetryAfter, d.Truncated), "") {
		return errors.New("one of its paths is empty")
	}
	for i, shape := range d.Shapes {
		if err := shape.validate(); err != nil {
			return fmt.Errorf("shape %d: %w", i+1, err)
		}
	}
	for i, m := range d.Codes {
		if m.Code == "" {
			return fmt.Errorf(`entry %d of codes has no "code"`, i+1)
		}
		if err := m.validate(); err != nil {
			return fmt.Errorf("the code %s: %w", m.Code, err)
		}
	}
	return nil
}

func (s Shape) validate() error {
	if len(s.When) == 0 {
		return errors.New(`it has no test under "when", so every payload would fit`)
	}
	for _, t := range slices.Concat(s.When, s.Needs) {
		if len(t.Paths) == 0 || slices.Contains(t.Paths, "") {
			return errors.New(`a test needs "paths", none of them empty`)
		}
		if words := []string{"present", "absent", "text", "list", "failing"}; !slices.Contains(words, t.Is) && !rawjson.Valid(t.Is) {
			return fmt.Errorf(`"is" cannot be %q: it takes %s, or a JSON value`+"\n"+`to compare with that text, write "is": %s`,
				t.Is, strings.Join(words, ", "), rawjson.Quote(string(rawjson.Quote(t.Is))))
		}
	}
	return cmp.Or(s.Means.validate(), among("pinned_ran", s.PinnedRan, Rans))
}

func (m Meaning) validate() error {
	if m.Class != "" || m.Source != "" {
		return errors.New("class and source follow from the reply, and cannot be set")
	}
	return cmp.Or(among("ran", m.Ran, Rans), among("next", m.Next, Nexts))
}

func among[T ~string](key string, value T, allowed []string) error {
	if value == "" || slices.Contains(allowed, string(value)) {
		return nil
	}
	return fmt.Errorf("%s cannot be %q: it takes one of %v", key, value, allowed)
}

// ExplainOwn is Explain for the codes of users' dialects.
func ExplainOwn(code string, dialects []Dialect) []Meaning {
	var meanings []Meaning
	for _, d := range dialects {
		for _, m := range from(d.Name+" envelope", d.meanings()...) {
			if !strings.EqualFold(m.Code, strings.TrimSpace(code)) {
				continue
			}
			if m.Ran != "" {
				m.Next, m.Hint = advise(m.Ran, m.Next, m.Hint)
			}
			meanings = append(meanings, m)
		}
	}
	return meanings
}
