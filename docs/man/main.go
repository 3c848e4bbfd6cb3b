// Command man writes a gzipped man page for each of mcpdig's commands, from its help.
//
//	go run ./docs/man FOLDER VERSION DATE
package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"mcpdig/cli"
	"mcpdig/internal/atomicfile"
)

// An edition is what the foot of every page says.
type edition struct{ version, date string }

func main() {
	if len(os.Args) != 4 {
		fmt.Fprintln(os.Stderr, "usage: go run ./docs/man FOLDER VERSION DATE")
		os.Exit(2)
	}
	if err := publish(os.Args[1], edition{os.Args[2], os.Args[3]}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// publish replaces the pages in folder, so that none outlives its command.
func publish(folder string, e edition) error {
	old, _ := filepath.Glob(filepath.Join(folder, "mcpdig*.1.gz"))
	for _, file := range old {
		if err := os.Remove(file); err != nil {
			return err
		}
	}
	for _, command := range documented(cli.Commands()) {
		var packed bytes.Buffer
		zip, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // it fails only for an unknown level
		_, err := zip.Write([]byte(page(command, e)))
		file := filepath.Join(folder, pageName(command)+".1.gz")
		if err := cmp.Or(err, zip.Close(), atomicfile.WriteLazily(file, packed.Bytes(), 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// documented returns command, and all below it that help lists.
func documented(command *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{command}
	for _, sub := range command.Commands() {
		if sub.IsAvailableCommand() {
			all = append(all, documented(sub)...)
		}
	}
	return all
}
