package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"unicode"

	"mcpdig/internal/secret"
	"mcpdig/internal/shellword"
)

// What SERVER can be besides a URL or a name.
const (
	Demo        = "demo"
	StdioPrefix = "stdio:"
)

// IsName reports whether SERVER is one to look up.
func IsName(server string) bool {
	return server != Demo && !strings.HasPrefix(server, StdioPrefix) && !strings.Contains(server, "://")
}

// CheckName refuses a new name that could be mistaken for another kind of SERVER.
func CheckName(name string) error {
	odd := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }
	if name == "" || name[0] == '-' || strings.ContainsFunc(name, odd) {
		return errors.New("a server's name is made of letters, digits, - and _, so that it cannot be mistaken for a URL or a command")
	}
	switch strings.ToLower(name) {
	case Demo, "stdio", "http", "https", "localhost":
		return fmt.Errorf("the name %q could be mistaken for another kind of SERVER\nchoose another, such as my-%s", name, name)
	}
	return nil
}

// An Entry is a named server, and where it was found.
type Entry struct {
	Name, Program, File string
	Server              Server

	inFolder, disabled bool
	fault              error
}

// Find returns the entry that a name stands for, and the faults of the files
// that would have come before it. It reads no further than it must.
func (c *Config) Find(name string) (entry Entry, found bool, unread []error) {
	for f, err := range c.allFiles {
		if err != nil {
			unread = append(unread, err)
			continue
		}
		for _, e := range f.entries() {
			if e.Name == name {
				return e, true, unread
			}
		}
	}
	return Entry{}, false, unread
}

// Usable says why the entry cannot be used, if it cannot.
func (e Entry) Usable() error {
	if e.disabled {
		return errors.New("it is disabled")
	}
	return e.fault
}

// InFolder reports whether the entry came with the working folder.
func (e Entry) InFolder() bool { return e.inFolder }

// Address spells the URL or the command, with its variables as written and its secrets hidden.
func (s Server) Address() string {
	if s.Command == "" {
		return secret.URL(s.URL)
	}
	return secret.Words([]string{StdioPrefix + shellword.Join(s.Words()...)})[0]
}

// A Summary describes an entry, and holds no secret.
type Summary struct {
	Name    string `json:"name"`
	Address string `json:"address,omitempty"`
	Source  string `json:"source"`
	File    string `json:"file"`
	// ShadowedBy is the file whose entry of the same name wins, or "mcpdig" for a name that is never looked up.
	ShadowedBy   string `json:"shadowed_by,omitempty"`
	NeedsConsent bool   `json:"needs_consent,omitempty"`
	Disabled     bool   `json:"disabled,omitempty"`
	Problem      string `json:"problem,omitempty"`
}

// Usable reports whether the name leads to this entry, and the entry to a server.
func (s Summary) Usable() bool { return s.ShadowedBy == "" && !s.Disabled && s.Problem == "" }

// List describes every entry, the stronger first, and returns the faults of the files that could not be read.
func (c *Config) List() (list []Summary, unread []error) {
	winners := map[string]string{}
	for f, err := range c.allFiles {
		if err != nil {
			unread = append(unread, err)
			continue
		}
		for _, e := range f.entries() {
			s := e.summary()
			s.ShadowedBy = cmp.Or(s.ShadowedBy, winners[e.Name])
			winners[e.Name] = cmp.Or(winners[e.Name], e.File)
			list = append(list, s)
		}
	}
	return list, unread
}

func (e Entry) summary() Summary {
	s := Summary{
		Name: secret.URL(e.Name), Address: e.Server.Address(), Source: e.Program, File: e.File,
		NeedsConsent: e.NeedsConsent(), Disabled: e.disabled,
	}
	if e.fault != nil {
		s.Problem = e.fault.Error()
	}
	if !IsName(e.Name) {
		s.ShadowedBy = ownProgram
	}
	return s
}

// Shown returns the value of a header or a variable with a literal secret
// hidden. One that names a variable stays, as it says what would be read.
func Shown(name, value string) string {
	if HasVariable(value) {
		return value
	}
	return secret.Header(http.Header{name: {value}})[name][0]
}

// HoldsSecret reports whether a credential is written out in the entry.
func (s Server) HoldsSecret() bool {
	for _, pairs := range []map[string]Text{s.Headers, s.Env, {"": Text(s.URL)}} {
		for name, value := range pairs {
			if Shown(name, string(value)) != string(value) {
				return true
			}
		}
	}
	return !HasVariable(strings.Join(s.Words(), " ")) && s.Command != "" && strings.Contains(s.Address(), secret.Hidden)
}
