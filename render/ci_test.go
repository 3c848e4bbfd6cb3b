package render

import (
	"encoding/xml"
	"strings"
	"testing"

	"mcpdig/internal/report"
	"mcpdig/internal/secret"
	"mcpdig/internal/verdict"
)

func TestServerTextStaysTextInCIReports(t *testing.T) {
	const token, hostile = "planted-credential-1", "a,b: 100%\r\n::stop-commands::x ]]></failure>\x1b[2J\x00\xff\ufffe planted-credential-1"
	secrets := new(secret.Set)
	secrets.Add(token)
	var stderr strings.Builder
	p := New(Stream{}, Stream{Writer: &stderr}, false, secrets)
	r := report.Of(report.Suite{Name: hostile, File: "a,b.yaml", Cases: []report.Case{
		{Name: hostile, Status: report.Failed, Line: 3, Misses: []verdict.Expectation{{Path: "data", Expected: "= 1", Actual: "2", Line: 5}},
			Reply: &report.Reply{Class: verdict.ToolError, Message: hostile, Hint: hostile, RequestID: "req-42"}},
		{Name: "down", Status: report.Outage, Message: hostile},
		{Name: "fine", Status: report.Passed},
		{Name: "later", Status: report.Skipped, Message: hostile},
	}})

	var parsed struct {
		Tests    int      `xml:"tests,attr"`
		Failures []string `xml:"testsuite>testcase>failure"`
		Errors   []string `xml:"testsuite>testcase>error"`
	}
	text := p.JUnit(r)
	if err := xml.Unmarshal(text, &parsed); err != nil || parsed.Tests != 4 || len(parsed.Failures) != 1 || len(parsed.Errors) != 1 {
		t.Fatalf("%v, %+v from %s", err, parsed, text)
	}
	if failure := parsed.Failures[0]; !strings.Contains(failure, "a,b.yaml:5") || !strings.Contains(failure, "req-42") {
		t.Errorf("the failure lacks its place or its request: %s", failure)
	}

	p.Annotations(r)
	lines := strings.Split(strings.TrimSuffix(stderr.String(), "\n"), "\n")
	if len(lines) != 2 || !strings.HasPrefix(lines[0], "::error file=a%2Cb.yaml,line=5,title=a%2Cb%3A 100%25 %3A%3Astop") {
		t.Errorf("annotations: %q", lines)
	}
	if all := string(text) + stderr.String(); strings.Contains(all, token) || strings.ContainsAny(all, "\x1b\x00\r") {
		t.Errorf("a credential or a control code got through: %q", all)
	}
}
