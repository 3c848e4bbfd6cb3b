package cli

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"golang.org/x/net/http/httpguts"

	"mcpdig/fixtures"
	"mcpdig/internal/loopback"
	"mcpdig/internal/secret"
	"mcpdig/internal/shellword"
	"mcpdig/internal/wire"
)

const (
	demoServer  = "demo"
	stdioPrefix = "stdio:"
)

// A target is what SERVER stands for.
type target struct {
	// name is SERVER as it was typed, with its secrets hidden.
	name    string
	url     string
	header  http.Header
	command wire.Command
}

func (a *app) resolve(server string) (target, error) {
	t := target{name: secret.Words([]string{server})[0], header: http.Header{}}
	var err error
	switch line, isStdio := strings.CutPrefix(server, stdioPrefix); {
	case isStdio:
		if t.command.Words, err = shellword.Split(line); err == nil && len(t.command.Words) == 0 {
			err = errors.New("no command follows stdio:\nfor example: 'stdio:npx -y @modelcontextprotocol/server-memory'")
		}
	case server == demoServer:
		t.url, err = startDemo()
	default:
		err = t.setURL(server)
	}
	return t, err
}

func (t *target) setURL(address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return fmt.Errorf("%q is not a server\n%s", t.name, serverHint(t.name))
	}
	if u.User != nil {
		password, _ := u.User.Password()
		t.header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)))
	}
	u.User, u.Fragment = nil, ""
	t.url = u.String()
	return nil
}

func serverHint(typed string) string {
	switch {
	case strings.Contains(typed, "://"):
	case strings.Contains(typed, " "):
		return "to start it as a program, write " + shellword.Quote(stdioPrefix+typed)
	case strings.HasPrefix(typed, "localhost"), strings.HasPrefix(typed, "127."):
		return "did you mean " + shellword.Quote("http://"+typed) + "?"
	case strings.Contains(typed, ".") && !strings.HasPrefix(typed, "."):
		return "did you mean " + shellword.Quote("https://"+typed) + "?"
	}
	return "SERVER is an http(s) URL, 'stdio:COMMAND LINE' or demo"
}

// startDemo serves a fresh demo on loopback, for as long as the process lasts.
func startDemo() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", fmt.Errorf("the demo server cannot start: %w", err)
	}
	go http.Serve(listener, fixtures.NewDemo(fixtures.Options{})) //nolint:errcheck // a call to it would tell
	return "http://" + listener.Addr().String() + fixtures.Endpoint, nil
}

// addHeaders puts those of -H and --token-env over the target's own.
func (a *app) addHeaders(t *target) error {
	given := http.Header{}
	for i, line := range a.headers {
		name, value, found := strings.Cut(line, ":")
		value = strings.TrimSpace(value)
		// A malformed header is not quoted: it may hold a credential that we cannot tell from the rest.
		if !found || !httpguts.ValidHeaderFieldName(name) {
			return fmt.Errorf("header %d of -H does not start with a name and a colon\nwrite it as -H 'Name: value'", i+1)
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("the value of the header %s holds a line break or a control character", name)
		}
		given.Add(name, value)
	}
	if a.tokenEnv != "" {
		token, err := a.secretFromEnv("--token-env", a.tokenEnv)
		if err != nil {
			return err
		}
		if given.Get("Authorization") != "" {
			return errors.New("--token-env and -H Authorization contradict each other")
		}
		if inTheClear(t.url) {
			return fmt.Errorf("--token-env sends a token over plain HTTP only to loopback\nuse an https URL, or send the header yourself: -H \"Authorization: Bearer $%s\"", a.tokenEnv)
		}
		given.Set("Authorization", "Bearer "+strings.TrimPrefix(token.Reveal(), "Bearer "))
	}
	if t.url == "" && len(given) > 0 {
		a.print.Warn("a stdio server gets no headers; it reads its credentials from the environment")
	}
	for name, values := range given {
		t.header[name] = values
	}
	a.secrets.AddHeader(t.header)
	return nil
}

func (a *app) secretFromEnv(flag, variable string) (secret.Value, error) {
	value := strings.TrimSpace(os.Getenv(variable))
	switch {
	case value == "" && (len(variable) > 40 || strings.ContainsAny(variable, ".-=/ ")):
		return secret.Value{}, fmt.Errorf("%s takes the name of a variable, not its value", flag)
	case value == "":
		return secret.Value{}, fmt.Errorf("%s: the variable %s is not set", flag, variable)
	case !httpguts.ValidHeaderFieldValue(value):
		return secret.Value{}, fmt.Errorf("%s: the variable %s holds a line break or a control character", flag, variable)
	}
	a.secrets.Add(value)
	return secret.New(value), nil
}

func inTheClear(address string) bool {
	u, _ := url.Parse(address)
	return u.Scheme == "http" && !loopback.Host(u.Hostname())
}
