package items

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/yosida95/uritemplate/v3"

	"mcpdig/internal/schema"
	"mcpdig/internal/shellword"
)

// Expand fills a URI template. A URI that is no template is returned untouched,
// unless there are items that it has no place for.
func (it Items) Expand(uri string) (string, error) {
	arguments := it.Build(schema.Schema{}).Members()
	template, err := uritemplate.New(uri)
	isTemplate := err == nil && len(template.Varnames()) > 0
	switch {
	case !isTemplate && len(arguments) == 0:
		return uri, nil
	case err != nil:
		return "", fmt.Errorf("%s is not a URI template: %w", excerpt(uri), err)
	}
	values, names := uritemplate.Values{}, template.Varnames()
	for _, argument := range arguments {
		if !slices.Contains(names, argument.Key) {
			return "", fmt.Errorf("%s has no variable %s%s", excerpt(uri), excerpt(argument.Key), offer(names))
		}
		values.Set(argument.Key, templateValue(gjson.Parse(string(argument.Value))))
	}
	for _, name := range requiredVariables(uri) {
		if !values.Get(name).Valid() {
			return "", fmt.Errorf("the template %s needs a value; add %s", excerpt(uri), shellword.Quote(name+"=VALUE"))
		}
	}
	expanded, err := template.Expand(values)
	if err != nil {
		return "", fmt.Errorf("cannot fill %s: %w", excerpt(uri), err)
	}
	return expanded, nil
}

func offer(names []string) string {
	if len(names) == 0 {
		return "; items fill a template, such as mail://messages/{id}"
	}
	return "; it has " + strings.Join(names, ", ")
}

// requiredVariables returns those of {a} and {+a}. The other forms, such as
// {?a} and {/a}, vanish with their punctuation and leave a whole URI.
func requiredVariables(template string) (names []string) {
	for _, rest := range strings.Split(template, "{")[1:] {
		expression, _, _ := strings.Cut(rest, "}")
		if strings.IndexAny(expression, "#./;?&") == 0 {
			continue
		}
		for variable := range strings.SplitSeq(strings.TrimPrefix(expression, "+"), ",") {
			name, _, _ := strings.Cut(strings.TrimSuffix(variable, "*"), ":")
			names = append(names, name)
		}
	}
	return names
}

func templateValue(value gjson.Result) uritemplate.Value {
	var parts []string
	for key, part := range value.All() {
		if value.IsObject() {
			parts = append(parts, octets(key))
		}
		parts = append(parts, octets(part))
	}
	switch {
	case value.Type == gjson.Null:
		return uritemplate.Value{}
	case value.IsObject():
		return uritemplate.KV(parts...)
	case value.IsArray():
		return uritemplate.List(parts...)
	}
	return uritemplate.String(octets(value))
}

// octets returns a value's text with a rune for each byte. The library
// percent-encodes code points, where a URI needs the bytes of UTF-8.
func octets(value gjson.Result) string {
	text := value.Raw
	if value.Type == gjson.String {
		text = value.Str
	}
	runes := make([]rune, len(text))
	for i := range runes {
		runes[i] = rune(text[i])
	}
	return string(runes)
}
