package e2e

import (
	"strings"
	"testing"

	"mcpdig/internal/mcp"
)

func TestBadInputNamesItsCauseAndSendsNothing(t *testing.T) {
	t.Parallel()
	u, s := newUser(t), newScripted(t, mcp.Modern)
	url := s.http()
	u.write("broken.json", `{"a":`)
	for line, cause := range map[string]string{
		"call URL":                           "TOOL is missing",
		"info URL extra":                     "too many",
		"call URL t bare":                    "bare",
		"call URL t a:={":                    "JSON",
		"call URL t a=@missing":              `\@`,
		"call URL t a:=@broken.json":         "broken.json",
		"call URL t --args [1]":              "object",
		"raw URL @missing":                   "missing",
		"call URL t --jsno":                  "--json",
		"call URL t --timeout 0":             "above zero",
		"call URL t --max-time soon":         "--max-time",
		"call URL t --max-size big":          "--max-size",
		"call URL t --retry -1":              "--retry",
		"call URL t --protocol 2025":         "2025-11-25",
		"call URL t --transport stdio":       "--transport",
		"call URL t --capabilities telepaty": "telepaty",
		"call URL t --envelope brown":        "brown",
		"call URL t --log-level loud":        "loud",
		"call URL t -H nocolon":              "Name: value",
		"call URL t --token-env UNSET":       "UNSET",
		"call URL t --yes --decline":         "--decline",
		"call URL t --answer bare":           "--answer",
		"call URL t --dry-run --curl":        "--curl",
		"call URL t --agent --retry 1":       "--retry",
		"call URL t --cacert broken.json":    "PEM",
		"call URL t --key broken.json":       "--cert",
		"call URL t --save broken.json":      "--save",
		"call stdio: t":                      "no command",
		"call stdio:'open t":                 "not closed",
		"call stdio:a|b t":                   "needs a shell",
	} {
		u.run(strings.Fields(strings.Replace(line, "URL", url, 1))...).exits(2).prints("").shows(cause)
	}
	s.gotTimes("", 0)
}

func TestADryRunIsJSONOnRequest(t *testing.T) {
	t.Parallel()
	s, u := newScripted(t, mcp.Modern), newUser(t)
	url := s.http()
	u.run("call", url, "t", "n:=9007199254740993", "password=x", "--dry-run", "--get", "body.params.arguments").
		exits(0).prints(`{"n":9007199254740993,"password":"[hidden]"}` + "\n")
	u.run("raw", url, "{bad", "--dry-run", "--json", "--get", "body").exits(0).prints(`"{bad"` + "\n")
	s.gotTimes(mcp.CallTool, 0)
}
