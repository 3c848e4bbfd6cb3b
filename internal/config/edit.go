package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/pretty"

	"mcpdig/internal/atomicfile"
	"mcpdig/internal/rawjson"
)

// What keeps an edit from being made.
var (
	ErrTaken  = errors.New("the name is taken")
	ErrAbsent = errors.New("there is no such server")
)

// Add puts a server in the file at path. It returns ErrTaken rather than replace one unasked.
func Add(ctx context.Context, path, name string, s Server, replace bool) error {
	return edit(ctx, path, func(tree *hujson.Value) error {
		if tree.Find(pointer(name)) != nil && !replace {
			return ErrTaken
		}
		entry := rawjson.Value(pretty.Pretty([]byte(rawjson.Marshal(s))))
		if err := cmp.Or(drop(tree, name), patch(tree, "add", pointer(name), entry)); err != nil {
			return err
		}
		onItsOwnLine(tree.Find("/servers"))
		return nil
	})
}

// Remove takes a server out of the file at path, or returns ErrAbsent.
func Remove(ctx context.Context, path, name string) error {
	return edit(ctx, path, func(tree *hujson.Value) error {
		if tree.Find(pointer(name)) == nil {
			return ErrAbsent
		}
		return drop(tree, name)
	})
}

// edit changes the file's syntax tree, so that comments and unknown keys stay.
func edit(ctx context.Context, path string, change func(*hujson.Value) error) error {
	if err := checkOurs(path); err != nil {
		return err
	}
	unlock, err := atomicfile.Lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	tree, err := readTree(path)
	if err == nil {
		err = change(&tree)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	tree.Format()
	return atomicfile.Write(path, tree.Pack(), atomicfile.Private)
}

// checkOurs tells a file of ours that --config names from another program's.
func checkOurs(path string) error {
	if own, _ := Path(); path == own || sameFile(path, own) || !exists(path) {
		return nil
	}
	document, err := readDocument(path)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if !document.Get("version").Exists() || document.Get("mcpServers").Exists() {
		return fmt.Errorf("%s is not in mcpdig's format, so it is only read\nleave out --config to change mcpdig's own file", path)
	}
	return nil
}

// readTree returns the file with a version and a table of servers in it.
func readTree(path string) (hujson.Value, error) {
	text, err := readText(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return hujson.Value{}, err
	}
	document, err := standardize(text)
	if err := cmp.Or(err, checkVersion(document, true), checkTables(document)); err != nil {
		return hujson.Value{}, err
	}
	tree, err := parseTree(cmp.Or(strings.TrimSpace(text), "{}"))
	if err == nil && !document.Get("version").Exists() {
		err = patch(&tree, "add", "/version", rawjson.Marshal(formatVersion))
	}
	if err == nil && !document.Get("servers").IsObject() {
		err = patch(&tree, "add", "/servers", "{}")
		onItsOwnLine(&tree)
	}
	return tree, err
}

// drop removes each entry of a name, as a file may repeat one.
func drop(tree *hujson.Value, name string) (err error) {
	for err == nil && tree.Find(pointer(name)) != nil {
		err = patch(tree, "remove", pointer(name), "null")
	}
	return err
}

func patch(tree *hujson.Value, op, path string, value rawjson.Value) error {
	return tree.Patch(fmt.Appendf(nil, `[{"op":%q,"path":%s,"value":%s}]`, op, rawjson.Quote(path), strings.TrimSpace(string(value))))
}

func pointer(name string) string {
	return "/servers/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(name)
}

// onItsOwnLine breaks the line before an object's last member, upon which Format gives each member one.
func onItsOwnLine(value *hujson.Value) {
	if object, ok := value.Value.(*hujson.Object); ok && len(object.Members) > 0 {
		if before := &object.Members[len(object.Members)-1].Name.BeforeExtra; !slices.Contains(*before, '\n') {
			*before = slices.Concat(*before, hujson.Extra("\n"))
		}
	}
}
