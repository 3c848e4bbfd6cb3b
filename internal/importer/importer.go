// Package importer turns what other programs saved of MCP traffic into records.
// Nothing in a file is trusted: credentials are hidden, replies are judged here,
// and no record gets a say in where a replay goes.
package importer

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/bundle"
	"mcpdig/internal/paste"
	"mcpdig/internal/record"
	"mcpdig/internal/secret"
	"mcpdig/internal/verdict"
)

// A Format is a kind of file.
type Format string

// The formats that Read recognises.
const (
	Bundle  Format = "bundle"
	HAR     Format = "har"
	Lines   Format = "json-rpc"
	Curl    Format = "curl"
	Desktop Format = "claude-desktop"
)

const accepted = "import reads a bundle, a HAR file, JSON-RPC lines, the output of curl -v, or an MCP log of Claude Desktop"

// A Result is what one file held.
type Result struct {
	Format Format
	// Records holds at least one, oldest first.
	Records []record.Record
	Skipped []Skip
}

// A Skip counts the entries or lines that were left out for one reason.
type Skip struct {
	Reason string `json:"reason"`
	Count  int    `json:"count"`
}

const skipNotification = "a notification, or a message outside any call"

// A reader gathers one file.
type reader struct {
	Result
	options     verdict.Options
	credentials secret.Pool
	learned     map[string]bool
	sessions    []*session
	sessionOf   map[string]*session
}

// A session is one connection, within which JSON-RPC ids pair up.
type session struct {
	paste.Transcript
	server string
}

// Read returns the calls in the text of the file name. Those credentials that
// secrets knows are hidden, beside all that the file itself gives away.
func Read(name, text string, secrets *secret.Set, options verdict.Options) (Result, error) {
	r := reader{options: options, learned: map[string]bool{}, sessionOf: map[string]*session{}}
	r.credentials.Add(secrets)
	if err := r.read(strings.TrimSpace(paste.Clean(text))); err != nil {
		return Result{}, err
	}
	r.recordSessions()
	if len(r.Records) == 0 {
		return Result{}, r.nothingFound()
	}
	for i := range r.Records {
		r.Records[i].Origin, r.Records[i].Source = record.Imported, filepath.Base(name)
	}
	if !slices.ContainsFunc(r.Records, func(call record.Record) bool { return call.Time.IsZero() }) {
		slices.SortStableFunc(r.Records, func(a, b record.Record) int { return a.Time.Compare(b.Time) })
	}
	return r.Result, nil
}

func (r *reader) read(text string) error {
	switch isObject := strings.HasPrefix(text, "{"); {
	case text == "":
		return errors.New("the file is empty\n" + accepted)
	case strings.HasPrefix(text, "\x1f\x8b"), strings.HasPrefix(text, "PK\x03\x04"):
		return errors.New("the file is compressed\nunpack it first")
	case isObject && bundle.Is(text):
		r.Format = Bundle
		return r.readBundle(text)
	case isObject && gjson.Get(text, "log").IsObject():
		r.Format = HAR
		return r.readHAR(text)
	case isDesktopLog(text):
		r.Format = Desktop
	case !isObject && r.readCurl(text):
		r.Format = Curl
		return nil
	default:
		r.Format = Lines
	}
	r.readLog(text)
	return nil
}

func (r *reader) readCurl(text string) bool {
	if !strings.Contains(text, "HTTP/") && !strings.Contains(text, "curl: (") {
		return false
	}
	runs := paste.CurlRuns(text)
	for _, ex := range runs {
		s := r.httpSession(&ex)
		s.Open(&ex)
		s.Close(&ex)
	}
	return len(runs) > 0
}

func (r *reader) session(key, server string) *session {
	if r.sessionOf[key] == nil {
		r.sessionOf[key] = &session{server: server}
		r.sessions = append(r.sessions, r.sessionOf[key])
	}
	return r.sessionOf[key]
}

func (r *reader) skip(reason string) {
	i := slices.IndexFunc(r.Skipped, func(s Skip) bool { return s.Reason == reason })
	if i < 0 {
		i, r.Skipped = len(r.Skipped), append(r.Skipped, Skip{Reason: reason})
	}
	r.Skipped[i].Count++
}

func (r *reader) nothingFound() error {
	var text strings.Builder
	text.WriteString("the file holds no MCP call")
	for _, s := range r.Skipped {
		fmt.Fprintf(&text, "\nskipped %d: %s", s.Count, s.Reason)
	}
	if r.Format == Lines {
		text.WriteString("\n" + accepted)
	}
	return errors.New(text.String())
}
