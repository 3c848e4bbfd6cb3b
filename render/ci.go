package render

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"path/filepath"
	"strings"

	"mcpdig/internal/report"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name safe `xml:"name,attr"`
	junitCounts
	Time  string      `xml:"time,attr"`
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name      safe        `xml:"name,attr"`
	ClassName safe        `xml:"classname,attr"`
	File      safe        `xml:"file,attr,omitempty"`
	Line      int         `xml:"line,attr,omitempty"`
	Time      string      `xml:"time,attr"`
	Failure   *junitFault `xml:"failure"`
	Error     *junitFault `xml:"error"`
	Skipped   *junitFault `xml:"skipped"`
	Output    safe        `xml:"system-out,omitempty"`
}

type junitFault struct {
	Message safe `xml:"message,attr"`
	Details safe `xml:",chardata"`
}

// JUnit returns a report as JUnit XML. An outage is an error there, and a warning is a pass with output.
func (p *Printer) JUnit(r report.Report) []byte {
	g := &page{secrets: p.secrets}
	all := junitSuites{junitCounts: countJUnit(r.Suites...)}
	for _, s := range r.Suites {
		suite := junitSuite{Name: g.suiteTitle(s), junitCounts: countJUnit(s), Time: seconds(s.ElapsedMS)}
		for _, c := range s.Cases {
			suite.Cases = append(suite.Cases, g.junitCase(s, c))
		}
		all.Suites = append(all.Suites, suite)
	}
	text, _ := xml.MarshalIndent(all, "", "  ") // strings and numbers always encode
	return fmt.Appendf(nil, "%s%s\n", xml.Header, text)
}

func countJUnit(suites ...report.Suite) junitCounts {
	t := report.Count(suites...)
	return junitCounts{t.Passed + t.Failed + t.Outages + t.Warnings + t.Advice + t.Skipped, t.Failed, t.Outages, t.Skipped}
}

func (g *page) junitCase(s report.Suite, c report.Case) junitCase {
	out := junitCase{Name: g.caseTitle(c), ClassName: g.suiteTitle(s), File: g.word(s.File), Line: c.Line, Time: seconds(c.ElapsedMS)}
	switch c.Status {
	case report.Passed:
	case report.Skipped:
		out.Skipped = &junitFault{Message: g.phrase(c.Message)}
	case report.Failed:
		out.Failure = &junitFault{g.gist(c), g.plainDetails(s, c)}
	case report.Outage:
		out.Error = &junitFault{g.gist(c), g.plainDetails(s, c)}
	case report.Warning, report.Advice:
		out.Output = g.plainDetails(s, c)
	}
	return out
}

func seconds(ms float64) string { return fmt.Sprintf("%.3f", ms/1000) }

func (g *page) suiteTitle(s report.Suite) safe {
	return join(" ", g.address(s.Name), around("(", g.word(s.Protocol), ")"))
}

func (g *page) caseTitle(c report.Case) safe { return join(": ", g.word(c.ID), g.phrase(c.Name)) }

// gist says in one line what went wrong.
func (g *page) gist(c report.Case) safe {
	if len(c.Misses) > 0 && c.Status != report.Outage {
		e := c.Misses[0]
		return "expected " + g.word(e.Path) + " " + g.word(e.Expected) + ", actual: " + g.actual(e)
	}
	if c.Reply != nil {
		return g.phrase(cmp.Or(c.Message, c.Evidence, c.Reply.Message, c.Reply.Code))
	}
	return g.phrase(cmp.Or(c.Message, c.Evidence))
}

func (g *page) plainDetails(s report.Suite, c report.Case) safe {
	details := &page{secrets: g.secrets}
	details.caseDetails(s, c)
	return safe(details.b.String())
}

// Annotations prints GitHub's workflow commands, on stderr so that --json stays whole.
func (p *Printer) Annotations(r report.Report) {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	separators := strings.NewReplacer(":", "%3A", ",", "%2C")
	property := func(name, value safe) safe {
		return around(name+"=", safe(separators.Replace(data.Replace(string(value)))), "")
	}
	commands := map[report.Status]safe{report.Failed: "error", report.Outage: "error", report.Warning: "warning", report.Advice: "notice"}
	p.err(func(g *page) {
		g.workflow = true
		for _, s := range r.Suites {
			for _, c := range s.Cases {
				if commands[c.Status] == "" {
					continue
				}
				line := c.Line
				if len(c.Misses) > 0 {
					line = cmp.Or(c.Misses[0].Line, line)
				}
				properties := join(",", property("file", g.word(filepath.ToSlash(s.File))), property("line", when(line > 0, digits(line))),
					property("title", join(" ", g.caseTitle(c), around("(", g.word(s.Protocol), ")"))))
				g.line("::", commands[c.Status], " ", properties, "::", safe(data.Replace(strings.TrimRight(string(g.plainDetails(s, c)), "\n"))))
			}
		}
	})
}
