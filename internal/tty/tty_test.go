//go:build unix

package tty

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// A desk is the other side of a Terminal.
type desk struct {
	*Terminal
	keyboard *os.File
	screen   *bufio.Reader
}

func sitDown(t *testing.T, typedAhead string) desk {
	keyboard, device, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	screen := bufio.NewReader(keyboard)
	if typedAhead != "" {
		_, _ = keyboard.WriteString(typedAhead)
		_, _ = screen.ReadString('\n') // the echo shows that it has arrived
	}
	terminal, err := open(device.Name(), device.Name())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = errors.Join(terminal.Close(), device.Close(), keyboard.Close()) })
	return desk{terminal, keyboard, screen}
}

// prompt reads a line, and acts once the prompt is on the screen.
func (d desk) prompt(ctx context.Context, act func()) (string, error) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = d.screen.ReadString('?')
		act()
	}()
	defer func() { <-done }()
	return d.ReadLine(ctx, "Sure?")
}

func (d desk) answer(t *testing.T, keys string) (string, error) {
	return d.prompt(t.Context(), func() { _, _ = d.keyboard.WriteString(keys) })
}

func TestReadLine(t *testing.T) {
	d := sitDown(t, "")
	for keys, want := range map[string]string{"héllo\r": "héllo", "\n": "", "yx\x7f\n": "y"} {
		if got, err := d.answer(t, keys); got != want || err != nil {
			t.Errorf("%q gives %q, %v", keys, got, err)
		}
	}
	if _, err := d.answer(t, "\x04"); !errors.Is(err, io.EOF) {
		t.Errorf("Ctrl-D gives %v", err)
	}
}

func TestAnInterruptedReadStealsNothing(t *testing.T) {
	d := sitDown(t, "")
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := d.prompt(ctx, cancel); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if got, err := d.answer(t, "next\n"); got != "next" {
		t.Error(got, err)
	}
}

func TestALineTypedAheadAnswersNothing(t *testing.T) {
	if got, err := sitDown(t, "y\n").answer(t, "n\n"); got != "n" {
		t.Error(got, err)
	}
}

func TestALongLineIsNotCutSilently(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("other terminals refuse the keys")
	}
	if got, err := sitDown(t, "").answer(t, strings.Repeat("x", 5000)+"\n"); !errors.Is(err, ErrLineTooLong) {
		t.Error(len(got), err)
	}
}

func TestWidth(t *testing.T) {
	d := sitDown(t, "")
	unknown := d.Width()
	if err := pty.Setsize(d.keyboard, &pty.Winsize{Rows: 24, Cols: 132}); err != nil || unknown != 80 || d.Width() != 132 {
		t.Error(unknown, d.Width(), err)
	}
}
