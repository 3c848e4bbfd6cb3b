package suite

import (
	"cmp"
	"errors"
	"slices"

	"mcpdig/internal/ask"
	"mcpdig/internal/items"
	"mcpdig/internal/secret"
)

var kinds = []Kind{Call, Read, Prompt, RPC, Raw}

const kindNames = "call, read, prompt, rpc and raw"

// A step is one request, and what is made of its reply.
type step struct {
	name string
	line int

	kind    Kind
	subject text
	// args is also the body of a raw step that is written as YAML.
	args     data
	protocol string
	settings settings
	policy   ask.Policy
	answers  []named

	checks   []check
	captures []named
	// snapshot holds the paths whose shape is kept.
	snapshot []string

	only []string
	skip string
	// uses names the captured variables that the step needs, and after the steps that capture them.
	uses  []string
	after []*step
}

// named is an answer to a field, or the path that a variable is captured from.
type named struct {
	name string
	line int
	text text
}

func (s *step) needs(name string, captors []*step) {
	if !slices.Contains(s.uses, name) {
		s.uses, s.after = append(s.uses, name), append(s.after, captors...)
	}
}

func (l *loader) steps(s *Suite, n *node, key string) []*step {
	if n == nil || n.literal == "null" {
		return nil
	}
	if n.form != list {
		l.fail(n.line, "%s must be a list of steps, each starting with -", key)
	}
	steps := make([]*step, len(n.items))
	for i, item := range n.items {
		if steps[i] = l.step(item); steps[i].only != nil && s.Protocols == nil {
			l.fail(item.get("only").line, "only chooses among the revisions of the suite, which names none\nlist them under protocol")
		}
		for _, revision := range steps[i].only {
			if s.matrix != nil && !slices.Contains(s.matrix, revision) {
				l.fail(item.get("only").line, "the suite never runs in %s\nadd it to the suite's protocol, or give the step a protocol of its own", revision)
			}
		}
	}
	return steps
}

func (l *loader) step(n *node) *step {
	s := &step{line: n.line}
	l.current = s
	l.onlyKeys(l.members(n, "a step"), stepKeys)
	l.request(s, n)
	s.name = cmp.Or(l.word(n.get("name"), "name"), s.name)
	s.protocol, s.settings = l.revision(n.get("protocol"), "protocol"), l.settings(n)
	l.answer(s, n.get("answer"))
	if s.uses == nil && l.fault == nil {
		_, err := s.request(nil, l.Secrets)
		l.require(s.line, err)
	}
	s.checks, s.snapshot = l.checks(n.get("expect")), l.snapshot(n.get("snapshot"))
	s.only = l.revisions(n.get("only"), "only")
	if skip := n.get("skip"); skip != nil && skip.literal != "false" {
		if s.skip = l.word(skip, "skip"); skip.literal == "true" {
			s.skip = "the suite says so"
		}
	}
	l.captures(s, n.get("capture"))
	return s
}

func (l *loader) request(s *step, n *node) {
	for _, m := range n.members {
		if kind := Kind(m.key); slices.Contains(kinds, kind) {
			if s.kind != "" {
				l.fail(m.line, "a step sends one request, and this has both %s and %s\nis a - missing?", s.kind, kind)
			}
			s.kind = kind
		}
	}
	subject, args := n.get(string(s.kind)), n.get("args")
	switch {
	case s.kind == "":
		l.fail(n.line, "the step sends nothing\nit needs one of %s", kindNames)
	case s.kind != Raw:
		s.subject = l.text(subject.line, l.word(subject, string(s.kind)))
		s.name = string(s.kind) + " " + secret.URL(subject.text)
	case args != nil:
		l.fail(args.line, "a raw step takes no args: its body is all that is sent")
	case subject.form == scalar:
		s.name, s.subject = string(Raw), l.text(subject.line, subject.text)
	default:
		s.name, s.args = string(Raw), l.data(subject)
	}
	if args != nil && args.literal != "null" {
		s.args = l.data(args)
		if args.form != mapping && (args.form != scalar || len(s.args.holes) == 0) {
			l.fail(args.line, "%v", errArgs)
		}
	}
}

var errArgs = errors.New("args must be a map of keys and values")

// answer reads yes, decline or a form's fields, or a list of those for a call with several questions.
func (l *loader) answer(s *step, n *node) {
	s.policy.NoInput = true
	for _, item := range n.each() {
		switch {
		case item.form == mapping:
			for _, m := range item.members {
				s.answers = append(s.answers, named{m.key, m.line, l.fieldAnswer(m.value)})
			}
		case item.text == "yes" || item.literal == "true":
			s.policy.Yes = true
		case item.text == "decline" || item.text == "no" || item.literal == "false":
			s.policy.Decline = true
		default:
			l.fail(item.line, "answer takes yes, decline, or a map of a form's fields")
		}
	}
	switch {
	case s.policy.Decline && (s.policy.Yes || s.answers != nil):
		l.fail(n.line, "an answer cannot both accept and decline")
	case n != nil && s.kind == Raw:
		l.fail(n.line, "a raw step answers no question")
	}
}

// fieldAnswer spells a value as --answer takes it.
func (l *loader) fieldAnswer(n *node) text {
	if n.form == scalar {
		return l.text(n.line, n.text)
	}
	choices := l.data(n)
	if slices.ContainsFunc(choices.holes, text.waits) {
		l.fail(n.line, "a list of choices cannot hold a captured value\ncapture the whole list instead")
	}
	return text{literals: []string{string(choices.fill(nil))}}
}

func (l *loader) captures(s *step, n *node) {
	for _, m := range l.members(n, "capture") {
		if !isName(m.key) {
			l.fail(m.line, "%q cannot name a variable\n%s", m.key, nameRule)
		}
		s.captures = append(s.captures, named{m.key, m.line, l.path(m.line, l.word(m.value, "a capture"))})
	}
	for _, c := range s.captures {
		if s.only == nil && s.skip == "" { // no earlier value can outlast this step
			l.captors[c.name] = nil
		}
		l.captors[c.name] = append(l.captors[c.name], s)
	}
}

func (s *step) request(c captured, secrets *secret.Set) (r Request, err error) {
	r = Request{Kind: s.kind, Subject: s.subject.fill(c), Args: s.args.fill(c), Protocol: s.protocol, Policy: s.policy}
	if r.Settings, err = s.settings.fill(c, secrets); err != nil {
		return r, err
	}
	for _, answer := range s.answers {
		r.Policy.Answers = append(r.Policy.Answers, answer.name+"="+answer.text.fill(c))
	}
	switch {
	case s.kind == Raw:
		r.Subject, r.Args = r.Subject+string(r.Args), ""
	case r.Args != "" && r.Args[0] != '{':
		return r, errArgs
	case s.kind == Read && r.Args != "":
		if r.Subject, err = items.Object(r.Args).Expand(r.Subject); err != nil {
			return r, err
		}
	}
	return r, r.Policy.Validate()
}
