package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mattn/go-shellwords"
)

// Words returns a copy of a command line's words with their credentials hidden.
func Words(words []string) []string { return commandLine{}.words(words) }

// A commandLine redacts mcpdig's own words or, if foreign, a stdio server's.
type commandLine struct {
	redactor
	foreign bool
}

func (c commandLine) words(words []string) []string {
	hidden := slices.Clone(words)
	for i, word := range words {
		if i > 0 && isFlag(words[i-1]) && !strings.Contains(words[i-1], "=") && !strings.HasPrefix(word, "--") {
			hidden[i] = c.flagValue(words[i-1], word)
		} else {
			hidden[i] = c.word(word)
		}
	}
	return hidden
}

func isFlag(word string) bool { return strings.HasPrefix(word, "-") }

func opensJSON(word string) bool { return strings.IndexAny(strings.TrimSpace(word), "{[") == 0 }

func (c commandLine) flagValue(flag, value string) string {
	short := !strings.HasPrefix(flag, "--")
	switch {
	case short && strings.HasSuffix(flag, "H"), flag == "--header", flag == "--headers":
		return c.headerLine(value)
	case c.foreign && short && strings.HasSuffix(flag, "c"): // sh -c
		return c.line(value)
	case !c.foreign && (flag == "--key" || flag == "--private-key" || flag == "--dpop"): // two files and a switch
	case namedSetting(flag) && !strings.HasPrefix(flag, "--no-"):
		return c.hide(value)
	}
	return c.word(value)
}

func (c commandLine) word(word string) string {
	if line, ok := strings.CutPrefix(word, "stdio:"); ok {
		return "stdio:" + c.line(line)
	}
	if flags, header, ok := strings.Cut(word, "H"); ok && isFlag(word) && strings.Trim(flags[1:], "v") == "" {
		return flags + "H" + c.headerLine(header)
	}
	name, value, assigns := strings.Cut(word, "=")
	switch {
	case opensJSON(word):
		return c.json(word)
	case !assigns || strings.ContainsAny(name, "/?"):
		return c.url(word)
	case isFlag(name):
		return name + "=" + c.flagValue(name, value)
	}
	return name + "=" + c.item(name, value)
}

// item redacts the value of NAME=value, name:=json or a[name]=value.
func (c commandLine) item(name, value string) string {
	named := Named
	if c.foreign || name == strings.ToUpper(name) {
		named = namedSetting
	}
	switch {
	case !c.foreign && strings.HasPrefix(value, "@"): // the name of a file
		return value
	case !slices.ContainsFunc(strings.Split(name, "["), named):
		if opensJSON(value) {
			return c.json(value)
		}
		return c.url(value)
	case strings.HasSuffix(name, ":"):
		c.learn(value)
		return hiddenJSON
	case strings.HasPrefix(value, `\@`):
		value = value[1:]
	}
	return c.hide(value)
}

func (c commandLine) headerLine(line string) string {
	name, value, ok := strings.Cut(line, ":")
	if !ok {
		// A header that lacks its colon is refused, but it is a secret all the same.
		if i := strings.IndexAny(line, " ="); i > 0 && namedHeader(line[:i]) {
			return line[:i+1] + c.hide(line[i+1:])
		}
		return line
	}
	content := strings.TrimLeft(value, " \t")
	return line[:len(line)-len(content)] + c.headerValue(strings.Trim(name, "= "), content)
}

var quotedWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|\S)+`)
})

// line redacts a server's command line. Words with no secret keep their quoting.
func (c commandLine) line(line string) string {
	spans := quotedWord().FindAllStringIndex(line, -1)
	words := make([]string, len(spans))
	for i, span := range spans {
		words[i] = line[span[0]:span[1]]
		if parsed, err := shellwords.Parse(words[i]); err == nil && len(parsed) == 1 && strings.ContainsAny(words[i], `'"\`) {
			words[i] = parsed[0]
		}
	}
	c.foreign = true
	var out splicer
	for i, word := range c.words(words) {
		if word == words[i] {
			continue
		}
		if strings.ContainsAny(word, " \t\n'\"\\&;|<>()") {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		out.replace(line, spans[i][0], spans[i][1], word)
	}
	return out.finish(line)
}
