// Package attachment writes the images, sounds and resources of a reply to files.
package attachment

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"mime"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"mcpdig/internal/secret"

	"mcpdig/internal/verdict"
)

// maxName leaves room for a number and an extension in a name of 255 bytes.
const maxName = 200

// Save writes each attachment to a new file in dir, which it creates if need
// be, and notes the file in the attachment. A link is not fetched. One that fails
// does not stop the rest, so there may be both paths and an error.
// Credentials are hidden in what was base64 too.
func Save(dir string, all []verdict.Attachment, secrets *secret.Set) (paths []string, err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, fmt.Errorf("cannot save attachments: %w", err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot save attachments: %w", err)
	}
	defer root.Close()

	into := folder{root, secrets, map[string]int{}}
	ordinal := map[string]int{}
	var failures []error
	for i, a := range all {
		if a.Kind == "link" {
			continue
		}
		ordinal[a.Kind]++
		name := fileName(a, ordinal[a.Kind])
		if saved, err := into.save(name, a); err != nil {
			failures = append(failures, fmt.Errorf("cannot save %s: %w", name, err))
		} else {
			all[i].Saved = filepath.Join(dir, saved)
			paths = append(paths, all[i].Saved)
		}
	}
	return paths, errors.Join(failures...)
}

type folder struct {
	root    *os.Root
	secrets *secret.Set
	// tried counts the variants of each name that are known to be taken.
	tried map[string]int
}

func (f folder) save(name string, a verdict.Attachment) (saved string, err error) {
	content := []byte(a.Text)
	if a.Base64 != "" {
		if content, err = base64.RawStdEncoding.DecodeString(strings.TrimRight(a.Base64, "=\r\n")); err != nil {
			return "", err
		}
	}
	file, saved, err := f.create(name)
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(f.secrets.Shown(string(content)))
	if err = errors.Join(err, file.Close()); err != nil {
		_ = f.root.Remove(saved)
	}
	return saved, err
}

// create opens a file that did not exist, with a number in its name if need be.
func (f folder) create(name string) (*os.File, string, error) {
	for {
		f.tried[name]++
		variant := name
		if n, ext := f.tried[name], path.Ext(name); n > 1 {
			variant = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(name, ext), n, ext)
		}
		file, err := f.root.OpenFile(variant, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if !errors.Is(err, fs.ErrExist) {
			return file, variant, err
		}
	}
}

func fileName(a verdict.Attachment, ordinal int) string {
	name := baseName(a.URI)
	if len(name) > maxName || !filepath.IsLocal(name) {
		name = fmt.Sprintf("%s-%d", a.Kind, ordinal)
	}
	if path.Ext(name) == "" {
		name += extension(a)
	}
	return name
}

// baseName keeps of a URI's last part only what is harmless in a file's name.
// With no leading dot or dash, it is neither a hidden setting nor an option.
func baseName(uri string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme == "data" {
		return ""
	}
	return strings.Trim(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, path.Base(cmp.Or(strings.Trim(u.Path, "/"), u.Opaque, u.Host))), ".-_")
}

func extension(a verdict.Attachment) string {
	mediaType, _, _ := mime.ParseMediaType(a.MIMEType)
	// The system lists several extensions for these, or none, and in no useful order.
	switch mediaType {
	case "image/jpeg":
		return ".jpg"
	case "image/svg+xml":
		return ".svg"
	case "audio/mpeg":
		return ".mp3"
	case "audio/wav", "audio/x-wav":
		return ".wav"
	case "audio/ogg":
		return ".ogg"
	case "text/plain":
		return ".txt"
	case "text/markdown":
		return ".md"
	case "text/html":
		return ".html"
	case "application/octet-stream":
		return ".bin"
	}
	if known, _ := mime.ExtensionsByType(mediaType); len(known) > 0 {
		return known[0]
	}
	if a.Base64 == "" {
		return ".txt"
	}
	return ".bin"
}
