package textfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"mcpdig/internal/seeded"
)

func TestEveryMarkedEncodingGivesTheSameText(t *testing.T) {
	encodings := []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	}
	seeded.Check(t, func(t *rapid.T) {
		text := "{" + rapid.String().Draw(t, "text")
		saved, err := rapid.SampledFrom(encodings).Draw(t, "encoding").NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Read("-", strings.NewReader(saved)); got != text || err != nil {
			t.Fatalf("%q gives %q, %v", saved, got, err)
		}
	})
}

func TestBytesKeepsAFileAsItIs(t *testing.T) {
	const content = "\xff\xfe\r\n\x80"
	name := filepath.Join(t.TempDir(), "body")
	if _, err := Bytes(name, nil); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := Bytes(name, strings.NewReader("stdin")); string(got) != content || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
