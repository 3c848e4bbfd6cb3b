package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"mcpdig/internal/call"
	"mcpdig/internal/paste"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/textfile"
	"mcpdig/internal/verdict"
)

func (a *app) explainCommand(f flagSets) *cobra.Command {
	var api bool
	command := &cobra.Command{
		Use:   "explain FILE|-|CODE",
		Short: "Judge a pasted reply, or say what a code means",
		Long: `Give the verdict on a pasted reply, or say what a code means. Nothing is sent.

A reply may be a JSON-RPC message, a bare payload, an SSE transcript, or the
output of curl -i or curl -v.`,
		Example: `  mcpdig explain -32020
  mcpdig explain confirmation_replayed
  echo '{"ok":false,"error":"rate_limited"}' | mcpdig explain -`,
		Args: operands,
		RunE: func(command *cobra.Command, args []string) error { return a.explain(command.Context(), args[0], api) },
	}
	command.Flags().BoolVar(&api, "api", false, "with --agent: the reply is a plain API's, not an MCP server's")
	return with(command, f.verdict, f.files)
}

func (a *app) explain(ctx context.Context, operand string, api bool) error {
	if api && !a.agent {
		return errors.New("--api goes with --agent")
	}
	if err := a.checkOutput(); err != nil {
		return err
	}
	text, err := textfile.Read(operand, a.input(ctx))
	if errors.Is(err, fs.ErrNotExist) {
		return a.explainCode(operand)
	}
	if err != nil {
		return err
	}
	exchanges, err := paste.Parse(text)
	if err != nil {
		return fmt.Errorf("%s: %w", operand, err)
	}
	options := verdict.Options{Envelope: a.envelope, Dialects: a.dialects(), Agent: a.agent, API: api}
	return a.report(call.Judge(exchanges, options, a.secrets), a.print.Payload)
}

func (a *app) explainCode(code string) error {
	meanings, near := verdict.Explain(code)
	meanings = append(verdict.ExplainOwn(code, a.dialects()), meanings...)
	switch {
	case meanings != nil && a.checks.list != nil:
		return errors.New("--expect needs a reply, and a code is none")
	case meanings == nil && near != "":
		return fmt.Errorf("%q is neither a file nor a known code\ndid you mean %s?", code, near)
	case meanings == nil:
		return fmt.Errorf("%q is neither a file nor a known code", code)
	}
	// One object, as everywhere: the first meaning, and beside it all of them.
	return a.reportData(rawjson.Marshal(meanings[0]).With("meanings", rawjson.Marshal(meanings)), func() { a.print.Meanings(meanings) })
}

// shieldCode moves a negative number behind "--", or `explain -32020` would be read as flags.
func shieldCode(args []string) []string {
	if len(args) == 0 || args[0] != "explain" || slices.Contains(args, "--") {
		return args
	}
	for i, arg := range args {
		if number, err := strconv.Atoi(arg); err == nil && number < 0 {
			return slices.Concat(args[:i], args[i+1:], []string{"--", arg})
		}
	}
	return args
}
