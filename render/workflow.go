package render

import "strings"

// defuse keeps a log from giving orders to GitHub Actions, whose runner obeys
// a line that starts with "::", and "##[" anywhere.
func defuse(text string) string {
	text = defuseJSON(text)
	if !strings.Contains(text, "::") {
		return text
	}
	var b strings.Builder
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			line = strings.Replace(line, "::", `\::`, 1)
		}
		b.WriteString(line)
	}
	return b.String()
}

// defuseJSON leaves the meaning of JSON as it is.
func defuseJSON(text string) string { return strings.ReplaceAll(text, "##[", `##\u005b`) }
