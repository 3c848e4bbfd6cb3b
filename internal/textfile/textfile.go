// Package textfile reads the files that people hand to mcpdig.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the largest file that is read.
const MaxSize = 256 << 20

// Bytes returns a file as it is. The name "-" is stdin, unless that is nil.
func Bytes(name string, stdin io.Reader) ([]byte, error) {
	source := stdin
	if name != "-" || stdin == nil {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	content, err := io.ReadAll(io.LimitReader(source, MaxSize+1))
	if len(content) > MaxSize {
		return nil, fmt.Errorf("%s is larger than %s", name, humanize.IBytes(MaxSize))
	}
	return content, err
}

// Read returns a file's text, decoded as its byte-order mark says.
func Read(name string, stdin io.Reader) (string, error) {
	content, err := Bytes(name, stdin)
	if err != nil {
		return "", err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return string(text), err
}

// ErrEncoding marks a file in an encoding that nothing in it names.
var ErrEncoding = errors.New("not UTF-8 text")

// ReadExact is Read for a file in which every letter counts, unlike a log. One that
// Windows saved in its own code page would otherwise lose its accents unnoticed.
func ReadExact(name string, stdin io.Reader) (string, error) {
	text, err := Read(name, stdin)
	if err != nil || utf8.ValidString(text) {
		return text, err
	}
	before, _, _ := strings.Cut(strings.ToValidUTF8(text, "\xff"), "\xff")
	return "", &fs.PathError{Op: "read", Path: name, Err: fmt.Errorf("line %d is %w; save the file as UTF-8", 1+strings.Count(before, "\n"), ErrEncoding)}
}
