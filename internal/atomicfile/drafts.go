package atomicfile

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A draft is named .FILE.NUMBER.draft, and is private until it is whole.
const draftSuffix = ".draft"

func draftPrefix(path string) string { return "." + filepath.Base(path) + "." }

// withDraft hands use the name of a finished draft for path. It first removes those
// that killed processes left, so a file has one at most. A writer that is still at
// work without the Lock loses its draft too, and fails.
func withDraft(path string, content []byte, mode fs.FileMode, sync func(*os.File) error, use func(draft string) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path) // renaming would replace a device or a pipe
	}
	if err := os.MkdirAll(filepath.Dir(path), searchable(mode)); err != nil {
		return err
	}
	removeDrafts(path)
	draft, err := os.CreateTemp(filepath.Dir(path), draftPrefix(path)+"*"+draftSuffix)
	if err != nil {
		return about(path, err)
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(content)
	if err := cmp.Or(err, draft.Chmod(mode), sync(draft), draft.Close()); err != nil {
		return about(path, err)
	}
	return use(draft.Name())
}

// about names the file in place of its draft, which is gone when the error is read.
func about(path string, err error) error {
	if fault, ok := errors.AsType[*fs.PathError](err); ok {
		fault.Path = path
	}
	return err
}

func removeDrafts(path string) {
	neighbours, _ := os.ReadDir(filepath.Dir(path))
	for _, file := range neighbours {
		rest, ours := strings.CutPrefix(file.Name(), draftPrefix(path))
		if ours && strings.TrimLeft(rest, "0123456789") == draftSuffix {
			_ = os.Remove(filepath.Join(filepath.Dir(path), file.Name()))
		}
	}
}
