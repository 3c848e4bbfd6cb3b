// Package suite reads and runs YAML files of requests and what is expected of
// them. Whatever can be wrong with a file is found when it is loaded.
package suite

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"

	"mcpdig/internal/ask"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/secret"
	"mcpdig/internal/textfile"
)

// Version is the newest format that Load understands.
const Version = 1

// A Suite is one file, ready to run.
type Suite struct {
	File, Name string
	// Server is empty if Options.Server replaces it.
	Server     string
	ServerLine int
	// Protocols is the matrix: the suite runs once in each. With none, the revision is detected.
	Protocols []string
	Settings  Settings

	// matrix is Protocols as the file has them.
	matrix         []string
	token          bool
	tests, cleanup []*step
	snapshots      *snapshots
	// filtered is set once Select has dropped a test.
	filtered bool
	secrets  *secret.Set
}

// Settings say how requests go out. Those of a step replace those of its suite.
type Settings struct {
	// Header may have an empty value, which leaves that header out.
	Header       http.Header
	Capabilities []string
	Envelope     string
}

// Kind is what a step does, and its key in the file.
type Kind string

// The kinds of step.
const (
	Call   Kind = "call"
	Read   Kind = "read"
	Prompt Kind = "prompt"
	RPC    Kind = "rpc"
	Raw    Kind = "raw"
)

// A Request is a step with its variables filled in.
type Request struct {
	Kind Kind
	// Subject is the tool, the URI, the prompt, the method or the raw body.
	Subject string
	Args    rawjson.Value
	// Protocol is the step's own revision, if it has one.
	Protocol string
	Settings
	Policy ask.Policy
}

// Options are what a suite is given from outside.
type Options struct {
	Vars map[string]Value
	// Server and Protocol replace those of the file.
	Server, Protocol string
	// Update has snapshots written, not compared.
	Update bool
	// Getenv reads the environment.
	Getenv func(name string) string
	// Secrets learns the values of variables that are named like a credential.
	Secrets *secret.Set
	// CheckEnvelope refuses a dialect that nobody has defined.
	CheckEnvelope func(name string) error
}

// Stdin is the name of a suite that is piped in.
const Stdin = "-"

// Load reads a suite and its snapshots. An error names the file and the line.
func Load(file string, stdin io.Reader, o Options) (*Suite, error) {
	source, err := textfile.Read(file, stdin)
	if err != nil {
		return nil, err
	}
	l := &loader{Options: o, file: file, dir: filepath.Dir(file), defaults: map[string]Value{}, captors: map[string][]*step{}}
	s := l.suite(l.document(source))
	if l.fault != nil {
		return nil, l.fault
	}
	s.snapshots, err = openSnapshots(s, o.Update)
	return s, err
}

// A loader keeps the first fault that it meets and goes on with zero values,
// so that reading a file is not all error handling.
type loader struct {
	Options
	file, dir string
	fault     error

	defaults map[string]Value
	// filled counts the bytes that variables have added.
	filled int
	// captors holds, by variable, the steps so far that its value can come from.
	captors map[string][]*step
	// current is the step being read, if any.
	current *step
}

func (l *loader) fail(line int, format string, args ...any) {
	if l.fault == nil {
		l.fault = fmt.Errorf("%s:%d: %s", l.file, line, fmt.Sprintf(format, args...))
	}
}

func (l *loader) require(line int, err error) {
	if err != nil {
		l.fail(line, "%v", err)
	}
}
