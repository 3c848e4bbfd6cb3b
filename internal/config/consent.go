package config

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"mcpdig/internal/atomicfile"
	"mcpdig/internal/home"
	"mcpdig/internal/rawjson"
)

// Powers lists what the entry does beyond naming a URL, each as a clause.
func (s Server) Powers() []string {
	var powers []string
	add := func(applies bool, power string) {
		if applies {
			powers = append(powers, power)
		}
	}
	add(s.Command != "", "starts a program")
	add(len(s.Variables()) > 0, "reads variables")
	add(!s.SignIn.IsZero(), "sets how to sign in")
	add(s.TLS != TLS{}, "sets TLS")
	return powers
}

// Variables lists those that the entry would read.
func (s Server) Variables() []string {
	names := []string{s.TokenEnv, s.SignIn.ClientSecretEnv, s.SignIn.AssertionEnv}
	note := func(text string) string {
		return substitute(text, func(r reference) string {
			names = append(names, r.names()...)
			return ""
		})
	}
	s.rewrite(note, note)
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// NeedsConsent reports whether the person has yet to allow the entry as it now stands.
func (e Entry) NeedsConsent() bool {
	if !e.inFolder || len(e.Server.Powers()) == 0 {
		return false
	}
	path, err := e.consentPath()
	kept, _ := os.ReadFile(path)
	return err != nil || string(kept) != e.consent()
}

// RememberConsent allows the entry for as long as it stays the same, in the same place.
func (e Entry) RememberConsent() error {
	path, err := e.consentPath()
	if err != nil {
		return err
	}
	if kept, err := os.ReadFile(path); err == nil && string(kept) != e.consent() {
		return fmt.Errorf("%s is from a newer mcpdig, or damaged\nupgrade mcpdig, or delete the file; it is untouched", path)
	}
	return atomicfile.Write(path, []byte(e.consent()), atomicfile.Private)
}

// consent is the whole of format 1. A file that says anything else may be a refusal, and allows nothing.
func (e Entry) consent() string { return fmt.Sprintf("%q in %s\n", e.Name, e.File) }

// Each consent is a file of its own, so that none needs a lock.
func (e Entry) consentPath() (string, error) {
	dir, err := home.State()
	digest := sha256.Sum256([]byte(rawjson.Marshal([]any{e.File, e.Name, e.Server})))
	return filepath.Join(dir, "consent", fmt.Sprintf("%x", digest)), err
}
