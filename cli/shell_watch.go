package cli

import (
	"context"
	"sync"

	"mcpdig/internal/call"
	"mcpdig/internal/client"
	"mcpdig/internal/mcp"
	"mcpdig/internal/verdict"
	"mcpdig/render"
)

// A watcher tells of what happens on a shell's connection between its lines.
type watcher struct {
	held *session
	// config is the shell's own.
	config call.Config
	print  *render.Printer

	mu sync.Mutex
	// ended belongs to the connection that was last seen, and told is set once its end has been.
	ended <-chan struct{}
	told  bool
	stdio bool
	// listening is nil while there is no listener.
	listening *listener
}

type listener struct {
	cancel func()
	done   chan struct{}
	// again is set, before done is closed, if another try may fare better.
	again bool
}

// resume watches the present connection, which a line may have opened anew.
func (w *watcher) resume(ctx context.Context) {
	w.tellIfEnded()
	server, ended := w.held.Connection()
	w.mu.Lock()
	defer w.mu.Unlock()
	if ended != w.ended && ended != nil {
		w.ended, w.told, w.stdio = ended, false, server.Transport == client.Stdio
		go func() {
			<-ended
			w.tellIfEnded()
		}()
	}
	if !w.told && !isClosed(ended) && announcesChanges(server) && (w.listening == nil || isClosed(w.listening.done) && w.listening.again) {
		w.listening = w.listen(ctx)
	}
}

func announcesChanges(server mcp.Server) bool {
	for _, list := range []string{"tools", "prompts", "resources"} {
		if server.Capabilities.Get(list + ".listChanged").Bool() {
			return true
		}
	}
	return false
}

// listen uses the token that there is, and never asks for one: the person is typing.
func (w *watcher) listen(ctx context.Context) *listener {
	ctx, cancel := context.WithCancel(ctx)
	l := &listener{cancel: cancel, done: make(chan struct{})}
	config := w.config
	config.Authorizer, config.Notice, config.Client.Notify = nil, nil, w.held.config.Client.Notify
	subscribed := w.held.With(config).Subscribe(nil, w.show) // before the prompt, so that nothing after it is missed
	go func() {
		defer close(l.done)
		l.again = subscribed.Listen(ctx).Verdict.Class == verdict.TransportError
	}()
	return l
}

// show leaves logs and progress to the line that they belong to.
func (w *watcher) show(e call.Event) {
	if e.Method == "notifications/tools/list_changed" {
		w.held.ForgetTools()
	}
	if e.FromServer() && e.Kind != call.EventLog && e.Method != mcp.Progress {
		w.print.EventNotice(e)
	}
}

// tellIfEnded also stops the listener, so that only a command starts the server again.
func (w *watcher) tellIfEnded() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.told || !isClosed(w.ended) {
		return
	}
	w.told = true
	w.stopListening()
	w.held.ForgetTools()
	if w.stdio {
		w.print.Warn("the server has ended, and its state is lost\nthe next command starts it again")
	} else {
		w.print.Warn("the server's stream has ended, and the session with it\nthe next command opens a new one")
	}
}

// pause stops listening until resume.
func (w *watcher) pause() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopListening()
}

// stop is for the end of the shell, when the end of the server is no news.
func (w *watcher) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.told = true
	w.stopListening()
}

func (w *watcher) stopListening() {
	if w.listening != nil {
		w.listening.cancel()
		<-w.listening.done
		w.listening = nil
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
