// Package atomicfile replaces files so that a crash or a full disk leaves the
// old content or the new, and nothing between.
package atomicfile

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Private is the mode of a file that only its owner may read.
const Private fs.FileMode = 0o600

// Write replaces the file at path, or the one that it links to, and waits for the disk.
func Write(path string, content []byte, mode fs.FileMode) error {
	return replace(path, content, mode, (*os.File).Sync)
}

// WriteLazily is Write for what can be made again: it does not wait for the disk.
func WriteLazily(path string, content []byte, mode fs.FileMode) error {
	return replace(path, content, mode, func(*os.File) error { return nil })
}

func replace(path string, content []byte, mode fs.FileMode, sync func(*os.File) error) error {
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		path = linked
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path) // renaming would replace a device or a pipe
	}
	if err := os.MkdirAll(filepath.Dir(path), searchable(mode)); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(content)
	if err := cmp.Or(err, draft.Chmod(mode), sync(draft), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// searchable returns the mode of a folder for files of mode.
func searchable(mode fs.FileMode) fs.FileMode { return mode | mode&0o444>>2 }

// Lock keeps other processes from the same lock until unlock is called, or this one dies.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), searchable(Private)); err != nil {
		return nil, err
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}
