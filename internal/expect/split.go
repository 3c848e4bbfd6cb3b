package expect

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// signs are what operators, and attempts at one, are made of.
const signs = "=!<>~"

// Split takes a check apart, and looks no further than its syntax.
func Split(text string) (path string, op Op, value string, err error) {
	text = strings.TrimSpace(text)
	end, err := pathEnd(text)
	if err != nil {
		return "", "", "", err
	}
	path, rest := text[:end], strings.TrimSpace(text[end:])
	switch {
	case path == "":
		return "", "", "", errors.New("a check starts with a path, as in class=ok")
	case rest == "":
		return "", "", "", fmt.Errorf("no operator follows %s; did you mean '%[1]s exists'?", path)
	}
	op = Op(firstOp(rest))
	if !slices.Contains(ops, op) {
		return "", "", "", unknownOp(string(op))
	}
	return path, op, strings.TrimSpace(rest[len(op):]), nil
}

// pathEnd skips what gjson keeps in brackets, where queries have operators of their own.
func pathEnd(text string) (int, error) {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"' && depth > 0:
			quoted = !quoted
		case quoted:
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			if depth--; depth < 0 {
				return 0, fmt.Errorf("the path closes a %c that it did not open", c)
			}
		case depth == 0 && (c == ' ' || c == '\t' || strings.IndexByte(signs, c) >= 0 || strings.HasPrefix(text[i:], string(Exactly))):
			return i, nil
		}
	}
	if depth > 0 {
		return 0, errors.New("the path leaves a bracket open")
	}
	return len(text), nil
}

// firstOp reads == and =~ whole, so that neither passes for = and an odd value.
func firstOp(text string) string {
	if strings.HasPrefix(text, string(Exactly)) {
		return string(Exactly)
	}
	if rest := strings.TrimLeft(text, signs); rest != text {
		return text[:len(text)-len(rest)]
	}
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end]
	}
	return text
}

func unknownOp(op string) error {
	names := make([]string, len(ops))
	for i, known := range ops {
		names[i] = string(known)
	}
	return fmt.Errorf("there is no operator %s\nthe operators are %s", op, strings.Join(names, " "))
}
