package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"mcpdig/internal/call"
	"mcpdig/internal/client"
	"mcpdig/internal/items"
	"mcpdig/internal/mcp"
	"mcpdig/internal/report"
	"mcpdig/internal/suite"
	"mcpdig/internal/verdict"
)

// A suiteRun is one suite in one revision. Its app has the suite's settings as if they were flags.
type suiteRun struct {
	app   *app
	suite *suite.Suite
	connection
}

// planRuns finds what is wrong with a suite's server, and sends nothing.
func (a *app) planRuns(s *suite.Suite, server string) ([]suiteRun, error) {
	protocols := s.Protocols
	if protocols == nil {
		protocols = []string{""}
	}
	var runs []suiteRun
	for _, protocol := range protocols {
		own := a.underFlags(s.Settings)
		own.protocol = protocol
		c, err := own.connect(cmp.Or(server, s.Server))
		if err == nil && s.SendsToken() && inTheClear(c.url) {
			err = errors.New("a token goes over plain HTTP only to loopback\nuse an https URL, or send an Authorization header yourself")
		}
		if err != nil && server == "" {
			err = fmt.Errorf("%s:%d: %w", s.File, s.ServerLine, err)
		}
		if err != nil {
			return nil, err
		}
		runs = append(runs, suiteRun{own, s, c})
	}
	return runs, nil
}

// underFlags returns a with those of a suite's settings that no flag replaces.
func (a *app) underFlags(s suite.Settings) *app {
	given, header := a.givenHeaderNames(), s.Header.Clone()
	maps.DeleteFunc(header, func(name string, _ []string) bool {
		return given[name] || name == "Authorization" && (a.tokenEnv != "" || a.signIn.Grant != "" || a.signIn.ClientID != "")
	})
	if s.Header = header; !slices.Equal(a.capabilities, client.DefaultCapabilities) {
		s.Capabilities = nil
	}
	return a.overFlags(s)
}

// overFlags returns a with a step's settings in place of its own.
func (a *app) overFlags(s suite.Settings) *app {
	own := *a
	own.headers = slices.DeleteFunc(slices.Clone(a.headers), func(line string) bool {
		name, _, _ := strings.Cut(line, ":")
		return s.Header[http.CanonicalHeaderKey(name)] != nil
	})
	for name := range s.Header {
		own.headers = append(own.headers, name+": "+s.Header.Get(name))
	}
	if s.Header["Authorization"] != nil {
		own.tokenEnv = ""
	}
	if own.envelope = cmp.Or(s.Envelope, a.envelope); s.Capabilities != nil {
		own.capabilities = s.Capabilities
	}
	return &own
}

func (r suiteRun) perform(ctx, lastCall context.Context) (result report.Suite) {
	_ = r.app.use(r.connection, func(s session) error {
		steps := stepSender{app: r.app, session: s, lines: map[handshake]*stepLine{{}: {Session: s.Session}}}
		defer steps.close()
		result = r.suite.Run(ctx, lastCall, r.app.protocol, steps.send)
		return nil
	})
	return result
}

// A stepSender sends the steps of one run: on its session, or on one more for each handshake that a step asks for.
type stepSender struct {
	app *app
	session
	lines map[handshake]*stepLine
}

// A handshake is what a connection cannot change. The zero one is the suite's own.
type handshake struct{ protocol, capabilities string }

type stepLine struct {
	*call.Session
	// opened is set once the suite's own headers and credentials have had their turn to shake hands.
	opened bool
}

func (s stepSender) close() {
	for key, line := range s.lines {
		if key != (handshake{}) {
			line.Close()
		}
	}
}

func (s stepSender) send(ctx context.Context, r suite.Request) (verdict.Verdict, error) {
	config := s.config
	key := handshake{capabilities: strings.Join(r.Capabilities, ",")}
	if r.Protocol != "" && r.Protocol != config.Client.Protocol {
		key.protocol, config.Client.Protocol = r.Protocol, r.Protocol
	}
	if r.Capabilities != nil {
		config.Client.Capabilities = r.Capabilities
	}
	if s.lines[key] == nil {
		s.lines[key] = &stepLine{Session: call.Open(config)}
	}
	line := s.lines[key]
	if r.Header != nil && s.url == "" {
		return verdict.Verdict{}, errors.New("a stdio server gets no headers and no token")
	}
	if r.Header != nil && !line.opened {
		// A refusal is no end: the step may bring the credential that was missing.
		if _, failed := line.Describe(ctx, ""); failed != nil && failed.Verdict.HTTPStatus == 0 {
			return failed.Verdict, nil
		}
		line.opened = true
	}
	outcome, err := sendStep(ctx, line.With(s.stepConfig(config, r)), r)
	return outcome.Verdict, err
}

func (s stepSender) stepConfig(config call.Config, r suite.Request) call.Config {
	prompter := *config.Prompter
	prompter.Policy, config.Prompter = r.Policy, &prompter
	config.Verdict.Envelope, config.Verdict.Command = cmp.Or(r.Envelope, config.Verdict.Envelope), ""
	if r.Header != nil {
		config.Client.Header = config.Client.Header.Clone()
		maps.Copy(config.Client.Header, r.Header)
	}
	if r.Header["Authorization"] != nil {
		config.Authorizer, config.Client.Credentials = nil, nil
	}
	// The record must say how this step went out, or a replay would be another call.
	if shared, ok := config.Recorder.(*recorder); ok && (r.Header != nil || r.Protocol != "" || r.Capabilities != nil || r.Envelope != "") {
		own, c := s.app.overFlags(r.Settings), s.connection
		if own.protocol = config.Client.Protocol; config.Authorizer == nil {
			c.authorizer = nil
		}
		config.Recorder = shared.as(own.recordTemplate(c))
	}
	return config
}

func sendStep(ctx context.Context, s *call.Session, r suite.Request) (call.Outcome, error) {
	switch _, listing := mcp.ListField[r.Subject]; {
	case r.Kind == suite.Call:
		return s.Tool(ctx, r.Subject, items.Object(r.Args))
	case r.Kind == suite.Read:
		return s.Read(ctx, r.Subject), nil
	case r.Kind == suite.Prompt:
		return s.Prompt(ctx, r.Subject, items.Object(r.Args)), nil
	case r.Kind == suite.Raw:
		return s.Raw(ctx, r.Subject), nil
	case listing && r.Args == "":
		return s.List(ctx, r.Subject), nil
	}
	return s.Send(ctx, r.Subject, cmp.Or(r.Args, "{}")), nil
}
