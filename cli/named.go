package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"mcpdig/internal/config"
	"mcpdig/internal/shellword"
	"mcpdig/internal/suggest"
	"mcpdig/internal/wire"
)

// resolveName fills t from the entry of that name. Under --no-input it never prompts.
func (a *app) resolveName(t *target, name string) error {
	c, err := a.loadConfig()
	if err != nil {
		return err
	}
	entry, found, unread := c.Find(name)
	if !found {
		return a.unknownServer(t.name, unread)
	}
	if entry.InFolder() {
		for _, fault := range unread { // the user may have set the name up there
			a.print.Warn(fmt.Sprintf("%v; %s is taken from %s", fault, name, entry.File))
		}
	}
	if err := a.useEntry(t, entry); err != nil {
		return fmt.Errorf("the server %q of %s: %w", name, entry.File, err)
	}
	return nil
}

func (a *app) unknownServer(typed string, unread []error) error {
	names := []string{demoServer}
	for _, s := range a.namedServers() {
		names = append(names, s.Name)
	}
	hint := serverHint(typed)
	if near := suggest.Near(typed, names); near != "" {
		hint = "did you mean " + shellword.Quote(near) + "?"
	}
	return errors.Join(append([]error{fmt.Errorf("%q is not a server\n%s", typed, hint)}, unread...)...)
}

// namedServers lists the names that SERVER can be, with what describes them. It neither fails nor prompts.
func (a *app) namedServers() []config.Summary {
	c, err := a.loadConfig()
	if err != nil {
		return nil
	}
	list, _ := c.List()
	return slices.DeleteFunc(list, func(s config.Summary) bool { return !s.Usable() })
}

func (a *app) useEntry(t *target, entry config.Entry) error {
	if err := entry.Usable(); err != nil {
		return err
	}
	if err := a.obtainConsent(entry); err != nil {
		return err
	}
	given, err := a.givenHeaders()
	if err != nil {
		return err
	}
	s, err := a.withoutOverridden(entry.Server, given).Expand(a.secrets)
	if err != nil {
		return err
	}
	t.settings = t.settings.Over(s.Settings)
	if s.URL == "" {
		t.command, err = a.entryCommand(s)
		return err
	}
	a.secrets.AddURL(s.URL)
	if s.URL == demoServer {
		err = t.startDemo()
	} else if !t.setURL(strings.TrimSpace(s.URL)) {
		err = fmt.Errorf("%q is not an http(s) URL", entry.Server.Address())
	}
	for name, text := range s.Headers {
		value := strings.TrimSpace(string(text))
		if err := checkHeader(name, value); err != nil {
			return err
		}
		t.header.Set(name, value)
	}
	a.secrets.AddHeader(t.header)
	return err
}

// withoutOverridden drops what the flags replace, so that its variables need
// not be set. A server takes one credential: a header, a token or a sign-in.
func (a *app) withoutOverridden(s config.Server, given http.Header) config.Server {
	givesToken := a.tokenEnv != "" || given["Authorization"] != nil
	givesAny := givesToken || a.signIn.Grant != "" || a.signIn.ClientID != ""
	s.Headers = maps.Clone(s.Headers)
	maps.DeleteFunc(s.Headers, func(name string, _ config.Text) bool {
		name = http.CanonicalHeaderKey(name)
		return given[name] != nil || givesAny && name == "Authorization"
	})
	if givesAny {
		s.TokenEnv = ""
	}
	if givesToken {
		s.SignIn = config.SignIn{}
	}
	s.TLS.Insecure = s.TLS.Insecure && !a.turnedOff("insecure")
	s.SignIn.DPoP = s.SignIn.DPoP && !a.turnedOff("dpop")
	return s
}

func (a *app) entryCommand(s config.Server) (wire.Command, error) {
	command := wire.Command{Words: s.Words(), Dir: s.Dir}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		command.Env = append(command.Env, name+"="+string(s.Env[name]))
	}
	// Cursor takes a whole command line as the command.
	if len(command.Words) == 1 && strings.Contains(s.Command, " ") {
		if _, err := exec.LookPath(s.Command); err != nil {
			command.Words, _ = shellword.Split(s.Command) // the error would quote it, expanded
		}
	}
	if len(command.Words) == 0 {
		return command, errors.New(`its command is empty, or needs a shell; give the program as "command" and the rest as "args"`)
	}
	a.secrets.AddEnv(command.Env)
	a.secrets.AddWords([]string{stdioPrefix + shellword.Join(command.Words...)})
	return command, nil
}

// obtainConsent asks the person, for whom no flag but --config can stand in.
func (a *app) obtainConsent(entry config.Entry) error {
	if !entry.NeedsConsent() {
		return nil
	}
	if a.policy.NoInput || a.console() == nil {
		return fmt.Errorf("it comes with this folder and %s, so it needs your consent\nit stands for %s\nrun this on a terminal to be asked, or trust the file by adding --config %s",
			strings.Join(entry.Server.Powers(), " and "), entry.Server.Address(), shellword.Quote(entry.File))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	a.print.Intent(a.console(), entry)
	if yes, _ := a.prompter(entry.Name).Confirm(ctx, "Allow this, now and until the entry changes?"); !yes {
		return errors.New("it was not allowed, so nothing was started or sent")
	}
	if err := entry.RememberConsent(); err != nil {
		a.print.Warn("your consent could not be remembered: " + err.Error())
	}
	return nil
}
