package e2e

import (
	"testing"

	"mcpdig/internal/mcp"
)

func TestStdioReplyWithNoLineBreak(t *testing.T) {
	type output struct {
		cut  int
		want []string
	}
	eachCase(t, map[string]output{
		"whole":     {0, []string{"data", "done", "ran", "yes"}},
		"cut short": {1, []string{"code", "timeout", "ran", "maybe"}},
	}, func(t *testing.T, o output) {
		s := newScripted(t, mcp.Modern).on(mcp.CallTool, func(x *turn) {
			reply := x.reply("result", textResult("done"))
			x.write(reply[:len(reply)-o.cut])
		})
		callT(t, s.stdio(), "--timeout", shortTimeout.String()).has(o.want...).has("warnings.0.code", "line_unterminated")
	})
}

// With the listing remembered, the call follows the notification at once, and the error may be for either.
func TestErrorWithNoIDIsShownButRefusesNothing(t *testing.T) {
	t.Parallel()
	refuse := replyHTTP(0, `{"jsonrpc":"2.0","id":null,"error":{"code":-32600,"message":"what is this?"}}`)
	s := newScripted(t, mcp.Legacy).on(mcp.CallTool, usually, refuse)
	u, server := newUser(t), s.stdio()
	u.run("call", server, "t").exits(0)
	u.run("call", server, "t", "--json", "--timeout", shortTimeout.String()).
		has("code", "timeout", "ran", "maybe", "warnings.0.code", "unclaimed_error").shows("what is this?")
}

func TestRefusedEndOfTheHandshakeIsNamed(t *testing.T) {
	t.Parallel()
	s := newScripted(t, mcp.Legacy).on(mcp.Initialized, replyHTTP(405, ""))
	callT(t, s.http()).exits(6).has("code", "http_405", "ran", "no").shows(mcp.Initialized).hides("ends in /mcp")
	s.gotTimes(mcp.CallTool, 0)
}
