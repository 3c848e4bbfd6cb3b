package shell

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// A Keyboard is a terminal that can be read key by key, such as a tty.Keyboard.
type Keyboard interface {
	io.Writer
	Width() int
	Raw() (restore func(), err error)
	Keys(ctx context.Context) ([]byte, error)
	TypedAhead() []byte
}

// ErrDropped is a line that was too long to edit. The editor can go on.
var ErrDropped = errors.New("a typed line can have 4096 characters, so this one was not run\nput a large value in a file, and give it as NAME=@FILE")

var errCleared = errors.New("cleared by Ctrl-C")

const (
	ctrlC    = "\x03"
	lineEnd  = "\x05"
	pasteEnd = "\x1b[201~"
)

// An Editor reads lines from a person. The terminal is raw only while it does.
type Editor struct {
	// Complete returns what is to replace the text before the cursor on Tab.
	Complete func(head string) string
	// Dumb is set for a terminal that knows no escape codes.
	Dumb bool

	keys     *keyQueue
	terminal *term.Terminal
	recall   recall
	overflow bool
}

// NewEditor returns an editor whose arrow keys recall earlier, oldest first.
func NewEditor(keyboard Keyboard, earlier []string) *Editor {
	e := &Editor{keys: &keyQueue{Keyboard: keyboard}, recall: earlier}
	e.terminal = term.NewTerminal(e.keys, "")
	e.terminal.History, e.terminal.AutoCompleteCallback = &e.recall, e.onKey
	e.keys.resized = func(width int) { _ = e.terminal.SetSize(width, 0) } // the next read reports a dead terminal
	return e
}

// Write prints above the line that is being typed.
func (e *Editor) Write(text []byte) (int, error) { return e.terminal.Write(text) }

// SetAside keeps what has been typed ahead for later lines, so that it cannot answer a question.
func (e *Editor) SetAside() { e.keys.add(e.keys.TypedAhead()) }

// DropTypedAhead forgets the lines that wait.
func (e *Editor) DropTypedAhead() { e.keys.waiting = "" }

// ReadLine returns an empty line on Ctrl-C, and io.EOF on Ctrl-D.
func (e *Editor) ReadLine(ctx context.Context, prompt string) (string, error) {
	e.SetAside()
	restore, err := e.keys.Raw()
	if err != nil {
		return "", err
	}
	defer restore()
	if !e.Dumb {
		e.terminal.SetBracketedPasteMode(true) // so that a pasted tab completes nothing
		defer e.terminal.SetBracketedPasteMode(false)
	}
	e.keys.ctx, e.keys.cleared, e.overflow = ctx, false, false
	line, err := joinContinued(func(first bool) (string, error) {
		if !first {
			prompt = "> "
		}
		return e.readPart(prompt)
	})
	switch {
	case errors.Is(err, errCleared):
		return "", nil
	case err != nil:
		_, _ = io.WriteString(e.keys, "\r\n") // no Enter has ended the prompt's line
		return "", err
	case e.overflow:
		return "", ErrDropped
	}
	e.recall.remember(line)
	return line, nil
}

func (e *Editor) readPart(prompt string) (string, error) {
	e.keys.resized(e.keys.Width())
	e.terminal.SetPrompt(prompt)
	line, err := e.terminal.ReadLine()
	switch {
	case e.keys.cleared:
		return "", errCleared
	case errors.Is(err, term.ErrPasteIndicator):
		return line, nil
	}
	return line, err
}

func (e *Editor) onKey(line string, cursor int, key rune) (string, int, bool) {
	if key != '\t' {
		// At its limit the terminal ignores keys, and what is left must not be sent.
		e.overflow = e.overflow || unicode.IsGraphic(key) && len(line) >= maxTyped && utf8.RuneCountInString(line) == maxTyped
		return "", 0, false
	}
	head := e.Complete(line[:cursor])
	return head + line[cursor:], len(head), true
}

// A recall is the lines of the arrow keys, oldest first.
type recall []string

// Add leaves it to remember, which sees whole lines and no cleared ones.
func (r *recall) Add(string)        {}
func (r *recall) Len() int          { return len(*r) }
func (r *recall) At(age int) string { return (*r)[len(*r)-1-age] }

func (r *recall) remember(line string) {
	if strings.TrimSpace(line) != "" {
		*r = append(slices.DeleteFunc(*r, func(old string) bool { return old == line }), line)
	}
}

// A keyQueue feeds the terminal one line at a time, and holds the rest.
type keyQueue struct {
	Keyboard
	ctx     context.Context
	resized func(width int)
	waiting string
	// cleared is set once Ctrl-C has ended the present line.
	cleared bool
}

// add spells the keys that terminals send in several ways as x/term knows them.
func (q *keyQueue) add(keys []byte) {
	if len(keys) == 0 {
		return
	}
	const home, end, wordLeft, wordRight = "\x1b[H", "\x1b[F", "\x1b[1;3D", "\x1b[1;3C"
	q.waiting += strings.NewReplacer("\r\n", "\r", "\x1b[1~", home, "\x1bOH", home, "\x1b[4~", end, "\x1bOF", end,
		"\x1bb", wordLeft, "\x1b[1;5D", wordLeft, "\x1bf", wordRight, "\x1b[1;5C", wordRight).Replace(string(keys))
}

func (q *keyQueue) Read(p []byte) (int, error) {
	if err := q.ctx.Err(); err != nil {
		return 0, err
	}
	if q.waiting == "" {
		keys, err := q.Keys(q.ctx)
		if err != nil {
			return 0, err
		}
		q.add(keys)
		q.resized(q.Width())
	}
	// To x/term Ctrl-C is the end of input, so it gets the keys that close a line.
	if rest, pressed := strings.CutPrefix(q.waiting, ctrlC); pressed {
		q.cleared, q.waiting = true, pasteEnd+lineEnd+"^C\r"+rest
	}
	next := q.waiting
	if i := strings.IndexAny(next, "\r\n"); i >= 0 {
		next = next[:i+1]
	}
	next, _, _ = strings.Cut(next, ctrlC)
	n := copy(p, next)
	q.waiting = q.waiting[n:]
	return n, nil
}
