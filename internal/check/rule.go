package check

import (
	"fmt"
	"slices"

	"mcpdig/internal/client"
	"mcpdig/internal/report"
)

// The revisions between the first and mcp.Legacy.
const (
	first       = "2024-11-05"
	withBatches = "2025-03-26"
	june2025    = "2025-06-18"
)

// A Rule is one thing that a server should do.
type Rule struct {
	// ID is public: users ignore findings by it.
	ID        string
	name, fix string
	// Level is the worst that a finding can be.
	Level report.Status
	// binding says where Failed stands for a MUST, if not everywhere. Elsewhere it is a warning.
	binding  []need
	sections sections
	needs    []need
	// anonymous rules can be applied to a server that does not let us in.
	anonymous bool
	stage     stage

	// A rule judges the reply to a probe of its own, or inspects what is already known.
	probe   func(*subject) probe
	judge   func(*subject, reply) finding
	inspect func(*subject) finding
}

// Rules returns every rule, in the order of the report.
func Rules() []Rule {
	return slices.Concat(messageRules(), nameRules(), httpRules(), authRules(), replyRules(), toolRules())
}

// Section returns the address of the rule's newest text.
func (r Rule) Section() string { return r.sections.address(r.sections[0].since) }

func (r Rule) levelFor(s *subject) report.Status {
	if slices.ContainsFunc(r.binding, func(n need) bool { return n(s) != "" }) {
		return milder(r.Level, report.Warning)
	}
	return r.Level
}

// A stage orders the rules, so that what may harm the server cannot spoil the rest.
type stage int

const (
	gentle stage = iota
	// rough probes may end a server, or its session. They go one by one.
	rough
	// review rules look at the replies to all the others.
	review
)

// A section is a page and an anchor of the specification, from one revision on.
type section struct{ since, path string }

// sections are newest first.
type sections []section

// address falls back on the first revision that has a text.
func (all sections) address(revision string) string {
	found := all[len(all)-1]
	if i := slices.IndexFunc(all, func(s section) bool { return s.since <= revision }); i >= 0 {
		found = all[i]
	}
	return "https://modelcontextprotocol.io/specification/" + max(revision, found.since) + "/" + found.path
}

// A need says what the server lacks for a rule to apply, or "".
type need func(*subject) string

func lackUnless(met bool, lack string) string {
	if met {
		return ""
	}
	return lack
}

func since(revision string) need {
	return func(s *subject) string { return lackUnless(s.Protocol >= revision, "applies from "+revision) }
}

func offering(capability string) need {
	return func(s *subject) string { return lackUnless(s.offers(capability), "the server has no "+capability) }
}

func overHTTP(s *subject) string { return lackUnless(s.Transport != client.Stdio, "applies to HTTP") }

func overStdio(s *subject) string { return lackUnless(s.Transport == client.Stdio, "applies to stdio") }

func streamable(s *subject) string {
	return lackUnless(s.Transport == client.HTTP, "applies to Streamable HTTP")
}

// A finding is what a rule has to say. The zero finding says that it holds.
type finding struct {
	// status is lowered to the level that the rule has for this server.
	status report.Status
	text   string
	about  reply
}

func (f finding) on(r reply) finding {
	f.about = r
	return f
}

func skip(why string) finding { return finding{status: report.Skipped, text: why} }

// breach is a finding at the rule's own level, doubt one that cannot be an error, and remark one that is advice.
func breach(format string, args ...any) finding {
	return finding{status: report.Failed, text: fmt.Sprintf(format, args...)}
}

func doubt(format string, args ...any) finding {
	return finding{status: report.Warning, text: fmt.Sprintf(format, args...)}
}

func remark(format string, args ...any) finding {
	return finding{status: report.Advice, text: fmt.Sprintf(format, args...)}
}

func severity(status report.Status) int {
	return slices.Index([]report.Status{report.Advice, report.Warning, report.Failed}, status)
}

func milder(a, b report.Status) report.Status {
	if severity(a) < severity(b) {
		return a
	}
	return b
}
