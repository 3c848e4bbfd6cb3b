// Package mcp holds the protocol's vocabulary: revisions, method names, error
// codes and the shapes that servers list.
package mcp

import (
	"slices"

	"mcpdig/internal/rawjson"
)

// Modern is the revision with no handshake, and Legacy the last one with one.
const (
	Modern = "2026-07-28"
	Legacy = "2025-11-25"
)

// Revisions lists the revisions that mcpdig speaks, newest first.
var Revisions = []string{Modern, Legacy, "2025-06-18", "2025-03-26", "2024-11-05"}

// IsModern reports whether a revision carries its metadata in each request.
func IsModern(revision string) bool { return revision >= Modern }

// Newest returns the newest revision in offered that mcpdig speaks, or "".
func Newest(offered []string) string {
	for _, revision := range Revisions {
		if slices.Contains(offered, revision) {
			return revision
		}
	}
	return ""
}

// Methods.
const (
	Discover      = "server/discover"
	Initialize    = "initialize"
	Initialized   = "notifications/initialized"
	Ping          = "ping"
	SetLogLevel   = "logging/setLevel"
	Complete      = "completion/complete"
	ListTools     = "tools/list"
	CallTool      = "tools/call"
	ListResources = "resources/list"
	ListTemplates = "resources/templates/list"
	ReadResource  = "resources/read"
	ListPrompts   = "prompts/list"
	GetPrompt     = "prompts/get"
	Elicit        = "elicitation/create"
	Sample        = "sampling/createMessage"
	ListRoots     = "roots/list"
	Progress      = "notifications/progress"
	Log           = "notifications/message"
	Cancelled     = "notifications/cancelled"
)

// ListField maps each listing method to the field of its result that holds the items.
var ListField = map[string]string{
	ListTools:     "tools",
	ListResources: "resources",
	ListTemplates: "resourceTemplates",
	ListPrompts:   "prompts",
}

// JSON-RPC error codes.
const (
	ParseError          = -32700
	InvalidRequest      = -32600
	MethodNotFound      = -32601
	InvalidParams       = -32602
	InternalError       = -32603
	ResourceNotFound    = -32002
	HeaderMismatch      = -32020
	MissingCapability   = -32021
	UnsupportedRevision = -32022
	URLRequired         = -32042
)

// Keys of _meta.
const (
	MetaRevision     = "io.modelcontextprotocol/protocolVersion"
	MetaClientInfo   = "io.modelcontextprotocol/clientInfo"
	MetaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	MetaLogLevel     = "io.modelcontextprotocol/logLevel"
	MetaServerInfo   = "io.modelcontextprotocol/serverInfo"
)

// HTTP headers.
const (
	HeaderRevision    = "Mcp-Protocol-Version"
	HeaderMethod      = "Mcp-Method"
	HeaderName        = "Mcp-Name"
	HeaderParamPrefix = "Mcp-Param-"
	HeaderSession     = "Mcp-Session-Id"
	HeaderRequestID   = "X-Request-Id"
)

// LogLevels lists the levels of a log message, lowest first.
var LogLevels = []string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}

// Server is what a server says about itself, in either era.
type Server struct {
	Name         string        `json:"name,omitempty"`
	Title        string        `json:"title,omitempty"`
	Version      string        `json:"version,omitempty"`
	Protocol     string        `json:"protocol"`
	Supported    []string      `json:"supported_versions,omitempty"`
	Transport    string        `json:"transport"`
	Capabilities rawjson.Value `json:"capabilities,omitempty"`
	Instructions string        `json:"instructions,omitempty"`
}

// A Tool is one item of tools/list.
type Tool struct {
	Name         string        `json:"name"`
	Title        string        `json:"title,omitempty"`
	Description  string        `json:"description,omitempty"`
	InputSchema  rawjson.Value `json:"inputSchema,omitempty"`
	OutputSchema rawjson.Value `json:"outputSchema,omitempty"`
	Annotations  Annotations   `json:"annotations,omitzero"`
	Execution    Execution     `json:"execution,omitzero"`
}

// Annotations are a server's own claims about a tool.
type Annotations struct {
	ReadOnly    bool `json:"readOnlyHint,omitempty"`
	Destructive bool `json:"destructiveHint,omitempty"`
	Idempotent  bool `json:"idempotentHint,omitempty"`
}

// A Resource is one item of resources/list, or of resources/templates/list.
type Resource struct {
	URI         string `json:"uri,omitempty"`
	URITemplate string `json:"uriTemplate,omitempty"`
	Name        string `json:"name,omitempty"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	MIMEType    string `json:"mimeType,omitempty"`
}

// A Prompt is one item of prompts/list.
type Prompt struct {
	Name        string           `json:"name"`
	Title       string           `json:"title,omitempty"`
	Description string           `json:"description,omitempty"`
	Arguments   []PromptArgument `json:"arguments,omitempty"`
}

// A PromptArgument is always a string.
type PromptArgument struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Required    bool   `json:"required,omitempty"`
}
