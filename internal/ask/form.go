package ask

import (
	"context"
	"slices"
	"strings"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
	"mcpdig/internal/shellword"
)

// Fill asks for each field in turn, and returns the answers as an object.
// Ctrl-D gives io.EOF; with nobody to ask, the error is ErrUnanswered.
func (p *Prompter) Fill(ctx context.Context, fields []schema.Field) (rawjson.Value, error) {
	person, present := p.person()
	if !present {
		return "", ErrUnanswered
	}
	return person.fill(ctx, slices.Clone(fields))
}

func (p person) form(ctx context.Context, fields []schema.Field) (content rawjson.Value, accepted bool, err error) {
	switch {
	case len(fields) == 0:
		accepted, err = p.agrees(ctx, "Accept?")
		return "{}", accepted, err
	case len(fields) == 1 && isRequiredBoolean(fields[0]):
		box := fields[0]
		box.Default = "" // Enter means no here, whatever the server would like
		p.Field(box)
		accepted, err = p.agrees(ctx, "Accept?")
		return rawjson.Object(rawjson.Member{Key: box.Name, Value: "true"}), accepted, err
	}
	if yes, err := p.agrees(ctx, "Answer?"); !yes {
		return "", false, err
	}
	p.prefill(fields)
	for edit := true; edit && err == nil; {
		if content, err = p.fill(ctx, fields); err == nil {
			accepted, edit, err = p.review(ctx, content)
		}
	}
	return content, accepted, err
}

// prefill offers each --answer that fits as its field's default.
func (p person) prefill(fields []schema.Field) {
	for i, field := range fields {
		if text, given := p.policy.answer(field.Name); given {
			if value, err := parse(field, text, false); err == nil {
				fields[i].Default = value
			}
		}
	}
}

func (p person) review(ctx context.Context, content rawjson.Value) (send, edit bool, err error) {
	p.Review(content)
	for {
		line, err := p.read(ctx, "Send? (e to edit) [y/N] ")
		if err != nil || line == "" {
			return false, false, err
		}
		if yes, ok := parseBoolean(line); ok {
			return yes, false, nil
		}
		if strings.EqualFold(line, "e") || strings.EqualFold(line, "edit") {
			return false, true, nil
		}
		p.Complain("answer y, n or e")
	}
}

// fill keeps each answer as its field's default, ready for another pass.
func (p person) fill(ctx context.Context, fields []schema.Field) (rawjson.Value, error) {
	content := make([]rawjson.Member, len(fields))
	for i, field := range fields {
		value, err := p.value(ctx, field)
		if err != nil {
			return "", err
		}
		content[i], fields[i].Default = rawjson.Member{Key: field.Name, Value: value}, value
	}
	return rawjson.Object(content...), nil
}

// What a person types where Enter would mean something else.
const (
	leaveOut  = "-"
	emptyText = `""`
)

// value asks until the answer fits. It returns no value for a field that is left out.
func (p person) value(ctx context.Context, field schema.Field) (rawjson.Value, error) {
	p.Field(field)
	fallback := defaultOf(field)
	for {
		line, err := p.read(ctx, promptFor(field))
		switch {
		case err != nil || line == leaveOut && !field.Required:
			return "", err
		case line == "" && (fallback != "" || !field.Required):
			return fallback, nil
		case line == "":
			p.Complain("this field is required; Ctrl-D cancels")
			continue
		case line == emptyText:
			line = ""
		}
		value, err := parse(field, line, true)
		if err == nil {
			return value, nil
		}
		p.Complain(err.Error())
	}
}

func promptFor(field schema.Field) string {
	var help []string
	switch {
	case field.Multiple:
		help = append(help, "separate with commas")
	case field.IsBoolean():
		help = append(help, "y/n")
	}
	if !field.Required && defaultOf(field) != "" {
		help = append(help, leaveOut+" for none")
	}
	prompt := shellword.Quote(field.Name)
	if help != nil {
		prompt += " (" + strings.Join(help, "; ") + ")"
	}
	return prompt + ": "
}
