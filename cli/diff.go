package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"mcpdig/internal/config"
	"mcpdig/internal/drift"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/secret"
	"mcpdig/internal/textfile"
)

const anyChange = "any"

func (a *app) diffCommand(f flagSets) *cobra.Command {
	var failOn string
	command := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Tell breaking changes from compatible ones, between snapshots or servers",
		Long: `Compare two contracts. OLD and NEW are each a snapshot file, - for stdin, or a
SERVER. A change is breaking, compatible, or one of description. What cannot be
proven compatible counts as breaking, and a breaking change exits 1.

A changed description breaks no program, but a model obeys it: --fail-on any
pins every word.`,
		Example: `  mcpdig snapshot demo -o contract.json
  mcpdig diff contract.json demo
  mcpdig diff contract.json demo --fail-on any
  mcpdig diff contract.json demo --get 'changes.#.item'`,
		Args: operands,
		RunE: func(command *cobra.Command, args []string) error { return a.diff(command.Context(), args, failOn) },
	}
	command.Flags().StringVar(&failOn, "fail-on", string(drift.Breaking), "exit 1 on this `CHANGE`: breaking or any")
	return with(command, f.data, f.server)
}

// A contract is one operand of diff: a snapshot, or a server that is yet to give one.
type contract struct {
	drift.Snapshot
	live *connection
}

func (a *app) diff(ctx context.Context, operands []string, failOn string) (err error) {
	if err := oneOf("--fail-on", failOn, []string{string(drift.Breaking), anyChange}); err != nil {
		return err
	}
	if operands[0] == "-" && operands[1] == "-" {
		return errors.New("OLD and NEW cannot both be stdin")
	}
	var sides [2]contract
	for i, operand := range operands {
		if sides[i], err = a.openContract(ctx, operand); err != nil {
			return err
		}
	}
	if err := a.checkOneHost(sides[0].live, sides[1].live); err != nil {
		return err
	}
	for i, side := range sides {
		if side.live != nil {
			if sides[i].Snapshot, err = a.takeSnapshot(ctx, *side.live); err != nil {
				return err
			}
		}
	}
	r := drift.Diff(sides[0].Snapshot, sides[1].Snapshot)
	failed := r.Breaking > 0 || failOn == anyChange && len(r.Changes) > 0
	if err := a.reportData(rawjson.Marshal(r), func() { a.print.Drift(r, failed) }); err != nil || !failed {
		return err
	}
	return exitUnmet
}

// openContract sends nothing. A file goes before a server of the same name.
func (a *app) openContract(ctx context.Context, operand string) (contract, error) {
	info, missing := os.Stat(operand)
	switch isFile := operand == "-" || missing == nil && !info.IsDir(); {
	case !config.IsName(operand), !isFile && a.hasServer(operand):
		c, err := a.connect(operand)
		return contract{live: &c}, err
	case !isFile && errors.Is(missing, os.ErrNotExist):
		return contract{}, fmt.Errorf("there is no file %s, and no server of that name\n`mcpdig snapshot SERVER -o FILE` writes a snapshot; a server's URL starts with http:// or https://", operand)
	}
	text, err := textfile.ReadExact(operand, a.input(ctx))
	if err != nil {
		return contract{}, err
	}
	s, err := drift.Parse(text)
	if err != nil {
		return contract{}, fmt.Errorf("%s: %w", operand, err)
	}
	return contract{Snapshot: s}, nil
}

// hasServer is also true if a config could not be read, so that connecting says why.
func (a *app) hasServer(name string) bool {
	c, err := a.loadConfig()
	if err != nil {
		return true
	}
	_, found, _ := c.Find(name)
	return found
}

// checkOneHost keeps a credential on the command line from going to two hosts.
func (a *app) checkOneHost(x, y *connection) error {
	host := func(c *connection) string {
		if c == nil || c.name == demoServer {
			return ""
		}
		u, _ := url.Parse(c.url)
		return u.Hostname()
	}
	given, err := a.givenHeaders()
	credential := cmp.Or(a.tokenEnv, a.signIn.ClientSecretEnv, a.signIn.AssertionEnv, a.signIn.PrivateKey) != "" ||
		!maps.EqualFunc(given, secret.Header(given), slices.Equal)
	if credential && host(x) != "" && host(y) != "" && host(x) != host(y) {
		return fmt.Errorf("the credential would go to both %s and %s\ntake a snapshot of each, or name the servers with `mcpdig servers add`", host(x), host(y))
	}
	return err
}
