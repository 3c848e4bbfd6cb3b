package call

import (
	"context"

	"mcpdig/internal/client"
	"mcpdig/internal/items"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
)

// A Repeater makes one tool call any number of times, from any number of goroutines.
type Repeater struct {
	recorded, unrecorded *Session
	name                 string
	tool                 listedTool
	params               rawjson.Value
}

// Repeat connects and types the arguments, once. It fails as Tool does, or with
// the outcome of a server that cannot be reached.
func (s *Session) Repeat(ctx context.Context, name string, arguments items.Items) (*Repeater, *Outcome, error) {
	j := s.newJob(client.Request{Method: mcp.CallTool})
	if j.name = name; !j.connect(ctx) {
		return nil, new(j.finish(j.outcome())), nil
	}
	tool := j.tools(ctx, true).find(name)
	if tool.invalid != nil {
		return nil, nil, invalidTool(name, tool.invalid)
	}
	quiet := s.config
	quiet.Recorder = nil
	return &Repeater{s, s.With(quiet), name, tool, named(name, arguments.Build(schema.New(tool.InputSchema)))}, nil, nil
}

// Call makes the call, and records nothing. It skips what only adds warnings and hints.
func (r *Repeater) Call(ctx context.Context) Outcome {
	j := r.unrecorded.newJob(client.Request{Method: mcp.CallTool, Params: r.params, Mirrors: r.tool.mirrors})
	if j.name, j.tool, j.augments = r.name, r.tool.Tool, true; j.wantsTask() {
		j.askForTask(ctx)
	}
	return j.run(ctx)
}

// Keep records an outcome of Call, and returns an id to find it by.
func (r *Repeater) Keep(outcome Outcome) string {
	j := r.recorded.newJob(client.Request{Method: mcp.CallTool})
	j.name, j.last = r.name, &outcome.Exchanges[len(outcome.Exchanges)-1]
	return j.finish(outcome).Verdict.AnyID()
}
