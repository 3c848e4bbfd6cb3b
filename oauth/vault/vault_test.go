package vault_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/zalando/go-keyring"

	"mcpdig/internal/secret"
	"mcpdig/oauth/vault"
)

var key = vault.Key{Resource: "https://mail.example/mcp", Issuer: "https://id.example"}

const credential = `{"access_token":"token-0123456789"}`

func save(t *testing.T, v *vault.Vault, key vault.Key) {
	t.Helper()
	if err := v.Save(key, secret.New(credential)); err != nil {
		t.Error(err)
	}
}

func wantLoaded(t *testing.T, v *vault.Vault, want string) {
	t.Helper()
	if got, err := v.Load(key); err != nil || got.Reveal() != want {
		t.Errorf("Load = %q, %v; want %q", got.Reveal(), err, want)
	}
}

func TestKeyringKeepsTheCredentialOutOfTheFile(t *testing.T) {
	keyring.MockInit()
	dir := t.TempDir()
	v := vault.Open(dir, true)
	save(t, v, key)
	wantLoaded(t, v, credential)
	if file, _ := os.ReadFile(filepath.Join(dir, "credentials.json")); strings.Contains(string(file), "token-") || v.Where(key) != "the system keyring" {
		t.Errorf("kept in %s; the file holds %s", v.Where(key), file)
	}
	if err := v.Delete(key); err != nil {
		t.Fatal(err)
	}
	wantLoaded(t, v, "")
	if _, err := keyring.Get("mcpdig", key.Resource+" "+key.Issuer); !errors.Is(err, keyring.ErrNotFound) {
		t.Errorf("the keyring still answers: %v", err)
	}
}

func TestWhatTheKeyringRefusesGoesToAPrivateFile(t *testing.T) {
	keyring.MockInitWithError(keyring.ErrSetDataTooBig)
	v := vault.Open(t.TempDir(), true)
	save(t, v, key)
	wantLoaded(t, v, credential)
	if info, err := os.Stat(v.Where(key)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("Stat = %v, %v; want mode 0600", info, err)
	}
}

func TestConcurrentSavesLoseNothing(t *testing.T) {
	dir := t.TempDir()
	var saves sync.WaitGroup
	for i := range 20 {
		saves.Go(func() { save(t, vault.Open(dir, false), vault.Key{Resource: fmt.Sprint(i)}) })
	}
	saves.Wait()
	if keys, err := vault.Open(dir, false).Keys(); len(keys) != 20 {
		t.Errorf("%d keys, %v; want 20", len(keys), err)
	}
}

func vaultHolding(t *testing.T, content string) (*vault.Vault, string) {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "credentials.json")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return vault.Open(dir, false), path
}

func TestFormat1Opens(t *testing.T) {
	v, _ := vaultHolding(t, `{"version":1,"credentials":[{"resource":"https://mail.example/mcp","issuer":"https://id.example","credential":`+credential+`}]}`)
	wantLoaded(t, v, credential)
	if keys, _ := v.Keys(); !slices.Equal(keys, []vault.Key{key}) {
		t.Errorf("Keys = %v", keys)
	}
}

func TestAStoreThatCannotBeReadIsLeftAlone(t *testing.T) {
	for content, cause := range map[string]string{`{"version":1,"cred`: "damaged", "": "damaged", `{"version":2,"credentials":{}}`: "newer"} {
		v, path := vaultHolding(t, content)
		if err := v.Save(key, secret.New(credential)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("Save over %q = %v, want %s", content, err, cause)
		}
		if after, _ := os.ReadFile(path); string(after) != content {
			t.Errorf("%q became %q", content, after)
		}
	}
}
