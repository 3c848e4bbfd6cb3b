// Package completions holds the generated shell scripts. To write them anew:
//
//	go test ./completions -update
package completions

import (
	"flag"
	"os"
	"os/exec"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"mcpdig/cli"
)

var update = flag.Bool("update", false, "write the scripts anew")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"mcpdig": func() { os.Exit(cli.Main()) }})
}

func TestScriptsAreCurrent(t *testing.T) {
	for shell, file := range map[string]string{"bash": "mcpdig.bash", "zsh": "_mcpdig", "fish": "mcpdig.fish", "powershell": "mcpdig.ps1"} {
		want, err := exec.Command("mcpdig", "completion", shell).Output()
		if err == nil && *update {
			err = os.WriteFile(file, want, 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(file); string(got) != string(want) {
			t.Errorf("%s differs from `mcpdig completion %s`; run go test ./completions -update", file, shell)
		}
	}
}
