package call

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"mcpdig/internal/cache"
	"mcpdig/internal/client"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/secret"
	"mcpdig/internal/wire"
)

func (l *Listener) heard(m wire.Message) {
	e := Event{Kind: EventNotification, Method: m.Method, Params: m.Params}
	switch m.Method {
	case mcp.ToolsChanged:
		l.toolsChanged()
		e.Kind = EventListChanged
	case mcp.ResourcesChanged, mcp.PromptsChanged:
		e.Kind = EventListChanged
	case mcp.ResourceUpdated:
		e.Kind, e.URI = EventResourceUpdated, m.Params.Get("uri").Str
	case mcp.Log:
		e.Kind = EventLog
	}
	if m.Params != "" && !rawjson.Valid(string(m.Params)) {
		e.Kind, e.Params, e.Message = EventNotification, "", "its params are not JSON"
	}
	l.tell(e)
}

// toolsChanged spares later commands the stale list too.
func (l *Listener) toolsChanged() {
	if l.config.Cache != nil && !l.knownTools().Fetched.IsZero() {
		l.config.Cache.KeepListing(mcp.ListTools, cache.Listing{})
	}
	l.ForgetTools()
}

// agreed says what the server will tell of and, unless that is as before, what not.
func (l *Listener) agreed(a client.Agreement) {
	l.mu.Lock()
	before := l.agreement
	if !a.Empty() {
		l.agreement, l.since = &a, time.Now()
	}
	l.mu.Unlock()

	if !a.Empty() {
		message := "for " + strings.Join(topics(a), "; ")
		if before != nil {
			l.toolsChanged()
			message = "again " + message + "; events may have been missed"
		}
		l.tell(Event{Kind: EventListening, Params: rawjson.Marshal(a.Filter), Message: message})
	}
	if before == nil || !reflect.DeepEqual(before.Filter, a.Filter) {
		l.tellRefusals(a)
	}
}

func topics(a client.Agreement) []string {
	var topics []string
	if lists := a.Lists(); lists != nil {
		topics = append(topics, "changes to the list of "+strings.Join(lists, ", "))
	}
	for _, uri := range a.URIs {
		topics = append(topics, "updates of "+secret.URL(uri))
	}
	if a.Logs {
		topics = append(topics, "log messages")
	}
	return topics
}

// tellRefusals passes over the lists that the server does not have.
func (l *Listener) tellRefusals(a client.Agreement) {
	silent := slices.DeleteFunc(mcp.Filter{Tools: true, Resources: true, Prompts: true}.Lists(), func(list string) bool {
		return slices.Contains(a.Lists(), list) || !a.Server.Capabilities.Get(list).Exists()
	})
	if len(silent) > 0 {
		l.tell(Event{Kind: EventRefused, Message: "the server will not tell of changes to the list of " + strings.Join(silent, ", ")})
	}
	for _, uri := range l.uris {
		if slices.Contains(a.URIs, uri) {
			continue
		}
		message := "the server will not tell of updates of " + secret.URL(uri)
		if reason := a.Reasons[uri]; reason != "" {
			message += ": " + reason
		}
		l.tell(Event{Kind: EventRefused, URI: uri, Message: message})
	}
}

func (l *Listener) tell(e Event) {
	h := hider{secrets: l.config.Secrets}
	e.Method, e.URI, e.Message = h.text(e.Method), h.text(secret.URL(e.URI)), h.text(e.Message)
	e.Params = rawjson.Value(h.text(secret.JSON(string(e.Params))))
	l.mu.Lock()
	defer l.mu.Unlock()
	e.Time = time.Now()
	l.emit(e)
}
