package oauth

import (
	_ "embed" // for the page
	"html"
	"io"
	"net/http"
	"strconv"
	"strings"
)

//go:embed page.html
var page string

// writePage sends the whole page at once, since the server may close right after.
func writePage(w http.ResponseWriter, status int, title, text string) {
	mood := "bad"
	if status == http.StatusOK {
		mood = "good"
	}
	body := strings.NewReplacer("{title}", html.EscapeString(title), "{text}", html.EscapeString(text), "{mood}", mood).Replace(page)
	header := w.Header()
	header.Set("Content-Type", "text/html; charset=utf-8")
	header.Set("Content-Length", strconv.Itoa(len(body)))
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'")
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "no-referrer")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
	_ = http.NewResponseController(w).Flush()
}
