// Package cache remembers, between commands, each server's revision and
// listings, so that a call or a Tab needs no round trip for them. All of it can
// be fetched again: what cannot be read or written counts as not known.
package cache

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unsafe"

	"mcpdig/internal/atomicfile"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
)

const (
	// folder names the format too: another format takes another folder.
	folder = "servers-1"
	// olderRevisionLife lets an upgrade be noticed, which an older handshake that still works would hide.
	olderRevisionLife = 10 * time.Minute
	// unusedLife is how long a server that nothing is written for keeps its files.
	unusedLife = 30 * 24 * time.Hour
)

// A Server is what is known of one server, as one credential sees it.
type Server struct{ dir, prefix string }

// Open returns the server at address under root. Whatever else can change its
// answers goes in identity. Both are stored only as digests.
func Open(root, address string, identity ...string) *Server {
	host := address
	if u, err := url.Parse(address); err == nil && u.Host != "" {
		host = strings.ToLower(u.Hostname())
	}
	return &Server{filepath.Join(root, folder, digest(host)+"-"+digest(address)), digest(identity...)}
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}

// ForgetListings drops what was listed under any credential, at every URL of
// the server's host: one sign-in may serve them all.
func (s *Server) ForgetListings() {
	root, name := filepath.Split(s.dir)
	host, _, _ := strings.Cut(name, "-")
	files, _ := fs.Glob(os.DirFS(root), host+"-*/*")
	for _, file := range files {
		if filepath.Ext(file) != ".revision" {
			_ = os.Remove(filepath.Join(root, file))
		}
	}
}

// Known reports whether the server has answered an earlier command, under any credential.
func (s *Server) Known() bool {
	_, err := os.Stat(s.dir)
	return err == nil
}

type revision struct {
	Protocol  string    `json:"protocol"`
	Transport string    `json:"transport"`
	Found     time.Time `json:"found"`
}

// Revision returns what the last probe found, or nothing.
func (s *Server) Revision() (protocol, transport string) {
	var r revision
	if _, ok := s.read("revision", &r); !ok || !mcp.IsModern(r.Protocol) && time.Since(r.Found).Abs() > olderRevisionLife {
		return "", ""
	}
	return r.Protocol, r.Transport
}

// KeepRevision notes what a probe found. With no protocol, the next command probes.
func (s *Server) KeepRevision(protocol, transport string) {
	if protocol == "" {
		_ = os.Remove(s.path("revision"))
		return
	}
	if !s.Known() {
		s.sweep() // only a new server makes the cache grow
	}
	s.write("revision", revision{protocol, transport, time.Now()}, "")
}

// A Listing holds the items of all pages. The zero Listing has not been fetched.
type Listing struct {
	Items   rawjson.Value `json:"-"`
	Fetched time.Time     `json:"fetched"`
	Expires time.Time     `json:"expires"`
}

// Fresh reports whether the server's ttlMs still covers the listing.
func (l Listing) Fresh() bool {
	now := time.Now()
	return now.Before(l.Expires) && !now.Before(l.Fetched)
}

// Listing returns the last answer to a listing method, however old.
func (s *Server) Listing(method string) Listing {
	var l Listing
	items, ok := s.read(mcp.ListField[method], &l)
	if !ok {
		return Listing{}
	}
	l.Items = rawjson.Value(items)
	return l
}

// KeepListing replaces that answer.
func (s *Server) KeepListing(method string, l Listing) {
	s.write(mcp.ListField[method], l, string(l.Items))
}

// Missed returns when a listing last failed to come in time for a Tab, or the zero time.
func (s *Server) Missed(method string) (when time.Time) {
	s.read(mcp.ListField[method]+".missed", &when)
	return when
}

// KeepMissed notes that it just has.
func (s *Server) KeepMissed(method string) { s.write(mcp.ListField[method]+".missed", time.Now(), "") }

func (s *Server) path(kind string) string { return filepath.Join(s.dir, s.prefix+"."+kind) }

// A file is one line of JSON, and then a body that is never decoded. The line
// states the body's size, so that a file which a crash cut short is not used.
type head struct {
	Size  int `json:"size"`
	About any `json:"about"`
}

func (s *Server) read(kind string, about any) (body string, ok bool) {
	content, err := os.ReadFile(s.path(kind))
	// Nothing else holds content, so a large list need not be copied.
	line, body, _ := strings.Cut(unsafe.String(unsafe.SliceData(content), len(content)), "\n")
	h := head{About: about}
	return body, err == nil && json.Unmarshal([]byte(line), &h) == nil && h.Size == len(body)
}

func (s *Server) write(kind string, about any, body string) {
	content := string(rawjson.Marshal(head{len(body), about})) + "\n" + body
	_ = atomicfile.WriteLazily(s.path(kind), []byte(content), atomicfile.Private)
}

func (s *Server) sweep() {
	root := filepath.Dir(s.dir)
	servers, _ := os.ReadDir(root)
	for _, server := range servers {
		if info, err := server.Info(); err == nil && time.Since(info.ModTime()) > unusedLife {
			_ = os.RemoveAll(filepath.Join(root, server.Name()))
		}
	}
}
