//go:build unix

// Command benchmarks measures mcpdig beside bare Go and curl, as whole processes,
// and prints the tables of docs/performance.md. Run it from the project's root:
//
//	go run ./benchmarks
package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
)

func main() {
	only := flag.String("only", "", "measure only the groups that match this `PATTERN`")
	peer := flag.String("mcptools", "", "measure the f/mcptools binary at this `PATH` too")
	flag.Parse()
	if err := run(*only, *peer); err != nil {
		fmt.Fprintln(os.Stderr, "benchmarks:", err)
		os.Exit(1)
	}
}

func run(only, peer string) error {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	l, err := newLab(peer)
	if err != nil {
		return err
	}
	defer l.close()
	fmt.Println("| Work | mcpdig | Beside it | Result | Target |\n|---|---|---|---|---|")
	for _, group := range []struct {
		name    string
		measure func()
	}{
		{"network", l.network}, {"loopback", l.loopback}, {"large", l.large}, {"stdio", l.stdio},
		{"tab", l.tab}, {"suite", l.suite}, {"proxy", l.proxy}, {"load", l.load}, {"commands", l.commands},
	} {
		if l.err == nil && wanted.MatchString(group.name) {
			group.measure()
		}
	}
	return l.err
}
