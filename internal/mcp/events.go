package mcp

// The methods of listening.
const (
	Listen           = "subscriptions/listen"
	Acknowledged     = "notifications/subscriptions/acknowledged"
	Subscribe        = "resources/subscribe"
	Unsubscribe      = "resources/unsubscribe"
	ToolsChanged     = "notifications/tools/list_changed"
	ResourcesChanged = "notifications/resources/list_changed"
	PromptsChanged   = "notifications/prompts/list_changed"
	ResourceUpdated  = "notifications/resources/updated"
)

// MetaSubscription is the key of _meta that names the request which a notification answers.
const MetaSubscription = "io.modelcontextprotocol/subscriptionId"

// A Filter says what a client wants to hear of, or what a server will tell it.
type Filter struct {
	Tools     bool     `json:"toolsListChanged,omitempty"`
	Resources bool     `json:"resourcesListChanged,omitempty"`
	Prompts   bool     `json:"promptsListChanged,omitempty"`
	URIs      []string `json:"resourceSubscriptions,omitempty"`
}

// Lists names the lists whose changes pass the filter.
func (f Filter) Lists() []string {
	var lists []string
	if f.Tools {
		lists = append(lists, "tools")
	}
	if f.Resources {
		lists = append(lists, "resources")
	}
	if f.Prompts {
		lists = append(lists, "prompts")
	}
	return lists
}

// Empty reports whether nothing passes the filter.
func (f Filter) Empty() bool { return len(f.Lists())+len(f.URIs) == 0 }
