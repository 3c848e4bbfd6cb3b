package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpdig/cli"
)

var first = edition{"1.0.0", "2027-01-05"}

func TestPagesShowTheHelpAsTyped(t *testing.T) {
	if exec.Command("groff", "-man", "-z", os.DevNull).Run() != nil {
		t.Skip("no groff")
	}
	awkward := &cobra.Command{Use: "x", Short: "é", Long: ".SH a\n\n'b \\fB `c` ^~", Example: `.x -y "z" \n`}
	for _, command := range append(documented(cli.Commands()), awkward) {
		var warnings bytes.Buffer
		groff := exec.Command("groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=200n")
		groff.Stdin, groff.Stderr = strings.NewReader(page(command, first)), &warnings
		shown, err := groff.Output()
		if err != nil || warnings.Len() > 0 {
			t.Errorf("%s: %v %s", pageName(command), err, &warnings)
		}
		want := []string{command.Short, command.Long, command.Example}
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if _, meaning := pflag.UnquoteUsage(flag); !flag.Hidden {
				want = append(want, "--"+flag.Name, meaning)
			}
		})
		for _, text := range want {
			if !strings.Contains(squeeze(string(shown)), squeeze(text)) {
				t.Errorf("%s lacks %q", pageName(command), text)
			}
		}
	}
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

func TestPublishReplacesOnlyItsOwnPages(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"mcpdig-gone.1.gz", "other.1.gz"} {
		if err := os.WriteFile(filepath.Join(folder, name), nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if err := publish(folder, first); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{"mcpdig": true, "mcpdig-auth-token": true, "other": true, "mcpdig-gone": false, "mcpdig-help": false} {
		if _, err := os.Stat(filepath.Join(folder, name+".1.gz")); (err == nil) != want {
			t.Errorf("%s: %v; want it there: %v", name, err, want)
		}
	}
}
