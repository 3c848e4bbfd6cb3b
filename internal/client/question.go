package client

import (
	"cmp"
	"fmt"

	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/wire"
)

// undeclared says what a question takes for granted that the client did not declare, or returns "".
func (c *Client) undeclared(question wire.Message) string {
	params := question.Params
	switch mode := cmp.Or(params.Get("mode").Str, "form"); {
	case question.Method == mcp.Elicit && c.capabilities(mcp.Legacy).Member(Elicitation).Member(mode) == "":
		return fmt.Sprintf("the elicitation mode %.40q", c.config.Secrets.Shown(mode))
	case question.Method == mcp.Sample && (params.Get("tools").IsArray() || params.Get("toolChoice").IsObject()):
		return "sampling with tools"
	}
	return ""
}

// relate has a result name the task that the question came from, if any.
func relate(outcome rawjson.Member, question wire.Message) rawjson.Member {
	if task := question.Meta(mcp.MetaRelatedTask); task.IsObject() && outcome.Key == "result" {
		outcome.Value = outcome.Value.With("_meta", rawjson.Value("").With(mcp.MetaRelatedTask, rawjson.Value(task.Raw)))
	}
	return outcome
}
