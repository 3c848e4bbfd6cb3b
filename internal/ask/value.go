package ask

import (
	"errors"
	"fmt"
	"net/mail"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
	"mcpdig/internal/shellword"
)

// defaultOf takes null for no default: that is how Python marks an optional
// field, and an answer may not hold it.
func defaultOf(field schema.Field) rawjson.Value {
	if field.Default == "null" {
		return ""
	}
	return field.Default
}

// parse returns the value that text gives a field, or why it does not fit. A
// choice may go by its number only where the numbers were shown.
func parse(field schema.Field, text string, numbered bool) (rawjson.Value, error) {
	value, err := interpret(field, text, numbered)
	if err != nil {
		return "", err
	}
	if !field.Schema.AllowsType(value) {
		return "", fmt.Errorf("%s is not of type %s", shellword.Quote(text), field.Type)
	}
	if parsed := gjson.Parse(string(value)); parsed.Type == gjson.String {
		if want := wantedFormat(field.Format, parsed.Str); want != "" {
			return "", fmt.Errorf("%s is not %s", shellword.Quote(text), want)
		}
	}
	switch err := field.Schema.Validate(value); {
	case err == nil || errors.Is(err, schema.ErrUnusable): // the server has the last word anyway
		return value, nil
	case field.Limits != "":
		return "", fmt.Errorf("%s does not fit: %s", shellword.Quote(text), field.Limits)
	default:
		return "", fmt.Errorf("%s does not fit: %w", shellword.Quote(text), err)
	}
}

func interpret(field schema.Field, text string, numbered bool) (rawjson.Value, error) {
	switch {
	case !utf8.ValidString(text):
		return "", errors.New("the value is not UTF-8 text")
	case field.IsBoolean():
		yes, ok := parseBoolean(text)
		if !ok {
			return "", fmt.Errorf("%s is neither yes nor no", shellword.Quote(text))
		}
		return rawjson.Value(strconv.FormatBool(yes)), nil
	case field.Multiple:
		return chooseSeveral(field, text, numbered)
	case field.Choices != nil:
		return choose(field.Choices, text, numbered)
	}
	return field.Schema.Typed(text), nil
}

func parseBoolean(text string) (yes, ok bool) {
	switch strings.ToLower(text) {
	case "y", "yes", "true":
		return true, true
	case "n", "no", "false":
		return false, true
	}
	return false, false
}

// choose finds a choice by its value, else by its number, else by its title.
func choose(choices []schema.Choice, text string, numbered bool) (rawjson.Value, error) {
	values := make([]string, len(choices))
	for i, choice := range choices {
		values[i] = choice.Text()
	}
	if i := slices.Index(values, text); i >= 0 {
		return choices[i].Value, nil
	}
	if n, err := strconv.Atoi(text); numbered && err == nil && n >= 1 && n <= len(choices) {
		return choices[n-1].Value, nil
	}
	for i, choice := range choices {
		if text != "" && (strings.EqualFold(choice.Title, text) || strings.EqualFold(values[i], text)) {
			return choice.Value, nil
		}
	}
	return "", fmt.Errorf("%s is not one of: %s", shellword.Quote(text), shellword.Join(values...))
}

// chooseSeveral reads a JSON array, or choices separated by commas.
func chooseSeveral(field schema.Field, text string, numbered bool) (rawjson.Value, error) {
	if array, ok := schema.Literal(text); ok && array[0] == '[' {
		return array, nil
	}
	if only, err := choose(field.Choices, text, numbered); err == nil { // it may hold a comma
		return rawjson.Array(only), nil
	}
	var chosen []rawjson.Value
	for part := range strings.SplitSeq(text, ",") {
		if part = strings.TrimSpace(part); part == "" {
			continue
		}
		value, err := choose(field.Choices, part, numbered)
		if err != nil {
			return "", err
		}
		if !slices.Contains(chosen, value) {
			chosen = append(chosen, value)
		}
	}
	return rawjson.Array(chosen...), nil
}

// wantedFormat describes the format that text lacks, or returns "" if it has it.
func wantedFormat(format, text string) string {
	switch format {
	case "email":
		if address, err := mail.ParseAddress(text); err != nil || address.Address != text {
			return "an email address, such as billing@example.org"
		}
	case "uri":
		if uri, err := url.Parse(text); err != nil || !uri.IsAbs() || strings.Contains(text, " ") {
			return "a URI, such as https://example.org/"
		}
	case "date":
		if _, err := time.Parse(time.DateOnly, text); err != nil {
			return "a date, such as 2030-01-31"
		}
	case "date-time":
		if _, err := time.Parse(time.RFC3339, strings.ToUpper(text)); err != nil {
			return "a date and time, such as 2030-01-31T09:30:00Z"
		}
	}
	return ""
}
