package call

import (
	"time"

	"mcpdig/internal/rawjson"
)

// An Event is something that happened while listening. It holds no secret.
// Scripts depend on its JSON.
type Event struct {
	Time time.Time `json:"time"`
	Kind string    `json:"kind"`
	// Method is that of the server's notification, and Params are as it sent them.
	// Those of EventListening are the filter that the server agreed to.
	Method string        `json:"method,omitempty"`
	URI    string        `json:"uri,omitempty"`
	Params rawjson.Value `json:"params,omitempty"`
	// Message is our own, for a person.
	Message string `json:"message,omitempty"`
}

// The kinds of event that come from the server.
const (
	EventListChanged     = "list_changed"
	EventResourceUpdated = "resource_updated"
	EventLog             = "log"
	EventNotification    = "notification"
)

// The kinds of event that tell how listening goes.
const (
	EventListening = "listening"
	// EventRefused names something that the server will not tell of.
	EventRefused      = "refused"
	EventReconnecting = "reconnecting"
)

// FromServer reports whether e is a notification, and not a word of our own.
func (e Event) FromServer() bool { return e.Method != "" }
