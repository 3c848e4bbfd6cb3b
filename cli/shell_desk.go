package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"mcpdig/internal/ask"
	"mcpdig/internal/home"
	"mcpdig/internal/shell"
	"mcpdig/internal/tty"
	"mcpdig/render"
)

// A desk is the shell with a person at it.
type desk struct {
	*shellRun
	keyboard tty.Keyboard
	editor   *shell.Editor
	// history is nil if no line is to be kept.
	history *shell.History
}

func (s *shellRun) newDesk(keyboard tty.Keyboard, server string) *desk {
	d := &desk{shellRun: s, keyboard: keyboard}
	d.editor = shell.NewEditor(keyboard, d.openLines(server))
	d.editor.Dumb = os.Getenv("TERM") == "dumb"
	s.setAside = d.editor.SetAside
	return d
}

// openLines returns what earlier shells on server have kept.
func (d *desk) openLines(server string) []string {
	dir, err := home.State()
	if err != nil {
		return nil
	}
	history := shell.History{Path: filepath.Join(dir, shellHistoryFile), Server: d.hide(server), Secrets: d.secrets}
	earlier, err := history.Lines()
	if on, _, _ := d.historyPolicy(); err != nil {
		d.print.Warn("the lines of this shell will not be kept: " + err.Error())
	} else if on && !d.noHistory {
		d.history = &history
	}
	return earlier
}

func (d *desk) converse(ctx context.Context) error {
	if server, _ := d.held.Connection(); server.Transport != "" {
		d.print.ShellGreeting(server)
	}
	d.editor.Complete = func(head string) string { return d.complete(ctx, head) }
	_, release := d.signals.inForeground(ctx) // until the first line, Ctrl-C ends nothing
	defer release(nil)
	for ctx.Err() == nil {
		line, err := d.read(ctx)
		switch {
		case ctx.Err() != nil:
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, shell.ErrDropped):
			d.print.Error(err)
		case err != nil:
			return err
		case d.run(ctx, line).leave:
			return nil
		}
	}
	return exitTransportError
}

func (d *desk) read(ctx context.Context) (string, error) {
	defer d.print.Editing(d.editor)()
	return d.editor.ReadLine(ctx, d.print.ShellPrompt(d.promptName()))
}

// promptName prefers what a stdio server calls itself to its command line.
func (d *desk) promptName() string {
	if server, _ := d.held.Connection(); strings.HasPrefix(d.held.name, stdioPrefix) && server.Name != "" {
		return server.Name
	}
	return strings.TrimPrefix(strings.TrimPrefix(d.held.name, "https://"), "http://")
}

func (d *desk) run(lasting context.Context, line string) lineEnd {
	ctx, cancel := d.signals.inForeground(lasting)
	defer cancel(nil)
	d.print.Resize(d.keyboard.Width())
	end := d.runLine(lasting, ctx, line)
	if ctx.Err() != nil {
		d.editor.DropTypedAhead() // the rest of a paste may depend on this line
		_, _ = io.WriteString(d.keyboard, "\r")
	}
	if d.history != nil && !end.unkept && !end.leave {
		if err := d.history.Keep(line); err != nil {
			d.history = nil
			d.print.Warn("the lines of this shell will not be kept: " + err.Error())
		}
	}
	return end
}

// complete lists the candidates if there are several.
func (d *desk) complete(ctx context.Context, head string) string {
	var choices []render.Choice
	longer := shell.Complete(head, func(words []string) (candidates []string, open bool) {
		choices, open = d.choices(ctx, words)
		choices = slices.DeleteFunc(choices, func(c render.Choice) bool { return !strings.HasPrefix(c.Word, words[len(words)-1]) })
		for _, choice := range choices {
			candidates = append(candidates, choice.Word)
		}
		return candidates, open
	})
	if len(choices) > 1 {
		d.print.Choices(d.editor, d.keyboard.Width(), choices)
	}
	return longer
}

func (d *desk) choices(ctx context.Context, words []string) (choices []render.Choice, open bool) {
	before, typed := words[:len(words)-1], words[len(words)-1]
	if len(before) == 0 {
		choices = d.commands()
		for i := range choices {
			choices[i].Word, _, _ = strings.Cut(choices[i].Word, " ")
		}
		return choices, false
	}
	command, args := d.withServer(before)
	child := d.child(command, slices.Concat([]string{cobra.ShellCompRequestCmd}, args, []string{typed}))
	for line := range strings.Lines(d.askCobra(ctx, child)) {
		word, meaning, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		if directive, err := strconv.Atoi(strings.TrimPrefix(word, ":")); err == nil && word[0] == ':' {
			open = cobra.ShellCompDirective(directive)&cobra.ShellCompDirectiveNoSpace != 0
		} else {
			choices = append(choices, render.Choice{Word: word, Meaning: meaning})
		}
	}
	return choices, open
}

// askCobra gets the answer that bash or zsh would, and lets nothing else reach the screen.
func (d *desk) askCobra(ctx context.Context, child *app) string {
	defer d.holder.relay.point(d.watch.config.Client)
	var answer strings.Builder
	child.stdout, child.unrecorded = &answer, true
	child.print = render.New(render.Stream{Writer: &answer}, render.Stream{Writer: io.Discard}, false, d.secrets)
	child.console = func() ask.Console { return nil }
	root := child.rootCommand()
	root.SetErr(io.Discard)
	child.execute(ctx, root)
	return answer.String()
}
