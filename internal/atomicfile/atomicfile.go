// Package atomicfile replaces files so that a crash or a full disk leaves the
// old content or the new, and nothing between.
package atomicfile

import (
	"context"
	"crypto/rand"
	"errors"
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
	return replace(target(path), content, mode, (*os.File).Sync)
}

// WriteLazily is Write for what can be made again: it does not wait for the disk.
func WriteLazily(path string, content []byte, mode fs.FileMode) error {
	return replace(target(path), content, mode, func(*os.File) error { return nil })
}

// Rehearse fails as a Write of size bytes would, and leaves the file as it is.
func Rehearse(path string, size int) error {
	filler := make([]byte, size)
	_, _ = rand.Read(filler) // zeros take no room on a disk that compresses
	return withDraft(target(path), filler, Private, (*os.File).Sync, func(string) error { return nil })
}

// Remove deletes the file at path, if there is one, and any draft of it.
func Remove(path string) error {
	removeDrafts(target(path))
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func target(path string) string {
	if linked, err := filepath.EvalSymlinks(path); err == nil {
		return linked
	}
	return path
}

func replace(path string, content []byte, mode fs.FileMode, sync func(*os.File) error) error {
	return withDraft(path, content, mode, sync, func(draft string) error {
		switch err := os.Rename(draft, path); {
		case errors.Is(err, fs.ErrNotExist):
			return fmt.Errorf("another process is writing %s", path)
		case err != nil:
			return err
		}
		if folder, err := os.Open(filepath.Dir(path)); err == nil {
			_, _ = sync(folder), folder.Close() // Windows cannot sync a folder
		}
		return nil
	})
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
