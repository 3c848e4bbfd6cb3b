package attachment_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpdig/internal/attachment"
	"mcpdig/internal/verdict"
)

func TestNames(t *testing.T) {
	for want, a := range map[string]verdict.Attachment{
		"image-1.png":    {Kind: "image", MIMEType: "image/png", Base64: "aGk="},
		"audio-1.wav":    {Kind: "audio", MIMEType: "audio/wav; rate=8000", Base64: "aGk"},
		"blob-1.bin":     {Kind: "blob", URI: "file:///a/..", Base64: "aG\nk=\n"},
		"my_report.pdf":  {Kind: "blob", URI: "https://example.org/my%20report.pdf?v=2", Base64: "aGk="},
		"inbox.json":     {Kind: "resource", URI: "mail://inbox", MIMEType: "application/json", Text: "hi"},
		"profile.txt":    {Kind: "resource", URI: "file:///..%2f..%2f.profile", Text: "hi"},
		"resource-1.txt": {Kind: "resource", URI: "a:" + strings.Repeat("x", 300), Text: "hi"},
	} {
		dir := filepath.Join(t.TempDir(), "new")
		paths, err := attachment.Save(dir, []verdict.Attachment{{Kind: "link", URI: "mail://sent"}, a}, nil)
		if err != nil || len(paths) != 1 || paths[0] != filepath.Join(dir, want) {
			t.Errorf("got %q (%v), want %s", paths, err, want)
		} else if content, _ := os.ReadFile(paths[0]); string(content) != "hi" {
			t.Errorf("%s holds %q", want, content)
		}
	}
}

func TestNothingIsOverwrittenOrLost(t *testing.T) {
	dir := t.TempDir()
	note := func(text string) verdict.Attachment {
		return verdict.Attachment{Kind: "resource", URI: "file:///note.txt", Text: text}
	}
	if _, err := attachment.Save(dir, []verdict.Attachment{note("1")}, nil); err != nil {
		t.Fatal(err)
	}
	paths, err := attachment.Save(dir, []verdict.Attachment{note("2"), {Kind: "image", Base64: "not base64!"}, note("3")}, nil)
	if len(paths) != 2 || err == nil || !strings.Contains(err.Error(), "image-1") {
		t.Errorf("got %q, %v", paths, err)
	}
	for name, want := range map[string]string{"note.txt": "1", "note-2.txt": "2", "note-3.txt": "3"} {
		if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s holds %q", name, got)
		}
	}
}
