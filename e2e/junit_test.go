package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/joshdk/go-junit"
)

func TestJUnitIsReadByAnotherParser(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.write("up.yaml", `server: demo
tests:
  - {name: passes, call: echo, args: {message: hi}}
  - {name: "<fails> & ]]>", call: echo, args: {message: "</failure>"}, expect: {data: ho}}
  - {name: waits, call: echo, skip: not yet}
`)
	u.write("down.yaml", "server: stdio:no-such-program\ntests:\n  - {name: is down, call: t}\n")
	u.run("test", "up.yaml", "down.yaml", "--junit", "reports/junit.xml").exits(1)

	suites, err := junit.IngestFile(filepath.Join(u.dir, "reports", "junit.xml"))
	must(t, err)
	var got []string
	for _, suite := range suites {
		for _, test := range suite.Tests {
			got = append(got, test.Name+": "+string(test.Status))
		}
	}
	if got, want := strings.Join(got, ", "), "passes: passed, <fails> & ]]>: failed, waits: skipped, is down: error"; got != want {
		t.Fatalf("the parser read %q, want %q", got, want)
	}
	if failure := suites[0].Tests[1].Error.Error(); !strings.Contains(failure, "up.yaml:4") || !strings.Contains(failure, `"</failure>"`) {
		t.Errorf("the failure is %q", failure)
	}
}
