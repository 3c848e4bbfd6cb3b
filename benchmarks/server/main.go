// Command server is the peer of the benchmarks: the official Go SDK with its
// defaults, stateless. It prints its URL.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func main() {
	stdio := flag.Bool("stdio", false, "serve over stdin and stdout")
	stateful := flag.Bool("stateful", false, "keep sessions, as a 2025 server does")
	repeats := flag.Bool("canned", false, "answer a request seen before with the same bytes")
	tools := flag.Int("tools", 0, "list this many more tools")
	roundTrip := flag.Duration("rtt", 0, "delay each round trip by this much")
	flag.Parse()
	server := newServer(*tools)
	if *stdio {
		_ = server.Run(context.Background(), &mcp.StdioTransport{}) // it ends when the client leaves
		return
	}
	listener := listen()
	address := listener.Addr().String()
	if *roundTrip > 0 {
		address = delayed(address, *roundTrip)
	}
	fmt.Printf("http://%s/mcp\n", address)
	var handler http.Handler = mcp.NewStreamableHTTPHandler(
		func(*http.Request) *mcp.Server { return server }, &mcp.StreamableHTTPOptions{Stateless: !*stateful})
	if *repeats {
		handler = canned(handler)
	}
	log.Fatal(http.Serve(listener, handler))
}

func listen() net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	return listener
}

type message struct {
	Message string `json:"message"`
}

func text(s string) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: s}}}
}

func newServer(moreTools int) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "benchmark", Version: "1"}, nil)
	echo := func(_ context.Context, _ *mcp.CallToolRequest, m message) (*mcp.CallToolResult, any, error) {
		return text(m.Message), nil, nil
	}
	mcp.AddTool(server, &mcp.Tool{Name: "echo", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}, echo)
	for i := range moreTools {
		mcp.AddTool(server, &mcp.Tool{Name: fmt.Sprintf("tool_%04d", i), Description: strings.Repeat("It does one thing well. ", 20)}, echo)
	}
	// Each reply is about 11 MB on the wire.
	for name, build := range map[string]func() *mcp.CallToolResult{
		"prose": func() *mcp.CallToolResult {
			return text(strings.Repeat("A line of a long report, with no markup in it at all.\n", 200_000))
		},
		"rows": func() *mcp.CallToolResult { return text(rows(85_000)) },
		"structured": func() *mcp.CallToolResult {
			result := text(rows(46_000))
			result.StructuredContent = json.RawMessage(rows(46_000))
			return result
		},
		"indented": func() *mcp.CallToolResult {
			indented, _ := json.MarshalIndent(json.RawMessage(rows(33_000)), "", "  ")
			result := text(string(indented))
			result.StructuredContent = json.RawMessage(rows(33_000))
			return result
		},
	} {
		result := sync.OnceValue(build)
		server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return new(*result()), nil })
	}
	return server
}

func rows(count int) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(`{"id":%d,"name":"customer-%[1]d","email":"c%[1]d@example.org","balance":%[1]d.25,"tags":["a","b"],"ok":true}`, i)
	}
	return fmt.Sprintf(`{"items":[%s],"total":%d}`, strings.Join(items, ","), count)
}
