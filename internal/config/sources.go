package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
)

const (
	ownProgram   = "mcpdig"
	namedProgram = "--config"
)

// A source is a file that may hold servers.
type source struct {
	program, path string
	// inFolder marks a file that came with the working folder, which anyone may have written.
	inFolder bool
}

type file struct {
	source
	document rawjson.Value
}

// otherSources lists other programs' files, the stronger first. The user's come
// before the folder's, so that a folder cannot take over a name.
func otherSources(folder string) []source {
	var sources []source
	add := func(program string, inFolder bool, base string, path ...string) {
		if filepath.IsAbs(base) {
			sources = append(sources, source{program, filepath.Join(base, filepath.Join(path...)), inFolder})
		}
	}
	user, _ := os.UserHomeDir()
	settings, _ := os.UserConfigDir() // where both applications keep theirs, on each platform
	add("Claude Code", false, os.Getenv("CLAUDE_CONFIG_DIR"), ".claude.json")
	add("Claude Code", false, user, ".claude.json")
	add("Claude Desktop", false, settings, "Claude", "claude_desktop_config.json")
	add("Cursor", false, user, ".cursor", "mcp.json")
	add("VS Code", false, settings, "Code", "User", "mcp.json")
	add("this folder", true, folder, ".mcp.json")
	add("Cursor, this folder", true, folder, ".cursor", "mcp.json")
	add("VS Code, this folder", true, folder, ".vscode", "mcp.json")
	return sources
}

// allFiles yields each file once, the stronger first, and reads it only then. So
// in the home folder, .cursor/mcp.json is the user's and not the folder's.
func (c *Config) allFiles(yield func(file, error) bool) {
	var seen []string
	for _, f := range c.files {
		if seen = append(seen, f.path); !yield(f, nil) {
			return
		}
	}
	for _, s := range otherSources(workingFolder()) {
		if !exists(s.path) || slices.ContainsFunc(seen, func(path string) bool { return sameFile(path, s.path) }) {
			continue
		}
		if seen = append(seen, s.path); !yield(s.read()) {
			return
		}
	}
}

func (s source) read() (file, error) {
	f := file{source: s}
	text, err := readOrdinary(s.path)
	if err == nil {
		f.document, err = standardize(text)
	}
	if err == nil {
		err = checkTables(f.document)
	}
	if err != nil {
		return f, fmt.Errorf("%s could not be read: %w", s.path, err)
	}
	return f, nil
}

// tableKeys are what programs call their table of servers.
var tableKeys = []string{"mcpServers", "servers"}

func checkTables(document rawjson.Value) error {
	for _, key := range tableKeys {
		if table := document.Get(key); table.Type != gjson.Null && !table.IsObject() {
			return fmt.Errorf("%s must be an object, with each server under its name", key)
		}
	}
	return nil
}

// entries lists a file's servers. Those that Claude Code keeps for this folder come first.
func (f file) entries() []Entry {
	var entries []Entry
	folder := workingFolder()
	for path, project := range f.document.Get("projects").All() {
		if table := project.Get("mcpServers"); table.IsObject() && sameFile(path.Str, folder) {
			entries = append(entries, f.entriesOf(table, f.program+", this project")...)
		}
	}
	for _, key := range tableKeys {
		entries = append(entries, f.entriesOf(f.document.Get(key), f.program)...)
	}
	return entries
}

func (f file) entriesOf(table gjson.Result, program string) []Entry {
	var entries []Entry
	places := map[string]int{}
	for _, member := range rawjson.Value(table.Raw).Members() {
		e := Entry{Name: member.Key, Program: program, File: f.path, inFolder: f.inFolder}
		e.Server, e.fault = parseServer(member.Value)
		e.disabled = member.Value.Get("disabled").Type == gjson.True || member.Value.Get("enabled").Type == gjson.False
		if i, again := places[e.Name]; again { // the last one counts, as in the editors
			entries[i] = e
			continue
		}
		places[e.Name] = len(entries)
		entries = append(entries, e)
	}
	return entries
}

func workingFolder() string {
	folder, _ := os.Getwd() // a folder that is gone holds no files
	return folder
}
