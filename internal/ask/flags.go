package ask

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
	"mcpdig/internal/shellword"
	"mcpdig/internal/suggest"
	"mcpdig/internal/verdict"
)

// Validate reports flags that contradict each other, or a malformed --answer.
func (p Policy) Validate() error {
	switch {
	case p.Decline && p.Yes:
		return errors.New("--yes and --decline contradict each other; give one of them")
	case p.Decline && len(p.Answers) > 0:
		return errors.New("--answer accepts, which contradicts --decline; give one of them")
	}
	seen := map[string]bool{}
	for _, answer := range p.Answers {
		name, _, ok := strings.Cut(answer, "=")
		switch {
		case !ok || name == "":
			return fmt.Errorf("--answer %s is not FIELD=VALUE", shellword.Quote(answer))
		case seen[name]:
			return fmt.Errorf("--answer gives %s twice; separate several choices with commas", shellword.Quote(name))
		}
		seen[name] = true
	}
	return nil
}

func (p Policy) answer(field string) (string, bool) {
	for _, answer := range p.Answers {
		if value, ok := strings.CutPrefix(answer, field+"="); ok {
			return value, true
		}
	}
	return "", false
}

func (p Policy) speaks() bool { return p.Yes || p.Decline || len(p.Answers) > 0 }

func unanswered(format string, args ...any) error {
	return &UnansweredError{Reason: fmt.Sprintf(format, args...)}
}

// byFlags returns the answer that the flags give, or an ErrUnanswered.
func (d *Dialogue) byFlags(q verdict.Question) (Answer, error) {
	policy := d.prompter.Policy
	switch {
	case q.Kind == verdict.Sampling || q.Kind == verdict.Roots:
		return Answer{}, unanswered("only a person at a terminal can answer a request for %s", q.Kind)
	case d.repeats(q):
		return Answer{}, &UnansweredError{Reason: "the server asked again, and flags never answer twice", Repeated: true}
	case !policy.speaks():
		return Answer{}, ErrUnanswered
	case policy.Decline:
		return reply(q, Decline, ""), nil
	case q.Kind == verdict.Form:
		content, err := d.fillByFlags(fieldsOf(q))
		return reply(q, Accept, content), err
	case !policy.Yes:
		return Answer{}, unanswered("this question has no field for --answer to fill; --yes accepts it")
	}
	return reply(q, Accept, ""), nil
}

func (d *Dialogue) fillByFlags(fields []schema.Field) (rawjson.Value, error) {
	policy := d.prompter.Policy
	var content []rawjson.Member
	var open, missing []string
	tick := soleRequiredBoolean(fields)
	for i, field := range fields {
		value := defaultOf(field)
		text, given := policy.answer(field.Name)
		switch {
		case given:
			var err error
			if value, err = parse(field, text, false); err != nil {
				return "", unanswered("--answer %s: %v", shellword.Quote(field.Name), err)
			}
		case policy.Yes && i == tick:
			value = "true"
		case value == "" && field.Required:
			missing = append(missing, "--answer "+shellword.Quote(field.Name+"=VALUE"))
		}
		if !given {
			open = append(open, field.Name)
		}
		content = append(content, rawjson.Member{Key: field.Name, Value: value})
	}
	if err := d.misspelling(open); err != nil {
		return "", err
	}
	switch {
	case missing != nil:
		return "", unanswered("the form needs %s", strings.Join(missing, " "))
	case !policy.Yes && len(open) == len(fields):
		// An answer that was meant for another form is no consent to this one.
		return "", unanswered("no --answer names a field of this form; --yes accepts it")
	}
	return rawjson.Object(content...), nil
}

// misspelling finds an --answer that no form has had a field for, and that is
// close to an open field. To accept would send a default in its place.
func (d *Dialogue) misspelling(open []string) error {
	for _, answer := range d.prompter.Policy.Answers {
		name, _, _ := strings.Cut(answer, "=")
		if near := suggest.Near(name, open); near != "" && !d.fields[name] {
			return unanswered("the form has no field %s; did you mean %s?", shellword.Quote(name), shellword.Quote(near))
		}
	}
	return nil
}

// soleRequiredBoolean returns the index of the field that --yes ticks, or -1.
func soleRequiredBoolean(fields []schema.Field) int {
	first := slices.IndexFunc(fields, isRequiredBoolean)
	if slices.ContainsFunc(fields[first+1:], isRequiredBoolean) {
		return -1
	}
	return first
}

func isRequiredBoolean(field schema.Field) bool { return field.Required && field.IsBoolean() }
