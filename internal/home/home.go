// Package home says where mcpdig keeps its files: all under MCPDIG_HOME if that
// is set, and otherwise each where the platform expects it.
package home

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Variable names the one folder for everything.
const Variable = "MCPDIG_HOME"

// Portable reports whether everything, credentials too, lives in files under one folder.
func Portable() bool { return os.Getenv(Variable) != "" }

// Config returns the folder for what the user sets up.
func Config() (string, error) { return folder("", os.UserConfigDir) }

// Cache returns the folder for what can be fetched again.
func Cache() (string, error) { return folder("cache", os.UserCacheDir) }

// State returns the folder for what mcpdig gathers, which is not to be synced
// with the user's dotfiles: history and credentials.
func State() (string, error) { return folder("", userStateDir) }

func folder(underHome string, platform func() (string, error)) (string, error) {
	if Portable() {
		return filepath.Join(os.Getenv(Variable), underHome), nil
	}
	base, err := platform()
	if err != nil {
		return "", fmt.Errorf("%w\nset %s to a folder for mcpdig's files", err, Variable)
	}
	return filepath.Join(base, "mcpdig"), nil
}

func userStateDir() (string, error) {
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // %LocalAppData%, which does not roam
	case "darwin":
		return os.UserConfigDir()
	}
	user, err := os.UserHomeDir()
	return cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(user, ".local", "state")), err
}
