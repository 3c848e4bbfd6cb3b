package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

func init() {
	programs["sdk-server"] = func() {
		if err := newSDKServer().Run(context.Background(), &sdk.StdioTransport{}); err != nil {
			log.Fatal(err)
		}
	}
}

type sdkTerms struct {
	A int `json:"a"`
	B int `json:"b"`
}

type sdkSum struct {
	Sum int `json:"sum"`
}

// newSDKServer returns a server whose protocol code is not ours.
func newSDKServer() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "sdk-peer", Version: "1.0.0"}, &sdk.ServerOptions{PageSize: 2})
	sdk.AddTool(server, &sdk.Tool{Name: "add"},
		func(_ context.Context, _ *sdk.CallToolRequest, terms sdkTerms) (*sdk.CallToolResult, sdkSum, error) {
			return nil, sdkSum{terms.A + terms.B}, nil
		})
	sdk.AddTool(server, &sdk.Tool{Name: "fail"},
		func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
			return nil, nil, errors.New("the disk is full")
		})
	sdkAsks(server, "ask_name", &sdk.ElicitParams{Message: "Which team?", RequestedSchema: json.RawMessage(
		`{"type":"object","required":["team"],"properties":{"team":{"type":"string"},"seats":{"type":"integer","default":3}}}`)})
	sdkAsks(server, "ask_roots", &sdk.ListRootsParams{})   //nolint:staticcheck // servers still ask
	sdkAsks(server, "ask_model", &sdk.CreateMessageParams{ //nolint:staticcheck // servers still ask
		MaxTokens: 10, SystemPrompt: "Be brief.",
		Messages: []*sdk.SamplingMessage{{Role: "user", Content: &sdk.TextContent{Text: "Name a colour."}}}, //nolint:staticcheck // as above
	})

	read := func(_ context.Context, r *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: r.Params.URI, Text: "text of " + r.Params.URI}}}, nil
	}
	server.AddResource(&sdk.Resource{Name: "readme", URI: "notes://readme"}, read)
	server.AddResourceTemplate(&sdk.ResourceTemplate{Name: "page", URITemplate: "notes://pages/{id}"}, read)
	server.AddPrompt(&sdk.Prompt{Name: "review", Arguments: []*sdk.PromptArgument{{Name: "pages", Required: true}}},
		func(_ context.Context, r *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
			text := &sdk.TextContent{Text: "Review " + r.Params.Arguments["pages"] + " pages."}
			return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{{Role: "user", Content: text}}}, nil
		})
	return server
}

// sdkAsks adds a tool that returns the answer to its question. The SDK asks in the way of each era.
func sdkAsks(server *sdk.Server, name string, question sdk.InputRequest) {
	sdk.AddTool(server, &sdk.Tool{Name: name},
		func(_ context.Context, r *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, any, error) {
			if answer, ok := r.Params.InputResponses["q"]; ok {
				return nil, answer, nil
			}
			return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"q": question}}, nil, nil
		})
}

func serveSDK(t *testing.T, server *sdk.Server, options sdk.StreamableHTTPOptions) string {
	return serveSDKHandler(t, sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &options))
}

func serveSDKHandler(t *testing.T, handler http.Handler) string {
	listener := httptest.NewServer(handler)
	t.Cleanup(listener.Close)
	return listener.URL
}

func TestOfficialSDKServers(t *testing.T) {
	t.Parallel()
	streamable := func(options sdk.StreamableHTTPOptions) string { return serveSDK(t, newSDKServer(), options) }
	oldSSE := serveSDKHandler(t, sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return newSDKServer() }, nil))
	for _, peer := range []struct{ name, server, flag, revision string }{
		{"stateless SSE", streamable(sdk.StreamableHTTPOptions{Stateless: true}), "", "2026-07-28"},
		{"stateless JSON", streamable(sdk.StreamableHTTPOptions{Stateless: true, JSONResponse: true}), "", "2026-07-28"},
		{"stateful SSE", streamable(sdk.StreamableHTTPOptions{}), "", "2025-11-25"},
		{"stateful JSON", streamable(sdk.StreamableHTTPOptions{JSONResponse: true}), "", "2025-11-25"},
		{"old SSE", oldSSE, "", "2025-11-25"},
		{"stdio", "stdio:sdk-server", "", "2026-07-28"},
		{"older stdio", "stdio:sdk-server", "--protocol=2025-06-18", "2025-06-18"},
	} {
		t.Run(peer.name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			run := func(command string, rest ...string) result {
				args := append([]string{command, peer.server, "--json"}, rest...)
				if peer.flag != "" {
					args = append(args, peer.flag)
				}
				return u.run(args...).has("protocol", peer.revision)
			}
			browseSDK(run)
			callSDK(run)
		})
	}
}

func browseSDK(run func(string, ...string) result) {
	run("info").exits(0).shows("sdk-peer")
	run("tools").exits(0).has("data.#.name|@ugly", `["add","ask_model","ask_name","ask_roots","fail"]`)
	run("resources").exits(0).shows("notes://readme", "notes://pages/{id}")
	run("read", "notes://pages/{id}", "id=7").exits(0).has("result.contents.0.text", "text of notes://pages/7")
	run("read", "notes://missing").exits(5).has("ran", "no")
	run("prompts").exits(0).has("data.0.name", "review")
	run("prompt", "review", "pages=12").exits(0).has("result.messages.0.content.text", "Review 12 pages.")
}

func callSDK(run func(string, ...string) result) {
	run("call", "add", "a=2", "b=40").exits(0).has("data.sum", "42", "ran", "yes", "warnings", "")
	run("call", "add", "a=two", "b=40").exits(3).has("class", "tool_error", "ran", "no", "next", "fix")
	run("call", "fail").exits(3).has("message", "the disk is full", "ran", "yes")
	run("call", "ask_nam").exits(5).has("code", "invalid_params", "ran", "no").shows("Did you mean ask_name?")
	run("call", "ask_name").exits(7).shows("Which team?", "--answer")
	run("call", "ask_name", "--decline").exits(0).has("data.action", "decline")
	run("call", "ask_name", "--answer", "team=billing").exits(0).
		has("data.action", "accept", "data.content.team", "billing", "data.content.seats", "3")
}
