// Package config reads and edits mcpdig's own file, and finds named servers in
// it and in the files of other programs, which it only reads.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/tidwall/gjson"

	"mcpdig/internal/home"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/verdict"
)

const formatVersion = 1

// A Config is what mcpdig's own file says, under the file that --config names.
type Config struct {
	Dialects []verdict.Dialect
	History  History
	// files holds those two, the stronger first.
	files []file
}

// History holds the history's settings. A zero limit is one that was not set.
type History struct {
	Off     bool
	MaxAge  time.Duration
	MaxSize int64
}

// Path returns the place of mcpdig's own file.
func Path() (string, error) {
	dir, err := home.Config()
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, "config.json"), nil
}

// Load reads mcpdig's own file if there is one, and the named file unless that is "".
func Load(named string) (*Config, error) {
	var sources []source
	if path, err := Path(); err == nil && exists(path) && !sameFile(path, named) {
		sources = append(sources, source{program: ownProgram, path: path})
	}
	if named != "" {
		sources = append(sources, source{program: namedProgram, path: named})
	}
	c := new(Config)
	for _, s := range sources {
		document, err := readDocument(s.path)
		if err == nil {
			err = cmp.Or(checkVersion(document, s.program == ownProgram), c.take(document))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.path, err)
		}
		c.files = slices.Insert(c.files, 0, file{s, document})
	}
	return c, nil
}

// take puts a document's settings over those read so far.
func (c *Config) take(document rawjson.Value) error {
	dialects, err := parseDialects(document.Get("dialects"))
	if err != nil {
		return err
	}
	c.Dialects = slices.Concat(dialects, slices.DeleteFunc(c.Dialects, func(old verdict.Dialect) bool {
		return slices.ContainsFunc(dialects, func(d verdict.Dialect) bool { return d.Name == old.Name })
	}))
	if err := c.History.take(document.Get("history")); err != nil {
		return fmt.Errorf("history: %w", err)
	}
	return checkTables(document)
}

func checkVersion(document rawjson.Value, ours bool) error {
	switch version := document.Get("version"); {
	case !version.Exists(), version.Num == formatVersion:
		return nil
	case !ours && document.Get("mcpServers").Exists(): // another program's file, and its version
		return nil
	case version.Num > formatVersion:
		return fmt.Errorf("its format is version %s, and this mcpdig knows only version %d\nupgrade mcpdig", version.Raw, formatVersion)
	}
	return fmt.Errorf("version must be the number %d", formatVersion)
}

func parseDialects(table gjson.Result) ([]verdict.Dialect, error) {
	if table.Exists() && !table.IsObject() {
		return nil, errors.New(`dialects must be an object: {"NAME": {"shapes": [...]}}`)
	}
	var dialects []verdict.Dialect
	for _, member := range rawjson.Value(table.Raw).Members() {
		var d verdict.Dialect
		err := decodeStrictly(member.Value, &d)
		d.Name = member.Key
		if err := cmp.Or(err, d.Validate()); err != nil {
			return nil, fmt.Errorf("the dialect %q: %w", d.Name, err)
		}
		dialects = append(dialects, d)
	}
	return dialects, nil
}

// take is strict, as a misspelt switch would leave calls being recorded.
func (h *History) take(section gjson.Result) error {
	if !section.Exists() {
		return nil
	}
	given := struct {
		Enabled bool   `json:"enabled"`
		MaxAge  string `json:"max_age"`
		MaxSize string `json:"max_size"`
	}{Enabled: !h.Off}
	if err := decodeStrictly(rawjson.Value(section.Raw), &given); err != nil {
		return fmt.Errorf("%w\n"+`for example: "history": {"enabled": true, "max_age": "30d", "max_size": "100MB"}`, err)
	}
	h.Off = !given.Enabled
	if given.MaxAge != "" {
		if h.MaxAge = parseAge(given.MaxAge); h.MaxAge <= 0 {
			return fmt.Errorf("max_age %q is not a time above zero, such as 12h or 30d", given.MaxAge)
		}
	}
	if given.MaxSize != "" {
		size, err := humanize.ParseBytes(given.MaxSize)
		if err != nil || size == 0 || size > math.MaxInt64 {
			return fmt.Errorf("max_size %q is not a size above zero, such as 100MB or 2GiB", given.MaxSize)
		}
		h.MaxSize = int64(size)
	}
	return nil
}

// parseAge returns 0 for what is no time.
func parseAge(text string) time.Duration {
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 16); err == nil && strings.HasSuffix(text, "d") {
		return time.Duration(days) * 24 * time.Hour
	}
	age, _ := time.ParseDuration(text)
	return age
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}
