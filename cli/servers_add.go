package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpdig/internal/config"
	"mcpdig/internal/secret"
	"mcpdig/oauth"
)

type addOptions struct {
	env     []string
	dir     string
	replace bool
}

func (a *app) serversAddCommand(f flagSets) *cobra.Command {
	var o addOptions
	command := &cobra.Command{
		Use:   "add NAME SERVER",
		Short: "Give a server a name, and keep its settings",
		Long: `Give a server a name, and keep the flags that are given with it. Nothing is sent.

Write a secret as '${VAR}', in single quotes: it is read from the environment
each time the server is used, and is not stored.`,
		Example: `  mcpdig servers add mail https://mcp.example.com/mcp -H 'X-Api-Key: ${MAIL_KEY}'
  mcpdig servers add memory 'stdio:npx -y @modelcontextprotocol/server-memory' --env DEBUG=1`,
		Args: operands,
		RunE: func(command *cobra.Command, args []string) error {
			return a.addServer(command.Context(), args[0], args[1], o)
		},
	}
	own := command.Flags()
	own.StringArrayVar(&o.env, "env", nil, "give a stdio server this `NAME=VALUE` in its environment")
	own.StringVar(&o.dir, "cwd", "", "start a stdio server in `DIR`")
	own.BoolVar(&o.replace, "force", false, "replace a server of the same name")
	own.AddFlag(f.verdict.Lookup("envelope"))
	f.server.VisitAll(func(flag *pflag.Flag) {
		if heading := headingOf(flag); (heading == requestFlags || heading == signInFlags) && flag.Name != "capabilities" && flag.Name != "login" {
			own.AddFlag(flag)
		}
	})
	return with(command, f.data, f.files)
}

func (a *app) addServer(ctx context.Context, name, server string, o addOptions) error {
	path, err := a.editedFile()
	if err := cmp.Or(config.CheckName(name), err); err != nil {
		return err
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		a.configFile = "" // there is nothing to read in it yet
	}
	s, err := a.describeServer(server, o)
	if err != nil {
		return err
	}
	if err := a.checkServer(s); err != nil {
		return err
	}
	if err = config.Add(ctx, path, name, s, o.replace); errors.Is(err, config.ErrTaken) {
		return fmt.Errorf("%s already has a server named %q\nadd --force to replace it", path, name)
	}
	if err != nil {
		return err
	}
	if s.HoldsSecret() {
		a.print.Warn("a secret is now stored in the file, which only you can read\nto keep it out, write '${VAR}' in its place, in single quotes, or use --token-env VAR")
	}
	done := fmt.Sprintf("added %s to %s", name, path)
	if before, err := a.loadConfig(); err == nil {
		if other, found, _ := before.Find(name); found && other.File != path {
			done += "\nit shadows the one in " + other.File
		}
	}
	return a.reportEdit(name, path, done)
}

// describeServer turns SERVER and the flags into an entry that works from any folder.
func (a *app) describeServer(server string, o addOptions) (s config.Server, err error) {
	s = config.Server{Settings: a.flagSettings(), Dir: o.dir, Headers: map[string]config.Text{}, Env: map[string]config.Text{}}
	headers, err := a.givenHeaders()
	if err != nil {
		return s, err
	}
	for name, values := range headers {
		s.Headers[name] = config.Text(strings.Join(values, ", "))
	}
	for i, pair := range o.env {
		name, value, found := strings.Cut(pair, "=")
		if !found || name == "" {
			return s, fmt.Errorf("value %d of --env is not NAME=VALUE\nto pass a variable on, write --env 'NAME=${NAME}'", i+1)
		}
		s.Env[name] = config.Text(value)
	}
	if strings.HasPrefix(server, stdioPrefix) {
		err = setCommand(&s, server)
	} else {
		s.URL = server
	}
	for _, path := range []*string{&s.Dir, &s.TLS.CACert, &s.TLS.Cert, &s.TLS.Key, &s.SignIn.PrivateKey} {
		if err == nil && *path != "" && !strings.HasPrefix(*path, "${") {
			*path, err = filepath.Abs(*path)
		}
	}
	return s, err
}

func setCommand(s *config.Server, server string) error {
	words, err := stdioWords(server)
	if err != nil {
		return err
	}
	s.Command = words[0]
	for _, word := range words[1:] {
		s.Args = append(s.Args, config.Text(word))
	}
	// Started elsewhere, `node server.js` would run another folder's file.
	if slices.ContainsFunc(words, isLocalFile) {
		s.Dir = cmp.Or(s.Dir, ".")
	}
	return nil
}

func isLocalFile(word string) bool {
	_, err := os.Stat(word)
	return err == nil && !filepath.IsAbs(word)
}

// checkServer finds the faults that do not depend on the environment in which the entry will be used.
func (a *app) checkServer(s config.Server) error {
	t := target{url: s.URL, header: map[string][]string{}, settings: s.Settings}
	_, authorizes := s.Headers["Authorization"]
	signsIn := !s.SignIn.IsZero()
	switch {
	case s.Command != "" && (len(s.Headers) > 0 || s.TokenEnv != "" || signsIn || s.TLS != config.TLS{}):
		return errors.New("a stdio server has no headers, sign-in or TLS\ngive it its credentials with --env 'NAME=${VAR}'")
	case s.Command != "":
	case len(s.Env) > 0 || s.Dir != "":
		return errors.New("--env and --cwd are for a stdio server")
	case s.URL != demoServer && !config.HasVariable(s.URL) && !t.setURL(s.URL):
		typed := secret.Words([]string{s.URL})[0]
		return fmt.Errorf("%q is neither a URL nor a command\n%s", typed, addressHint(typed, "write an http(s) URL, or 'stdio:COMMAND LINE'"))
	case s.TokenEnv != "" && authorizes, signsIn && (s.TokenEnv != "" || authorizes):
		return errors.New("a server takes one of --token-env, -H Authorization and a sign-in")
	case s.TLS.Key != "" && s.TLS.Cert == "":
		return errors.New("--key needs --cert")
	}
	return cmp.Or(a.checkRequest(t), checkVariableName("--token-env", s.TokenEnv),
		checkVariableName("--client-secret-env", s.SignIn.ClientSecretEnv), checkVariableName("--assertion-env", s.SignIn.AssertionEnv),
		oneOf("--grant", s.SignIn.Grant, []string{oauth.GrantCode, oauth.GrantDevice, oauth.GrantClientCredentials, oauth.GrantJWTBearer, oauth.GrantIDJAG}))
}
