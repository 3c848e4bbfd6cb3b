package suite

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcpdig/internal/config"
	"mcpdig/internal/mcp"
	"mcpdig/internal/shellword"
	"mcpdig/internal/suggest"
)

// The keys of a suite and of a step. docs/suite.schema.json has the same.
var (
	suiteKeys = []string{"version", "name", "server", "protocol", "headers", "token", "capabilities", "envelope", "vars", "tests", "cleanup"}
	stepKeys  = []string{
		"name", "call", "read", "prompt", "rpc", "raw", "args", "answer", "expect", "capture", "snapshot",
		"protocol", "headers", "token", "capabilities", "envelope", "only", "skip",
	}
)

// ownPrefix starts a key of a suite that is its author's own, as a place for anchors.
const ownPrefix = "x-"

func (l *loader) suite(root *node) *Suite {
	s := &Suite{File: l.file, secrets: l.Secrets}
	l.version(root.get("version"))
	l.onlyKeys(slices.DeleteFunc(slices.Clone(l.members(root, "a suite")), func(m member) bool { return strings.HasPrefix(m.key, ownPrefix) }), suiteKeys)
	l.vars(root.get("vars"))
	s.Name = cmp.Or(l.word(root.get("name"), "name"), l.file)
	s.matrix = l.revisions(root.get("protocol"), "protocol")
	if s.Protocols = s.matrix; l.Protocol != "" {
		s.Protocols = []string{l.Protocol}
	}
	settings := l.settings(root)
	filled, err := settings.fill(nil, l.Secrets)
	s.Settings, s.token = filled, settings.token != nil
	l.require(cmp.Or(root.get("token"), root.get("headers"), root).line, err)

	if s.tests = l.steps(s, root.get("tests"), "tests"); len(s.tests) == 0 {
		l.fail(cmp.Or(root.get("tests"), root).line, "the suite has no tests\nlist them under tests, each with one of %s", kindNames)
	}
	s.cleanup = l.steps(s, root.get("cleanup"), "cleanup")
	l.distinctSnapshots(s)
	if l.Server == "" {
		s.Server, s.ServerLine = l.server(root)
	}
	return s
}

func (l *loader) version(n *node) {
	if n == nil {
		return
	}
	switch version, err := strconv.Atoi(string(n.literal)); {
	case err != nil || version < 1:
		l.fail(n.line, "version takes a whole number, such as %d", Version)
	case version > Version:
		l.fail(n.line, "the suite has version %d, and this mcpdig reads up to %d\nupgrade mcpdig", version, Version)
	}
}

func (l *loader) onlyKeys(members []member, known []string) {
	for _, m := range members {
		if slices.Contains(known, m.key) {
			continue
		}
		hint := "the keys here are " + strings.Join(known, ", ")
		if near := suggest.Near(m.key, known); near != "" {
			hint = "did you mean " + near + "?"
		}
		l.fail(m.line, "unknown key %.60q\n%s", m.key, hint)
	}
}

// server splits a command before it fills it in, so that a value stays one word.
func (l *loader) server(root *node) (server string, line int) {
	n := root.get("server")
	if n == nil {
		l.fail(root.line, "the suite names no server\nadd server: URL, or give one with --server")
		return "", 0
	}
	l.captors = nil
	command, isCommand := strings.CutPrefix(l.word(n, "server"), config.StdioPrefix)
	if !isCommand {
		return l.text(n.line, n.text).fill(nil), n.line
	}
	words, err := shellword.Split(command)
	l.require(n.line, err)
	for i, word := range words {
		words[i] = l.text(n.line, word).fill(nil)
	}
	return config.StdioPrefix + shellword.Join(words...), n.line
}

func (l *loader) revisions(n *node, key string) []string {
	var revisions []string
	for _, item := range n.each() {
		revision := l.revision(item, key)
		if slices.Contains(revisions, revision) {
			l.fail(item.line, "%s lists %s twice", key, revision)
		}
		revisions = append(revisions, revision)
	}
	if n != nil && revisions == nil {
		l.fail(n.line, "%s lists no revision", key)
	}
	return revisions
}

// revision takes a later one than mcpdig knows, to see how a server refuses it.
func (l *loader) revision(n *node, key string) string {
	revision := l.constant(n, key)
	_, err := time.Parse(time.DateOnly, revision)
	if n != nil && !slices.Contains(mcp.Revisions, revision) && (err != nil || !mcp.IsModern(revision)) {
		l.fail(n.line, "%s cannot be %q\nit takes %s", key, revision, strings.Join(mcp.Revisions, ", "))
	}
	return revision
}

// members returns those of a map. Any other value of key is a fault.
func (l *loader) members(n *node, key string) []member {
	if n == nil {
		return nil
	}
	if n.form != mapping {
		l.fail(n.line, "%s must be a map of keys and values", key)
	}
	return n.members
}

// word returns a scalar as it was written. Any other value of key, or none, is a fault.
func (l *loader) word(n *node, key string) string {
	if n == nil {
		return ""
	}
	if n.form != scalar || n.text == "" {
		l.fail(n.line, "%s takes text", key)
	}
	return n.text
}

// constant is word with its variables filled in, for what must be known before anything runs.
func (l *loader) constant(n *node, key string) string {
	if n == nil {
		return ""
	}
	t := l.text(n.line, l.word(n, key))
	if t.waits() {
		l.fail(n.line, "%s cannot use a captured value", key)
	}
	return t.fill(nil)
}
