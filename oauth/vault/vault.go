// Package vault stores credentials, keyed by resource and issuer. A private file
// lists the keys, so that a call to a server with no credential never waits for
// the keyring; it also holds the credentials that the keyring cannot.
package vault

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/zalando/go-keyring"

	"mcpdig/internal/atomicfile"
	"mcpdig/internal/secret"
)

const (
	formatVersion  = 1
	keyringService = "mcpdig"
	// editWait bounds the wait for another process that is writing the file.
	editWait = 30 * time.Second
	// growth is more than new tokens add to the file.
	growth = 16 << 10
)

// A Key names one credential.
type Key struct {
	Resource string `json:"resource"`
	Issuer   string `json:"issuer"`
}

func (k Key) account() string { return k.Resource + " " + k.Issuer }

type index struct {
	Version int     `json:"version"`
	Entries []entry `json:"credentials"`
}

type entry struct {
	Key
	// Credential is absent when the keyring holds it.
	Credential json.RawMessage `json:"credential,omitempty"`
}

// An Error is a store that cannot be read or written. The store is left as it was.
type Error struct{ error }

func (e Error) Unwrap() error { return e.error }

// A Vault holds credentials as JSON that it does not look into.
type Vault struct {
	path       string
	useKeyring bool
}

// Open returns the vault in dir. Nothing is read or made until it is used.
func Open(dir string, useKeyring bool) *Vault {
	return &Vault{path: filepath.Join(dir, "credentials.json"), useKeyring: useKeyring}
}

// Keys lists what is stored, most recently saved first.
func (v *Vault) Keys() ([]Key, error) {
	stored, err := v.read()
	var keys []Key
	for _, e := range stored.Entries {
		keys = append(keys, e.Key)
	}
	return keys, err
}

// Load returns a credential, or the zero Value if there is none.
func (v *Vault) Load(key Key) (secret.Value, error) {
	stored, err := v.read()
	e, found := stored.find(key)
	switch {
	case !found:
		return secret.Value{}, err
	case e.Credential != nil:
		return secret.New(string(e.Credential)), nil
	}
	credential, err := keyring.Get(keyringService, key.account())
	if errors.Is(err, keyring.ErrNotFound) {
		return secret.Value{}, nil
	}
	if err != nil {
		return secret.Value{}, Error{fmt.Errorf("the system keyring does not give up the credential for %s: %w\nunlock the keyring, or sign in again with `mcpdig login`", key.Resource, err)}
	}
	return secret.New(credential), nil
}

// Save stores a credential in the keyring or, if that will not have it, in the file.
func (v *Vault) Save(key Key, credential secret.Value) error {
	e := entry{Key: key}
	return v.edit(key, func() []entry {
		if !v.useKeyring || keyring.Set(keyringService, key.account(), credential.Reveal()) != nil {
			e.Credential = json.RawMessage(credential.Reveal())
		}
		return []entry{e}
	})
}

// CheckRoom fails if a Save would, for a full disk or a folder that cannot be written.
func (v *Vault) CheckRoom() error {
	return v.locked(func(stored index) error {
		content, _ := json.Marshal(stored) // it was JSON a moment ago
		if err := atomicfile.Rehearse(v.path, len(content)+growth); err != nil {
			return Error{fmt.Errorf("the token is not renewed, since a new one could not be stored: %w\nthe sign-in is kept; try again once the file can be written", err)}
		}
		return nil
	})
}

// Delete forgets a credential.
func (v *Vault) Delete(key Key) error { return v.edit(key, func() []entry { return nil }) }

// Where tells a person where a credential is kept.
func (v *Vault) Where(key Key) string {
	stored, _ := v.read()
	if e, found := stored.find(key); found && e.Credential == nil {
		return "the system keyring"
	}
	return v.path
}

// Lock lets one process at a time renew credentials. Save and Delete work with it or without.
func (v *Vault) Lock(ctx context.Context) (unlock func(), err error) {
	return atomicfile.Lock(ctx, v.path+".refresh")
}

func (i index) find(key Key) (entry, bool) {
	for _, e := range i.Entries {
		if e.Key == key {
			return e, true
		}
	}
	return entry{}, false
}

func (v *Vault) read() (index, error) {
	content, err := os.ReadFile(v.path)
	if errors.Is(err, fs.ErrNotExist) {
		return index{Version: formatVersion}, nil
	}
	if err != nil {
		return index{}, Error{err}
	}
	var stored index
	// The decoder's own error is left out: it may quote a credential.
	switch err := json.Unmarshal(content, &stored); {
	case stored.Version > formatVersion:
		return index{}, Error{fmt.Errorf("%s has format %d, from a newer mcpdig\nupgrade mcpdig; the file is untouched", v.path, stored.Version)}
	case err != nil || stored.Version < 1:
		return index{}, Error{fmt.Errorf("the credential store %s is damaged\nmend it, or move it away and sign in again; it is untouched", v.path)}
	}
	return stored, nil
}

// locked runs do on the index, while no other process can write it.
func (v *Vault) locked(do func(index) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), editWait)
	defer cancel()
	unlock, err := atomicfile.Lock(ctx, v.path)
	if err != nil {
		return Error{fmt.Errorf("cannot lock %s: %w", v.path, err)}
	}
	defer unlock()
	stored, err := v.read()
	if err != nil {
		return err
	}
	return do(stored)
}

// edit puts what replacement returns in the place of key's entry.
func (v *Vault) edit(key Key, replacement func() []entry) error {
	return v.locked(func(stored index) error { return v.replace(stored, key, replacement()) })
}

func (v *Vault) replace(stored index, key Key, now []entry) error {
	old, existed := stored.find(key)
	inKeyring := existed && old.Credential == nil
	if inKeyring && now == nil {
		if err := keyring.Delete(keyringService, key.account()); err != nil && !errors.Is(err, keyring.ErrNotFound) {
			return Error{fmt.Errorf("the system keyring does not let go of the credential for %s: %w\nunlock the keyring, and try again", key.Resource, err)}
		}
	}
	stored.Entries = slices.Concat(now, slices.DeleteFunc(stored.Entries, func(e entry) bool { return e.Key == key }))
	content, err := json.Marshal(stored)
	if err == nil {
		err = atomicfile.Write(v.path, append(content, '\n'), atomicfile.Private)
	}
	if err != nil {
		return Error{fmt.Errorf("cannot write the credential store: %w", err)}
	}
	if inKeyring && now != nil && now[0].Credential != nil {
		_ = keyring.Delete(keyringService, key.account()) // nothing leads to it any more
	}
	return nil
}
