package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// manual returns the text of each page, by its path.
func manual(t *testing.T) map[string]string {
	top, _ := filepath.Glob("../*.md")
	docs, _ := filepath.Glob("../docs/*.md")
	pages := map[string]string{}
	for _, path := range append(top, docs...) {
		text, err := os.ReadFile(path)
		must(t, err)
		pages[path] = string(text)
	}
	return pages
}

// bash runs a script as the user would, and stops at the first command that fails.
func (u *user) bash(script string) result {
	u.t.Helper()
	p := &process{Cmd: u.command("-e", "-x", "-o", "pipefail", "-c", script), t: u.t}
	var err error
	p.Path, err = exec.LookPath("bash")
	must(u.t, err)
	p.Stdout, p.Stderr = &p.stdout, &p.stderr
	must(u.t, p.Start())
	r := p.wait()
	r.stderr = r.stderr[max(0, len(r.stderr)-1500):] // the end says which command it was
	return r
}

// TestTheManualsCommandsWork runs each page's sh blocks in order, in a folder of its own. A line
// that ends in "# exit N" must exit so. What needs more than the demo server is in bash blocks.
func TestTheManualsCommandsWork(t *testing.T) {
	t.Parallel()
	block, failing := regexp.MustCompile("(?ms)^```sh\n(.*?)^```"), regexp.MustCompile(`(?m)^(.*?)\s+# exit (\d+).*$`)
	ran := 0
	for path, text := range manual(t) {
		var script strings.Builder
		for _, found := range block.FindAllStringSubmatch(text, -1) {
			script.WriteString(failing.ReplaceAllString(found[1], `code=0; $1 || code=$$?; test $$code = $2`))
			ran++
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			newUser(t).bash(script.String()).exits(0)
		})
	}
	if ran == 0 {
		t.Error("the manual has no sh blocks")
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	link, heading := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`)
	unlinkable := regexp.MustCompile(`[^\w -]`)
	pages := manual(t)
	anchors := map[string]bool{}
	for path, text := range pages {
		for _, found := range heading.FindAllStringSubmatch(text, -1) {
			anchors[path+"#"+strings.ReplaceAll(unlinkable.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-")] = true
		}
		if name := strings.TrimPrefix(path, "../"); name != "README.md" && !strings.Contains(pages["../README.md"], "("+name+")") {
			t.Errorf("the README does not lead to %s", name)
		}
	}
	for path, text := range pages {
		for _, found := range link.FindAllStringSubmatch(text, -1) {
			target := path
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(path), found[1])
			}
			if _, err := os.Stat(target); err != nil || found[2] != "" && !anchors[target+"#"+found[2]] {
				t.Errorf("%s links to %s, which is not there", path, found[0][1:])
			}
		}
	}
}

func TestEveryCommandsHelpHasExamples(t *testing.T) {
	t.Parallel()
	u, listed := newUser(t), regexp.MustCompile(`(?m)^  ([a-z]+) {2,}[A-Z]`)
	visited := 0
	var visit func(path ...string)
	visit = func(path ...string) {
		visited++
		help := u.run(append(path, "--help")...).exits(0).shows("Examples:\n  ").stdout
		_, below, _ := strings.Cut(help, "Examples:")
		for _, found := range listed.FindAllStringSubmatch(below, -1) {
			if found[1] != "help" && len(path) < 2 {
				visit(append(slices.Clip(path), found[1])...)
			}
		}
	}
	if visit(); visited < 30 {
		t.Errorf("only %d commands were found", visited)
	}
}
