package config

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"mcpdig/internal/home"
	"mcpdig/internal/seeded"
)

func TestWhatIsAddedIsReadBack(t *testing.T) {
	t.Setenv(home.Variable, t.TempDir())
	path, _ := Path()
	text := rapid.Map(rapid.StringN(1, 20, -1), func(s string) Text { return Text(s) })
	seeded.Check(t, func(r *rapid.T) {
		name := rapid.SampledFrom([]string{"a", "b", "é", "0"}).Draw(r, "name")
		want := Server{
			Command: string(text.Draw(r, "command")), Args: rapid.SliceOfN(text, 1, 3).Draw(r, "args"),
			Env: rapid.MapOfN(rapid.String(), text, 1, 3).Draw(r, "env"),
		}
		if err := Add(t.Context(), path, name, want, true); err != nil {
			r.Fatal(err)
		}
		c, err := Load("")
		if err != nil {
			r.Fatal(err)
		}
		if got, _, _ := c.Find(name); !reflect.DeepEqual(got.Server, want) {
			r.Fatalf("got %#v, want %#v", got.Server, want)
		}
	})
}

func TestVariables(t *testing.T) {
	t.Setenv("SET", "${EMPTY}v")
	t.Setenv("EMPTY", "")
	for text, want := range map[string]string{
		"a${SET}b${env:SET}": "a${EMPTY}vb${EMPTY}v", "${EMPTY}x": "x", "${EMPTY:-d}": "d", "${env:NONE:-http://h:1}": "http://h:1",
		"${NONE:-}x": "x", "${env:-d}": "d", "${NONE:-${EMPTY:-deep}}": "deep", "$SET ${1} ${x%y} ${": "$SET ${1} ${x%y} ${",
	} {
		if got, err := (Server{Command: text}).Expand(nil); err != nil || got.Command != want {
			t.Errorf("%s became %q, %v; want %q", text, got.Command, err, want)
		}
	}
}

func TestNamedFileGoesOverHistorySettings(t *testing.T) {
	dir := t.TempDir()
	t.Setenv(home.Variable, dir)
	for name, content := range map[string]string{
		"config.json": `{"history": {"enabled": false, "max_age": "30d", "max_size": "1MB"}}`,
		"named.json":  `{"history": {"max_size": "2KiB"}}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c, err := Load(filepath.Join(dir, "named.json"))
	if want := (History{Off: true, MaxAge: 30 * 24 * time.Hour, MaxSize: 2048}); err != nil || c.History != want {
		t.Errorf("got %+v, %v; want %+v", c, err, want)
	}
}

func TestAnotherClientGetsNoneOfTheEntrysCredentials(t *testing.T) {
	entry := Settings{SignIn: SignIn{ClientID: "ci", ClientSecretEnv: "SECRET", Scopes: []string{"read"}}}
	got := Settings{SignIn: SignIn{ClientID: "other"}}.Over(entry).SignIn
	if want := (SignIn{ClientID: "other", Scopes: []string{"read"}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
