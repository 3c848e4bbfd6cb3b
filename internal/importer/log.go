package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"mcpdig/internal/paste"
	"mcpdig/internal/rawjson"
)

// Claude Desktop starts a line with the time, then the level and the server's
// name in brackets and in either order, then one of these.
const (
	fromClient = "Message from client:"
	fromServer = "Message from server:"
)

var (
	// A long message loses its middle, or its end.
	truncation = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[(\d+) chars truncated\]`) })
	closingID  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"id":(\d+|"[^"\\]*")\}$`) })
)

func isDesktopLog(text string) bool {
	for line := range strings.Lines(text) {
		if prefix, _, _ := strings.Cut(line, "{"); readLabel(prefix).side != paste.Unlabelled {
			return true
		}
	}
	return false
}

// A label is what a line says before its message.
type label struct {
	at     time.Time
	server string
	side   paste.Side
}

func readLabel(prefix string) label {
	var l label
	stamp, rest, _ := strings.Cut(strings.TrimSpace(prefix), " ")
	if stamp != "" {
		l.at = readTime(strings.Trim(stamp, "[]"))
	}
	switch {
	case strings.Contains(prefix, fromClient):
		l.side = paste.Client
	case strings.Contains(prefix, fromServer):
		l.side = paste.Server
	default:
		return l
	}
	for _, field := range strings.Split(rest, "[")[1:] {
		if name, _, _ := strings.Cut(field, "]"); !slices.Contains([]string{"debug", "info", "warn", "error"}, name) {
			l.server = cmp.Or(l.server, name)
		}
	}
	return l
}

// readLog takes the JSON-RPC messages out of lines that may hold other things too.
func (r *reader) readLog(text string) {
	for text != "" {
		line, rest, _ := strings.Cut(text, "\n")
		prefix, _, hasObject := strings.Cut(line, "{")
		l := readLabel(prefix)
		switch {
		case strings.Trim(line, "[],` \t\r") == "":
		case l.side != paste.Unlabelled && (strings.Contains(prefix, "method=") || strings.Contains(prefix, " id=")):
			r.skip("Claude Desktop logged the message without its content, which `mcpdig proxy` would record")
		case !hasObject, r.Format == Desktop && l.side == paste.Unlabelled: // the server's own stderr may repeat a message
			r.skip(skipOtherLine)
		default:
			rest = r.readObjects(l, text[len(prefix):])
		}
		text = rest
	}
}

const skipOtherLine = "a line with no JSON-RPC message"

// readObjects takes the objects that text starts with, and returns the lines after them.
func (r *reader) readObjects(l label, text string) string {
	for {
		object := firstObject(text)
		if l.side != paste.Unlabelled && !rawjson.Valid(object) { // its braces mean nothing
			line, _, _ := strings.Cut(text, "\n")
			object = strings.TrimSuffix(strings.TrimSpace(line), " { metadata: undefined }")
		}
		r.readObject(l, object)
		text = strings.TrimLeft(text[len(object):], ", \t")
		if l.side != paste.Unlabelled || !strings.HasPrefix(text, "{") {
			_, rest, _ := strings.Cut(text, "\n")
			return rest
		}
	}
}

// firstObject returns the object that text starts with, or as much as there is
// of it. It goes on to another line only as pretty-printed JSON would.
func firstObject(text string) string {
	depth, quoted := 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n' && (quoted || i+1 == len(text) || !strings.ContainsRune(" \t\r\n\"}]", rune(text[i+1]))):
			return text[:i]
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{':
			depth++
		case c == '}':
			if depth--; depth == 0 {
				return text[:i+1]
			}
		}
	}
	return text
}

func (r *reader) readObject(l label, object string) {
	if rawjson.TooDeep(object) {
		r.skip("a message that nests too deep")
		return
	}
	message, cutFrom := rawjson.Value(strings.TrimSpace(object)), 0
	if !gjson.Valid(object) || l.side != paste.Unlabelled && truncation().MatchString(object) {
		if l.side == paste.Unlabelled && !message.Get("jsonrpc").Exists() && !message.Get("method").Exists() {
			r.skip(skipOtherLine)
			return
		}
		if message, cutFrom = mend(message), len(object); message == "" {
			r.skip("a broken or cut message that has lost its id")
			return
		}
	} else if message = unwrap(message); message == "" {
		r.skip(skipOtherLine)
		return
	}
	switch ex := r.session(l.server, l.server).Add(l.side, message, l.at); {
	case ex == nil:
		r.skip(skipNotification)
	case cutFrom > 0 && ex.Response.Body == string(message):
		ex.Response.CutFrom = cutFrom
	case cutFrom > 0 && ex.Request.Body == string(message):
		ex.Request.CutFrom = cutFrom
	}
}

// unwrap returns the message that object is, or that a structured log put in one of its fields.
func unwrap(object rawjson.Value) rawjson.Value {
	if object.Get("jsonrpc").Exists() {
		return object
	}
	for _, m := range object.Members() {
		if inner := m.Value.Get("@this").String(); strings.HasPrefix(inner, "{") && gjson.Get(inner, "jsonrpc").Exists() && rawjson.Valid(inner) {
			return rawjson.Value(inner)
		}
	}
	return ""
}

// mend makes a cut message fit to be paired, or returns "". A request stays
// JSON, with the mark that keeps a replay from sending what is left of it.
func mend(cut rawjson.Value) rawjson.Value {
	if gjson.Valid(string(cut)) {
		return rawjson.Value(truncation().ReplaceAllString(string(cut), "[cut: $1 characters]"))
	}
	head := cut
	if at := truncation().FindStringIndex(string(cut)); at != nil {
		head = cut[:at[0]]
	}
	id, method := head.Get("id").Raw, head.Get("method").Str
	if closing := closingID().FindStringSubmatch(string(cut)); id == "" && closing != nil {
		id = closing[1]
		cut = `{"id":` + rawjson.Value(id) + "," + cut[1:]
	}
	switch {
	case !gjson.Valid(id):
		return ""
	case method == "":
		return cut
	}
	params := rawjson.Object(
		rawjson.Member{Key: "name", Value: rawjson.Quote(head.Get("params.name").Str)},
		rawjson.Member{Key: "arguments", Value: rawjson.Quote(fmt.Sprintf("%s[cut: %d bytes]", head.Get("params.arguments").Raw, len(cut)))},
	)
	return rawjson.Value(`{"jsonrpc":"2.0"}`).With("id", rawjson.Value(id)).With("method", rawjson.Quote(method)).With("params", params)
}
