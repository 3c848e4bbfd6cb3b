package suite

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"mcpdig/internal/rawjson"
)

const (
	maxSource = 16 << 20
	// maxExpanded bounds a file with its aliases written out, where a node counts as nodeSize bytes.
	maxExpanded = 64 << 20
	nodeSize    = 32
	maxNesting  = 200
)

type form int

const (
	scalar form = iota
	list
	mapping
)

// A node is a YAML value with its aliases and merges resolved. A nil node is a key that is not there.
type node struct {
	form form
	line int
	// text is a scalar as it was written, and literal its JSON unless it is a string.
	text    string
	literal rawjson.Value
	items   []*node
	members []member
	size    int
}

type member struct {
	key   string
	line  int
	value *node
}

func (n *node) get(key string) *node {
	for _, m := range n.members {
		if m.key == key {
			return m.value
		}
	}
	return nil
}

// each reads one value as a list of one.
func (n *node) each() []*node {
	switch {
	case n == nil:
		return nil
	case n.form == list:
		return n.items
	}
	return []*node{n}
}

func (l *loader) document(source string) *node {
	root := &node{form: mapping, line: 1}
	file := l.parse(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source))
	if file == nil {
		return root
	}
	documents := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool { return d.Body == nil || d.Body.Type() == ast.DirectiveType })
	if len(documents) > 1 {
		l.fail(lineOf(documents[1].Body), "a second YAML document begins here\na file holds one suite")
	}
	if len(documents) != 1 {
		return root
	}
	if read := (&tree{l, map[string]*node{}}).node(documents[0].Body); l.fault == nil {
		return read
	}
	return root
}

func (l *loader) parse(source string) *ast.File {
	switch {
	case len(source) > maxSource:
		l.fail(1, "the file is larger than %d MiB\nsplit it", maxSource>>20)
		return nil
	case !utf8.ValidString(source):
		before, _, _ := strings.Cut(strings.ToValidUTF8(source, "\x00"), "\x00")
		l.fail(1+strings.Count(before, "\n"), "this is not UTF-8 text")
		return nil
	}
	tokens := lexer.Tokenize(source)
	if l.screen(tokens); l.fault != nil {
		return nil
	}
	file, err := parser.Parse(tokens, 0)
	// The library's own message quotes the lines around, which may hold a credential.
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		hint := ""
		if before := syntax.GetToken().Prev; before != nil && strings.HasSuffix(before.Value, "$") {
			hint = "\n" + `inside {...} and [...], a variable needs quotes: "${name}"`
		}
		if at := regexp.MustCompile(`(?m)^[ -]*(\w+:)?\x{a0}`).FindStringIndex(source); at != nil {
			l.fail(1+strings.Count(source[:at[0]], "\n"), "a no-break space stands where YAML needs a plain one\ntext from a web page or a chat often has them")
		}
		l.fail(syntax.GetToken().Position.Line, "this is not YAML: %s%s", syntax.GetMessage(), hint)
	}
	l.require(1, err)
	return file
}

// screen refuses what the parser would take very long over, or get wrong.
func (l *loader) screen(tokens token.Tokens) {
	depth := 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			depth++
		case token.SequenceEndType, token.MappingEndType:
			depth--
		case token.StringType:
			if strings.Count(strings.TrimSpace(t.Origin), "\t") > 0 && !strings.Contains(t.Value, "\t") {
				l.fail(t.Position.Line, "a text with a tab in it needs quotes")
			}
		}
		if depth > maxNesting || t.Type == token.SequenceEntryType && t.Position.Column > 4*maxNesting {
			l.fail(t.Position.Line, "this nests more than %d deep", maxNesting)
			return
		}
	}
}

// A tree turns the parser's syntax into nodes.
type tree struct {
	*loader
	anchors map[string]*node
}

func lineOf(syntax ast.Node) int { return syntax.GetToken().Position.Line }

func (t *tree) node(syntax ast.Node) *node {
	n := &node{line: lineOf(syntax), size: nodeSize}
	switch s := syntax.(type) {
	case *ast.AnchorNode:
		n = t.node(s.Value)
		t.anchors[s.Name.GetToken().Value] = n
	case *ast.AliasNode:
		name := s.Value.GetToken().Value
		if anchored := t.anchors[name]; anchored != nil {
			return anchored
		}
		t.fail(n.line, "there is no anchor &%s before this alias", name)
	case *ast.TagNode:
		tagged := *t.node(s.Value)
		if s.Start.Value != "!!str" || tagged.form != scalar {
			t.fail(n.line, "the tag %s means nothing here", s.Start.Value)
		}
		n, tagged.literal = &tagged, ""
	case *ast.MappingKeyNode:
		return t.node(s.Value)
	case *ast.MappingNode:
		t.mapping(n, s.Values)
	case *ast.SequenceNode:
		n.form = list
		for _, value := range s.Values {
			item := t.node(value)
			n.items = append(n.items, item)
			t.grow(n, item.size)
		}
	case *ast.LiteralNode:
		n.text = s.Value.Value
	default:
		n.text, n.literal = readScalar(syntax.GetToken())
	}
	t.grow(n, len(n.text))
	return n
}

func (t *tree) grow(n *node, size int) {
	if n.size += size; n.size > maxExpanded {
		t.fail(n.line, "with its aliases written out, this is larger than %d MiB", maxExpanded>>20)
		n.size = maxExpanded
	}
}

// readScalar takes for a number only what JSON does, so 01234 and 0x1F are text and 1.10 keeps its zero.
func readScalar(t *token.Token) (text string, literal rawjson.Value) {
	switch t.Type {
	case token.SingleQuoteType, token.DoubleQuoteType:
	case token.ImplicitNullType:
		return "", "null"
	case token.NullType:
		literal = "null"
	case token.BoolType:
		literal = rawjson.Value(strings.ToLower(t.Value))
	default:
		if strings.IndexAny(t.Value, "-0123456789") == 0 && rawjson.Valid(t.Value) {
			literal = rawjson.Value(t.Value)
		}
	}
	return t.Value, literal
}

// mapping gives a key of its own the say over a merged one, and an earlier merge over a later.
func (t *tree) mapping(n *node, entries []*ast.MappingValueNode) {
	n.form = mapping
	var merged []*node
	seen := map[string]bool{}
	for _, entry := range entries {
		value := t.node(entry.Value)
		if t.grow(n, value.size); entry.Key.IsMergeKey() {
			merged = append(merged, value.each()...)
			continue
		}
		key := t.node(entry.Key)
		if t.grow(n, key.size); key.form != scalar {
			t.fail(key.line, "a key must be text")
		} else if seen[key.text] {
			t.fail(key.line, "the key %q is given twice", key.text)
		}
		n.members, seen[key.text] = append(n.members, member{key.text, lineOf(entry.Key), value}), true
	}
	for _, other := range merged {
		if other.form != mapping {
			t.fail(n.line, "<< merges only maps")
		}
		if t.fault != nil {
			return
		}
		for _, m := range other.members {
			if !seen[m.key] {
				n.members, seen[m.key] = append(n.members, m), true
			}
		}
	}
}
