package e2e

import (
	"fmt"
	"strings"
	"testing"

	"mcpdig/internal/mcp"
)

const payTool = `{"name":"pay","description":"Move money","inputSchema":{"type":"object","required":["to","cents"],"properties":{
"to":{"type":"string"},"cents":{"type":"integer"},"memo":{"type":"string"},"speed":{"enum":["slow","fast"],"default":"slow"},"password":{"type":"string"}}}}`

func TestGuidedCallShowsTheCommandThatRepeatsIt(t *testing.T) {
	t.Parallel()
	s, u := newScripted(t, mcp.Modern).lists(`{"name":"peek"},`+payTool), newUser(t)
	url := s.http()
	u.onTerminal("call", url).expect("2 tools", "peek").
		answer("Tool (", "pa").expect("1 tool").answer("Tool (", "1").
		answer("to: ", "@ops team").answer("cents: ", "many").expect("not of type").answer("cents: ", "9007199254740993").
		answer("memo: ", "").answer("speed (", "").answer("password: ", "hunter2").
		expect(`pay 'to:="@ops team"' cents=9007199254740993 'password=[hidden]'`).
		answer("Send it? [y/N]", "y").wait().exits(0).shows("done")
	u.run("call", url, "pay", `to:="@ops team"`, "cents=9007199254740993", "password=hunter2").exits(0)
	for _, call := range s.gotTimes(mcp.CallTool, 2) {
		if got, want := call.get("params.arguments").Raw, `{"to":"@ops team","cents":9007199254740993,"password":"hunter2"}`; got != want {
			t.Errorf("the arguments are %s, want %s", got, want)
		}
	}
}

func TestGuidedCallSendsNothingUnlessToldTo(t *testing.T) {
	t.Parallel()
	s, u := newScripted(t, mcp.Modern).lists(payTool), newUser(t)
	url := s.http()
	given := []string{"call", url, "pay", "-i", "to=x", "cents=1", "memo=m", "speed=fast", "--yes"}
	u.onTerminal(given...).answer("password: ", "").answer("[y/N]", "").wait().exits(2).shows("nothing was sent").hides("cents: ")
	u.onTerminal(given...).expect("password: ").press("\x04").wait().exits(2)
	u.onTerminal("call", url).expect("Tool (").press("\x03").wait().exits(2)
	u.run(given...).exits(2).shows("needs a terminal")
	u.run("call", url).exits(2).shows("TOOL is missing")
	s.gotTimes(mcp.CallTool, 0)
}

func TestManyToolsStayReadable(t *testing.T) {
	t.Parallel()
	var tools []string
	for i := range 500 {
		tools = append(tools, fmt.Sprintf(`{"name":"tool_%03d","description":"After tool_%03d. %s","annotations":{"readOnlyHint":%t}}`,
			i, i+1, strings.Repeat("Words. ", 50), i%100 == 0))
	}
	u, url := newUser(t), newScripted(t, mcp.Modern).lists(strings.Join(tools, ",")).http()
	if screen := u.onTerminal("tools", url).wait().exits(0).shows("--search").stderr; strings.Count(screen, "\n") > 510 {
		t.Errorf("500 tools take %d lines", strings.Count(screen, "\n"))
	}
	u.run("tools", url, "-s", "TOOL_007", "--json").has("data.#.name", `["tool_007","tool_006"]`)
	u.run("tools", url, "-s", "read-only words", "--json").has("data.#", "5")
	u.onTerminal("call", url).expect("and 470 more").answer("Tool (", "tool_400").wait().exits(0).shows("done")
}
