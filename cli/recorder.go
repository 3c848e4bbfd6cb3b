package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"mcpdig/internal/history"
	"mcpdig/internal/home"
	"mcpdig/internal/record"
	"mcpdig/internal/secret"
	"mcpdig/internal/shellword"
	"mcpdig/oauth"
)

func historyPath() (string, error) {
	dir, err := home.State()
	return history.Path(dir), err
}

func (a *app) openHistory() (*history.Store, error) {
	path, pathErr := historyPath()
	_, limits, err := a.historyPolicy()
	if err := cmp.Or(pathErr, err); err != nil {
		return nil, err
	}
	store, err := history.Open(path, limits)
	if err != nil {
		return nil, err
	}
	if err := store.Collect(); err != nil {
		a.print.Warn("the latest calls are kept, but cannot be shown now: " + err.Error())
	}
	return store, nil
}

// findRecord looks up one id, as users give it.
func (a *app) findRecord(store *history.Store, id string) (record.Record, error) {
	r, older, err := store.Find(strings.TrimSpace(id))
	switch {
	case errors.Is(err, history.ErrUnknown) && id == history.Last:
		return r, errors.New("the history is empty\nmake a call, or bring one in with `mcpdig import FILE`")
	case errors.Is(err, history.ErrUnknown):
		return r, fmt.Errorf("no call in the history has the id %q\nif it was made elsewhere, `mcpdig import FILE` reads a bundle, a HAR file, a log or curl -v output", id)
	case older > 0:
		a.print.Notice(fmt.Sprintf("%d calls have that id; this is the newest, %s", older+1, r.ID))
	}
	return r, err
}

// loadRecord is findRecord for a command that needs nothing else of the history.
func (a *app) loadRecord(id string) (record.Record, error) {
	store, err := a.openHistory()
	if err != nil {
		return record.Record{}, err
	}
	defer store.Close()
	return a.findRecord(store, id)
}

// A recorder writes calls to the history. Whatever goes wrong, it only warns, and once.
type recorder struct {
	template record.Record
	inbox    *history.Inbox
	warn     func(problem string)
}

// newRecorder returns nil if nothing is to be recorded. Each record takes its
// server, its settings and the kind of its token from template.
func (a *app) newRecorder(template record.Record) *recorder {
	on, limits, _ := a.historyPolicy()
	if !on || a.noHistory || a.unrecorded || a.dryRun || a.curl {
		return nil
	}
	path, err := historyPath()
	if err != nil {
		a.print.Warn("this call will be missing from the history: " + err.Error())
		return nil
	}
	var once sync.Once
	return &recorder{template, history.NewInbox(path, limits), func(problem string) { once.Do(func() { a.print.Warn(problem) }) }}
}

// as returns a recorder on the same history, with another template.
func (r *recorder) as(template record.Record) *recorder { return &recorder{template, r.inbox, r.warn} }

// Record implements call.Recorder.
func (r *recorder) Record(call record.Record, authorization secret.Value) {
	raw := call.Settings.Raw
	call.Server, call.Settings = r.template.Server, r.template.Settings
	call.Settings.Raw = raw
	if !authorization.IsZero() {
		_, token, _ := strings.Cut(authorization.Reveal(), " ")
		call.Token = record.TokenOf(r.template.Token.Kind, oauth.Claims(token))
	}
	if err := r.inbox.Put(call); err != nil {
		r.warn("this call may be missing from the history: " + err.Error())
	}
}

func (r *recorder) close() {
	if err := r.inbox.Close(); err != nil {
		r.warn("the latest calls wait beside the history: " + err.Error())
	}
}

// recordTemplate holds what the records of one connection have in common.
func (a *app) recordTemplate(c connection) record.Record {
	r := record.Record{Server: a.hide(c.name), Token: record.Token{Kind: record.GivenToken}, Settings: record.Settings{
		Address: a.address(c.target), Header: a.plainHeaders(), TokenEnv: a.tokenEnv,
		Protocol: a.protocol, Transport: a.transport, Envelope: a.envelope, Capabilities: a.capabilities,
	}}
	if c.authorizer != nil {
		r.Token.Kind = record.OAuthToken
	}
	if c.url == "" {
		r.Settings.Dir, _ = os.Getwd()
	}
	if a.configFile != "" {
		r.Settings.Config, _ = filepath.Abs(a.configFile)
	}
	return r
}

// address spells what a target stands for, with its secrets hidden.
func (a *app) address(t target) string {
	switch {
	case t.demo:
		return demoServer
	case t.url == "":
		return a.secrets.Address(stdioPrefix + shellword.Join(secret.Words(t.command.Words)...))
	}
	return a.secrets.Address(secret.URL(t.url))
}

// plainHeaders returns those of -H that hold no secret.
func (a *app) plainHeaders() http.Header {
	plain := http.Header{}
	for _, line := range a.headers {
		if name, value, _ := strings.Cut(line, ":"); !record.Withheld(a.hide(secret.Words([]string{"-H", line})[1])) {
			plain.Add(name, strings.TrimSpace(value))
		}
	}
	return plain
}

func (a *app) hide(text string) string {
	hidden, _ := a.secrets.Hide(text)
	return hidden
}
