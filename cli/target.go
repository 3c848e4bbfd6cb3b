package cli

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"golang.org/x/net/http/httpguts"

	"mcpdig/fixtures"
	"mcpdig/internal/config"
	"mcpdig/internal/loopback"
	"mcpdig/internal/secret"
	"mcpdig/internal/shellword"
	"mcpdig/internal/wire"
)

const (
	demoServer  = config.Demo
	stdioPrefix = config.StdioPrefix
)

// A target is what SERVER stands for.
type target struct {
	// name is SERVER as it was typed, with its secrets hidden.
	name string
	url  string
	// demo is set for the built-in server, whose URL lasts no longer than the process.
	demo    bool
	header  http.Header
	command wire.Command
	// settings are the flags, over what a named server's entry says.
	settings config.Settings
}

func (a *app) resolve(server string) (target, error) {
	t := target{name: secret.Words([]string{server})[0], header: http.Header{}, settings: a.flagSettings()}
	var err error
	switch {
	case config.IsName(server):
		err = a.resolveName(&t, server)
	case strings.HasPrefix(server, stdioPrefix):
		t.command.Words, err = stdioWords(server)
	case server == demoServer:
		err = t.startDemo()
	case !t.setURL(server):
		err = fmt.Errorf("%q is not a server\n%s", t.name, serverHint(t.name))
	}
	return t, err
}

func stdioWords(server string) ([]string, error) {
	words, err := shellword.Split(strings.TrimPrefix(server, stdioPrefix))
	if err == nil && len(words) == 0 {
		err = errors.New("no command follows stdio:\nfor example: 'stdio:npx -y @modelcontextprotocol/server-memory'")
	}
	return words, err
}

// setURL reports whether address is a URL that a server can have.
func (t *target) setURL(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return false
	}
	if u.User != nil {
		password, _ := u.User.Password()
		t.header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)))
	}
	u.User, u.Fragment = nil, ""
	t.url = u.String()
	return true
}

func serverHint(typed string) string {
	return addressHint(typed, "SERVER is an http(s) URL, 'stdio:COMMAND LINE', demo, or a name that `mcpdig servers` lists")
}

func addressHint(typed, otherwise string) string {
	switch {
	case strings.Contains(typed, "://"):
	case strings.Contains(typed, " "):
		return "to start it as a program, write " + shellword.Quote(stdioPrefix+typed)
	case strings.HasPrefix(typed, "localhost"), strings.HasPrefix(typed, "127."):
		return "did you mean " + shellword.Quote("http://"+typed) + "?"
	case strings.Contains(typed, ".") && !strings.HasPrefix(typed, "."):
		return "did you mean " + shellword.Quote("https://"+typed) + "?"
	}
	return otherwise
}

// startDemo serves a fresh demo on loopback, for as long as the process lasts.
func (t *target) startDemo() error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return fmt.Errorf("the demo server cannot start: %w", err)
	}
	go http.Serve(listener, fixtures.NewDemo(fixtures.Options{})) //nolint:errcheck // a call to it would tell
	t.url, t.demo = "http://"+listener.Addr().String()+fixtures.Endpoint, true
	return nil
}

// givenHeaders returns those of -H.
func (a *app) givenHeaders() (http.Header, error) {
	given := http.Header{}
	for i, line := range a.headers {
		name, value, found := strings.Cut(line, ":")
		value = strings.TrimSpace(value)
		if !found || !httpguts.ValidHeaderFieldName(name) {
			return nil, fmt.Errorf("header %d of -H does not start with a name and a colon\nwrite it as -H 'Name: value'", i+1)
		}
		if err := checkHeader(name, value); err != nil {
			return nil, err
		}
		given.Add(name, value)
	}
	return given, nil
}

// checkHeader does not quote what is malformed: it may hold a credential that we cannot tell from the rest.
func checkHeader(name, value string) error {
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return errors.New("the name of a header holds a character that HTTP does not allow")
	case !httpguts.ValidHeaderFieldValue(value):
		return fmt.Errorf("the value of the header %s holds a line break or a control character", name)
	}
	return nil
}

// addHeaders puts those of -H and the token's over the target's own.
func (a *app) addHeaders(t *target) error {
	given, err := a.givenHeaders()
	if err != nil {
		return err
	}
	if variable := t.settings.TokenEnv; variable != "" {
		token, err := a.secretFromEnv("--token-env", variable)
		if err != nil {
			return err
		}
		if given.Get("Authorization") != "" {
			return errors.New("--token-env and -H Authorization contradict each other")
		}
		if inTheClear(t.url) {
			return fmt.Errorf("--token-env sends a token over plain HTTP only to loopback\nuse an https URL, or send the header yourself: -H \"Authorization: Bearer $%s\"", variable)
		}
		given.Set("Authorization", "Bearer "+strings.TrimPrefix(token.Reveal(), "Bearer "))
	}
	if t.url == "" && len(given) > 0 {
		a.print.Warn("a stdio server gets no headers; it reads its credentials from the environment")
	}
	maps.Copy(t.header, given)
	a.secrets.AddHeader(t.header)
	return nil
}

func (a *app) secretFromEnv(flag, variable string) (secret.Value, error) {
	value := strings.TrimSpace(os.Getenv(variable))
	switch {
	case value == "":
		return secret.Value{}, cmp.Or(checkVariableName(flag, variable), fmt.Errorf("%s: the variable %s is not set", flag, variable))
	case !httpguts.ValidHeaderFieldValue(value):
		return secret.Value{}, fmt.Errorf("%s: the variable %s holds a line break or a control character", flag, variable)
	}
	a.secrets.Add(value)
	return secret.New(value), nil
}

func checkVariableName(flag, variable string) error {
	if os.Getenv(variable) == "" && (len(variable) > 40 || strings.ContainsAny(variable, ".-=/ ")) {
		return fmt.Errorf("%s takes the name of a variable, not its value", flag)
	}
	return nil
}

func inTheClear(address string) bool {
	u, _ := url.Parse(address)
	return u.Scheme == "http" && !loopback.Host(u.Hostname())
}
