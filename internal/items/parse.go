package items

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"unicode/utf8"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
	"mcpdig/internal/shellword"
	"mcpdig/internal/textfile"
)

// Parse reads request items, and base, the value of --args. It reads every file
// and finds every fault now, so that nothing can fail once a request is under way.
func Parse(words []string, base string, stdin io.Reader) (Items, error) {
	p := parser{stdin: stdin}
	var parsed Items
	if base != "" {
		var err error
		if parsed.base, err = p.json(base); err != nil {
			return Items{}, fmt.Errorf("--args: %w", err)
		}
		if !isObject(parsed.base) {
			return Items{}, fmt.Errorf(`--args: %s is not a JSON object; write it as --args '{"key": "value"}'`, excerpt(string(parsed.base)))
		}
	}
	if len(words) > 0 {
		parsed.root = &node{}
	}
	for _, word := range words {
		if err := p.add(parsed.root, word); err != nil {
			return Items{}, err
		}
	}
	return parsed, nil
}

type parser struct {
	stdin     io.Reader
	stdinRead bool
}

func (p *parser) add(root *node, word string) error {
	if strings.HasPrefix(word, "{") && rawjson.Valid(word) || strings.HasPrefix(word, "@") && !strings.Contains(word, "=") {
		return fmt.Errorf("%s is not a request item; give the whole object with --args", excerpt(word))
	}
	it, ok := cut(word)
	if !ok {
		return fmt.Errorf("%s is not a request item; write KEY=VALUE or KEY:=JSON, and quote a value that has spaces", excerpt(word))
	}
	if err := p.place(root, it); err != nil {
		return fmt.Errorf("item %s: %w", excerpt(it.key), err)
	}
	return nil
}

func (p *parser) place(root *node, it item) error {
	path, err := parseKey(it.key)
	if err != nil {
		return err
	}
	leaf := root
	for _, step := range path {
		if leaf, err = leaf.descend(step); err != nil {
			return err
		}
	}
	switch {
	case leaf.json != "":
		return fmt.Errorf("it is given twice; for a list, repeat %s", shellword.Quote(it.key+"[]=VALUE"))
	case leaf.keys != nil || leaf.appended != nil:
		return errors.New("it would replace what an earlier item put inside it")
	case it.isJSON:
		leaf.json, err = p.json(it.value)
		return err
	}
	return p.text(leaf, it)
}

// descend returns the member of n with this key, or for "", a new last element.
func (n *node) descend(key string) (*node, error) {
	if key == "" {
		if n.keys != nil || n.json != "" && !isArray(n.json) {
			return nil, errors.New("it appends to what an earlier item made something other than a list")
		}
		n.appended = append(n.appended, &node{})
		return n.appended[len(n.appended)-1], nil
	}
	if n.appended != nil || n.json != "" && !isObject(n.json) {
		return nil, errors.New("it nests in what an earlier item made something other than an object")
	}
	if n.members == nil {
		n.members = map[string]*node{}
	}
	if n.members[key] == nil {
		n.keys, n.members[key] = append(n.keys, key), &node{}
	}
	return n.members[key], nil
}

func (p *parser) text(leaf *node, it item) error {
	if name, isFile := strings.CutPrefix(it.value, "@"); isFile {
		text, err := p.file(name)
		if errors.As(err, new(*fs.PathError)) {
			return fmt.Errorf("%w; for a literal @, write %s", err, shellword.Quote(it.key+`=\`+it.value))
		}
		leaf.json = rawjson.Quote(text)
		return err
	}
	text := it.value
	if strings.HasPrefix(text, `\@`) {
		text = text[1:]
	}
	if !utf8.ValidString(text) {
		return errors.New("the value is not UTF-8 text")
	}
	leaf.json = rawjson.Quote(text)
	if _, ok := schema.Literal(text); ok {
		leaf.text = text
	}
	return nil
}

// json reads JSON, or the @file that holds it.
func (p *parser) json(source string) (rawjson.Value, error) {
	text, what, hint := source, excerpt(source), "; a JSON string needs double quotes, inside the shell's own"
	if name, isFile := strings.CutPrefix(source, "@"); isFile {
		var err error
		if text, err = p.file(name); err != nil {
			return "", err
		}
		what, hint = describe(name), ""
	}
	switch {
	case !utf8.ValidString(text):
		return "", errors.New("the value is not UTF-8 text")
	case rawjson.TooDeep(text):
		return "", fmt.Errorf("%s nests deeper than %d levels", what, rawjson.MaxDepth)
	case !rawjson.Valid(text):
		return "", fmt.Errorf("%s is not JSON (%w)%s", what, rawjson.Check(text), hint)
	}
	return rawjson.Value(text).Compact(), nil
}

func (p *parser) file(name string) (string, error) {
	if name == "-" {
		if p.stdinRead {
			return "", errors.New("stdin (@-) can be read only once")
		}
		p.stdinRead = true
	}
	text, err := textfile.ReadExact(name, p.stdin)
	if errors.Is(err, textfile.ErrEncoding) {
		err = fmt.Errorf("%w\nif it is binary, encode it first, with base64 for example", err)
	}
	return text, err
}

func describe(file string) string {
	if file == "-" {
		return "stdin"
	}
	return shellword.Quote(file)
}

// excerpt quotes the start of what the user typed.
func excerpt(text string) string {
	const most = 80
	if len(text) > most {
		text = strings.ToValidUTF8(text[:most], "") + "…"
	}
	return shellword.Quote(text)
}
