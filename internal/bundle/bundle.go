// Package bundle reads and writes the file in which recorded calls travel, and
// takes personal data out of them first.
package bundle

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/record"
)

const (
	format = "mcpdig-bundle"
	// Version is the newest format that Read understands, and the one that Write writes.
	Version = 1
)

type file struct {
	Format  string          `json:"format"`
	Version int             `json:"version"`
	Records []record.Record `json:"records"`
}

// Portable returns r without what is only about the machine that recorded it.
func Portable(r record.Record) record.Record {
	r.Settings.Dir, r.Settings.Config = "", ""
	return r
}

// Write writes records as one bundle.
func Write(w io.Writer, records []record.Record) error {
	f := file{Format: format, Version: Version, Records: make([]record.Record, len(records))}
	for i, r := range records {
		f.Records[i] = Portable(r)
	}
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	if !rawjson.Marshal(f).TopHeavy() {
		encoder.SetIndent("", "  ")
	}
	return encoder.Encode(f)
}

// Is reports whether text calls itself a bundle, whole or not.
func Is(text string) bool { return gjson.Get(text, "format").Str == format }

// Read returns the records of a bundle, at least one, as the file has them.
// Whoever wrote the file chose their origin and settings.
func Read(text string) ([]record.Record, error) {
	if !Is(text) {
		return nil, errors.New("the file is no bundle; mcpdig export writes one")
	}
	switch version := gjson.Get(text, "version"); {
	case version.Type != gjson.Number || version.Int() < 1:
		return nil, errors.New("the bundle names no format version")
	case version.Int() > Version:
		return nil, fmt.Errorf("the bundle has format version %d, and this mcpdig reads up to %d; upgrade mcpdig", version.Int(), Version)
	}
	if rawjson.TooDeep(text) {
		return nil, fmt.Errorf("the bundle nests more than %d deep", rawjson.MaxDepth)
	}
	var f file
	if err := json.Unmarshal([]byte(text), &f); err != nil {
		err = cmp.Or(rawjson.Check(text), err)
		return nil, fmt.Errorf("the bundle is damaged: %w", err)
	}
	if len(f.Records) == 0 {
		return nil, errors.New("the bundle holds no call")
	}
	for i, r := range f.Records {
		if r.ID == "" || len(r.Exchanges) == 0 {
			return nil, fmt.Errorf("the bundle is damaged: call %d lacks its id or its exchanges", i+1)
		}
	}
	return f.Records, nil
}
