package shell

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"mcpdig/internal/atomicfile"
	"mcpdig/internal/record"
	"mcpdig/internal/secret"
)

const (
	historyFormat = 1
	maxEntries    = 1000
	// maxTyped is the most characters that the editor takes.
	maxTyped = 4096
	lockWait = time.Second
)

var errNewer = errors.New("from a newer mcpdig")

type historyFile struct {
	Format  int     `json:"format"`
	Entries []entry `json:"entries"`
}

// An entry is recalled only for its own server: a line for staging is not one key from production.
type entry struct {
	Server string `json:"server"`
	Line   string `json:"line"`
}

// A History is the file in which shells keep their lines.
type History struct {
	Path, Server string
	Secrets      *secret.Set
}

// Lines returns those of the server, oldest first.
func (h History) Lines() ([]string, error) {
	file, err := h.read()
	var own []string
	for _, e := range file.Entries {
		if e.Server == h.Server {
			own = append(own, e.Line)
		}
	}
	return own, err
}

// Clear deletes the lines of every server, even from a damaged file.
func (h History) Clear() error {
	if _, err := h.read(); errors.Is(err, errNewer) {
		return err
	}
	return atomicfile.Remove(h.Path)
}

func (h History) read() (historyFile, error) {
	content, err := os.ReadFile(h.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return historyFile{Format: historyFormat}, nil
	}
	var file historyFile
	if err == nil {
		err = json.Unmarshal(content, &file)
	}
	switch {
	case file.Format > historyFormat:
		return historyFile{}, fmt.Errorf("%s has format %d, %w\nupgrade mcpdig; the file is untouched", h.Path, file.Format, errNewer)
	case err != nil:
		return historyFile{}, fmt.Errorf("%s: %w", h.Path, err)
	}
	return file, nil
}

// Keep adds a line, unless it holds a secret. Such a line is left out whole:
// recalled with a gap in it, it would be sent as if the gap were the value.
func (h History) Keep(line string) error {
	words, err := Words(line)
	if err != nil || len(words) == 0 || line[0] == ' ' || len(line) > maxTyped {
		return nil // what cannot be split cannot be cleared of secrets
	}
	if !slices.Equal(secret.Words(words), words) || slices.ContainsFunc(append(words, line), h.reveals) || record.Withheld(line) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	unlock, err := atomicfile.Lock(ctx, h.Path)
	if err != nil {
		return err
	}
	defer unlock()
	file, err := h.read()
	if err != nil {
		return err
	}
	// A value may have turned out to be a secret since it was kept.
	added := entry{h.Server, outlineOf(line).text}
	kept := append(slices.DeleteFunc(file.Entries, func(e entry) bool { return e == added || h.reveals(e.Line) }), added)
	content, _ := json.Marshal(historyFile{historyFormat, kept[max(0, len(kept)-maxEntries):]}) // strings always encode
	return atomicfile.WriteLazily(h.Path, content, atomicfile.Private)
}

func (h History) reveals(text string) bool {
	_, found := h.Secrets.Hide(text)
	return found
}
