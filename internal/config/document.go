package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/textfile"
)

// readDocument returns a file of JSON with comments as standard JSON. Errors leave out the path.
func readDocument(path string) (rawjson.Value, error) {
	text, err := readText(path)
	if err != nil {
		return "", err
	}
	return standardize(text)
}

func readText(path string) (string, error) {
	text, err := textfile.ReadExact(path, nil)
	if fault, ok := errors.AsType[*fs.PathError](err); ok {
		err = fault.Err
	}
	return text, err
}

// readOrdinary is for a file that the user did not name: a folder may hold a
// link to a device or a pipe, which would never end.
func readOrdinary(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return "", errors.New("it is not an ordinary file")
	}
	return readText(path)
}

func standardize(text string) (rawjson.Value, error) {
	if strings.TrimSpace(text) == "" {
		return "{}", nil
	}
	if !rawjson.Valid(text) {
		tree, err := parseTree(text)
		if err != nil {
			return "", err
		}
		tree.Standardize()
		text = tree.String()
	}
	if !gjson.Parse(text).IsObject() {
		return "", errors.New("it is not a JSON object")
	}
	return rawjson.Value(text), nil
}

func parseTree(text string) (hujson.Value, error) {
	if rawjson.TooDeep(text) {
		return hujson.Value{}, fmt.Errorf("it is nested more than %d deep", rawjson.MaxDepth)
	}
	tree, err := hujson.Parse([]byte(text + "\n")) // a last comment needs its line's end
	if err != nil {
		// The rest of the message quotes the file, where a secret may have lost its quotes.
		place, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), ":")
		return tree, errors.New("it is not valid JSON at " + place)
	}
	return tree, nil
}

func decode(value rawjson.Value, into any) error {
	return plainly(json.Unmarshal([]byte(value), into))
}

func decodeStrictly(value rawjson.Value, into any) error {
	decoder := json.NewDecoder(strings.NewReader(string(value)))
	decoder.DisallowUnknownFields()
	return plainly(decoder.Decode(into))
}

// plainly words a decoder's error in the terms of the file, not those of Go.
func plainly(err error) error {
	if err == nil {
		return nil
	}
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	kinds := map[reflect.Kind]string{reflect.String: "a string", reflect.Bool: "true or false", reflect.Slice: "a list"}
	field := mismatch.Field[strings.LastIndexByte(mismatch.Field, '.')+1:]
	return fmt.Errorf("%s must be %s", cmp.Or(field, "it"), cmp.Or(kinds[mismatch.Type.Kind()], "an object"))
}
