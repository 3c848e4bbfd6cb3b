package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mcpdig/internal/secret"
)

// A reference is ${name}, ${kind:name}, or either with :-fallback.
type reference struct {
	kind, name, fallback string
	hasFallback          bool
}

// A fallback may hold references of its own, one deep. What does not fit, such as a shell's ${1}, is text.
var referencePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{(?:(env|input|config|command):([^-{}:][^{}:]*)|([A-Za-z_]\w*|/))(:-(?:[^{}]|\{[^{}]*\})*)?\}`)
})

func substitute(text string, value func(reference) string) string {
	if !strings.Contains(text, "${") {
		return text
	}
	return referencePattern().ReplaceAllStringFunc(text, func(match string) string {
		parts := referencePattern().FindStringSubmatch(match)
		r := reference{kind: parts[1], name: parts[2] + parts[3]}
		r.fallback, r.hasFallback = strings.CutPrefix(parts[4], ":-")
		return value(r)
	})
}

// HasVariable reports whether text would be expanded.
func HasVariable(text string) bool {
	return substitute(text, func(reference) string { return "" }) != text
}

func (r reference) names() []string {
	names := []string{r.name}
	substitute(r.fallback, func(inner reference) string {
		names = append(names, inner.name)
		return ""
	})
	return names
}

// rewrite returns a copy of s with each text that may hold variables changed.
func (s Server) rewrite(change, changeHeader func(string) string) Server {
	in := &s.SignIn
	for _, field := range []*string{
		&s.URL, &s.Command, &s.EnvFile, &s.Dir, &s.TLS.CACert, &s.TLS.Cert, &s.TLS.Key,
		&in.ClientID, &in.PrivateKey, &in.ClientMetadataURL, &in.ProviderIssuer, &in.ProviderClientID, &in.RedirectURI, &in.Issuer,
	} {
		*field = change(*field)
	}
	s.Args, in.Scopes = rewriteList(s.Args, change), rewriteList(in.Scopes, change)
	s.Env, s.Headers = rewriteValues(s.Env, change), rewriteValues(s.Headers, changeHeader)
	return s
}

func rewriteList[T ~string](list []T, change func(string) string) []T {
	list = slices.Clone(list)
	for i, text := range list {
		list[i] = T(change(string(text)))
	}
	return list
}

func rewriteValues(pairs map[string]Text, change func(string) string) map[string]Text {
	changed := make(map[string]Text, len(pairs))
	for name, text := range pairs {
		changed[name] = Text(change(string(text)))
	}
	return changed
}

// Expand returns the server with its variables filled in, and its envFile read
// into Env. Values that may be credentials go into secrets.
func (s Server) Expand(secrets *secret.Set) (Server, error) {
	x := expansion{secrets: secrets}
	x.noteAddress(append(s.Words(), s.URL))
	s = s.rewrite(x.text, x.header)
	if x.missing != nil {
		slices.Sort(x.missing)
		return s, errors.New(strings.Join(slices.Compact(x.missing), "\n"))
	}
	if s.EnvFile == "" {
		return s, nil
	}
	text, err := readOrdinary(s.EnvFile)
	if err != nil {
		return s, fmt.Errorf("its envFile %s: %w", s.EnvFile, err)
	}
	for name, value := range parseEnv(text) {
		if _, set := s.Env[name]; !set {
			s.Env[name] = value
		}
	}
	return s, nil
}

type expansion struct {
	secrets *secret.Set
	missing []string
}

func (x *expansion) text(text string) string { return substitute(text, x.value) }

// noteAddress has the secret-named variables of a URL or a command hidden there, however short they are.
func (x *expansion) noteAddress(words []string) {
	substitute(strings.Join(words, " "), func(r reference) string {
		if slices.ContainsFunc(r.names(), secret.NamedVariable) {
			x.secrets.AddToAddress(x.value(r))
		}
		return ""
	})
}

// header takes any variable for a credential, whatever it or the header is called.
func (x *expansion) header(text string) string {
	return substitute(text, func(r reference) string {
		value := x.value(r)
		x.secrets.Add(value)
		return value
	})
}

func (x *expansion) value(r reference) string {
	if r.kind != "" && r.kind != "env" {
		x.missing = append(x.missing, fmt.Sprintf("only the editor can fill in ${%s:%s}; write ${env:VAR} there, or give the header with -H", r.kind, r.name))
		return ""
	}
	if value := predefined(r.name); r.kind == "" && value != "" {
		return value
	}
	value, set := os.LookupEnv(r.name)
	switch {
	case value == "" && r.hasFallback:
		value = x.text(r.fallback)
	case !set:
		x.missing = append(x.missing, "the variable "+r.name+" is not set")
	}
	x.secrets.AddEnv([]string{r.name + "=" + value})
	return value
}

func predefined(name string) string {
	switch name {
	case "workspaceFolder", "workspaceRoot":
		return workingFolder()
	case "CLAUDE_PROJECT_DIR":
		return cmp.Or(os.Getenv(name), workingFolder())
	case "workspaceFolderBasename":
		return filepath.Base(workingFolder())
	case "userHome":
		user, _ := os.UserHomeDir() // reported as not set
		return user
	case "pathSeparator", "/":
		return string(filepath.Separator)
	}
	return ""
}

// parseEnv reads lines of NAME=value, with or without export, quotes and comments.
func parseEnv(text string) map[string]Text {
	line := regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|(.*?)(?:[ \t]+#.*|[ \t]*)$)`)
	escapes := strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\\`, `\`)
	env := map[string]Text{}
	for _, parts := range line.FindAllStringSubmatch(strings.ReplaceAll(text, "\r\n", "\n"), -1) {
		env[parts[1]] = Text(escapes.Replace(parts[2]) + parts[3] + parts[4])
	}
	return env
}
