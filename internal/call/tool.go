package call

import (
	"context"
	"errors"
	"fmt"

	"mcpdig/internal/client"
	"mcpdig/internal/items"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
)

// Tool calls a tool, with arguments typed by its schema. The call goes out even
// if the tool is not listed; an error means that it was refused, unsent.
func (s *Session) Tool(ctx context.Context, name string, arguments items.Items) (Outcome, error) {
	return s.ToolWith(ctx, named(name, ""), arguments)
}

// ToolWith is Tool for a call with more params than the tool's name.
func (s *Session) ToolWith(ctx context.Context, params rawjson.Value, arguments items.Items) (Outcome, error) {
	j, name := s.newJob(client.Request{Method: mcp.CallTool}), params.Get("name").Str
	j.name = name
	if j.listAhead(ctx, arguments.Ambiguous()); !j.connect(ctx) {
		return j.finish(j.outcome()), nil
	}
	if err := j.describeTool(ctx, name, arguments.Ambiguous()); err != nil {
		return Outcome{}, invalidTool(name, err)
	}
	j.request.Params = params.With("arguments", arguments.Build(schema.New(j.tool.InputSchema)))
	if j.augments = true; j.wantsTask() || j.config.Tasks.Detach {
		j.askForTask(ctx)
	}
	return j.finish(j.run(ctx)), nil
}

func invalidTool(name string, why error) error {
	return fmt.Errorf("the tool %q is invalid: %w\nthe specification has clients refuse it; `mcpdig rpc SERVER tools/call` sends it all the same", name, why)
}

// describeTool gives the job what the listing says of its tool. A list past its
// time may supply headers, since the server corrects those, but nothing is
// refused or warned of on its word.
func (j *job) describeTool(ctx context.Context, name string, current bool) error {
	j.options.ToolNames = func() []string { return j.tools(ctx, true).names() }
	j.options.CheckOutput = func(structured rawjson.Value) error {
		err := checkOutput(j.tool, structured)
		if err != nil && !errors.Is(err, errUnchecked) {
			if tool := j.tools(ctx, true).find(name); tool.OutputSchema != j.tool.OutputSchema {
				return checkOutput(tool.Tool, structured)
			}
		}
		return err
	}
	err := j.useTool(j.tools(ctx, current).find(name))
	if err != nil {
		err = j.useTool(j.tools(ctx, true).find(name))
	}
	return err
}

func (j *job) useTool(tool listedTool) error {
	j.tool, j.request.Mirrors = tool.Tool, tool.mirrors
	return tool.invalid
}

// refreshMirrors reads the tool's header annotations anew, after the server found a mismatch.
func (j *job) refreshMirrors(ctx context.Context) bool {
	return j.request.Method != mcp.CallTool || j.useTool(j.fetchTools(ctx).find(j.request.Params.Get("name").Str)) == nil
}

// maxChecked bounds what is validated, which takes sixty times a value's size in memory.
const maxChecked = 2 << 20

var errUnchecked = errors.New("structuredContent is larger than 2 MiB, so it was not compared with the tool's outputSchema")

func checkOutput(tool mcp.Tool, structured rawjson.Value) error {
	switch {
	case tool.OutputSchema == "" || tool.OutputSchema == "null":
		return nil
	case structured == "":
		return errors.New("the tool has an outputSchema, but the result has no structuredContent")
	case len(structured) > maxChecked:
		return errUnchecked
	}
	return schema.New(tool.OutputSchema).Validate(structured)
}

// Describe returns what the server says of a tool now: the zero Tool if it
// lists none of that name, and the failure if it cannot be reached. It is not recorded.
func (s *Session) Describe(ctx context.Context, name string) (mcp.Tool, *Outcome) {
	j := s.newJob(client.Request{Method: mcp.ListTools})
	if !j.connect(ctx) {
		return mcp.Tool{}, new(j.outcome())
	}
	return j.fetchTools(ctx).find(name).Tool, nil
}
