// Package wwwauth reads WWW-Authenticate headers (RFC 9110, section 11.6.1).
// The Go SDK's parser drops every challenge over one part that it does not
// expect, legal ones too: an empty realm, or another scheme's token68.
package wwwauth

import (
	"net/http"
	"strings"
)

// A Challenge is one way to authenticate. Its scheme and the names of its parameters are in lower case.
type Challenge struct {
	Scheme string
	Params map[string]string
}

// Read returns the challenges in header, passing over what is malformed.
func Read(header http.Header) []Challenge {
	var challenges []Challenge
	for _, line := range header.Values("WWW-Authenticate") {
		for afterComma := true; line != ""; line, afterComma = skipSeparators(line) {
			var word, value string
			word, line = cutBefore(line, " \t,=")
			rest, isParam := strings.CutPrefix(strings.TrimLeft(line, " \t"), "=")
			switch word = strings.ToLower(word); {
			case isParam:
				if value, line = readValue(rest); len(challenges) > 0 {
					challenges[len(challenges)-1].Params[word] = value
				}
			case afterComma && word != "":
				challenges = append(challenges, Challenge{word, map[string]string{}})
			}
		}
	}
	return challenges
}

func skipSeparators(text string) (rest string, comma bool) {
	rest = strings.TrimLeft(text, " \t,")
	return rest, strings.Contains(text[:len(text)-len(rest)], ",")
}

func cutBefore(text, stops string) (before, rest string) {
	if i := strings.IndexAny(text, stops); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

// readValue lets a bare value run to the comma, since servers leave URLs and lists of scopes unquoted.
func readValue(text string) (value, rest string) {
	text, quoted := strings.CutPrefix(strings.TrimLeft(text, " \t"), `"`)
	if !quoted {
		value, rest = cutBefore(text, ",")
		return strings.TrimSpace(value), rest
	}
	var unquoted []byte
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '"':
			return string(unquoted), text[i+1:]
		case text[i] == '\\' && i+1 < len(text):
			i++
		}
		unquoted = append(unquoted, text[i])
	}
	return "", "" // cut short, it could name another URL or scope
}
