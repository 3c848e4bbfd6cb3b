package paste

import (
	"cmp"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	statusLine = lazyRegexp(`^HTTP/\d(?:\.\d)? +([1-5]\d\d)\b`)
	headerName = lazyRegexp(`^[\w.-]+$`)
	errorLine  = lazyRegexp(`^curl: \((\d+)\) `)
	meterRow   = lazyRegexp(`^ *(?:[\d.]+[kMGTP]? +){8}(?:(?:--|\d+):[-\d:]{5} +){3}[\d.]+[kMGTP]?`)
	chatter    = lazyRegexp(`^(?:\*(?: |\r?$|\r?\n)|[{}] \[\d+ bytes data\]| *% Total +% Received| +Dload +Upload)`)
	// What curl says next lands on the last line of a body that has no final newline.
	trailer = lazyRegexp(`(?:\* (?:Connection #\d+|Closing connection|[Ss]hutting down|TLSv1|Leftovers)|curl: \(\d+\) ).*\n?$`)
)

// A curlOutput gathers the last response in what curl printed. Those before it
// are preambles: 100 Continue, a proxy's CONNECT, redirects.
type curlOutput struct {
	exchange.Exchange
	verbose bool
	inHead  bool
	// echoes holds the lines of the head, which -i repeats after -v: one by one, or all at once in a pipe.
	echoes map[string]bool
	body   strings.Builder
}

// parseCurl reads the output of curl -i or curl -v, if text is that.
func parseCurl(text string) (exchange.Exchange, bool) {
	if !strings.Contains(text, "HTTP/") && !strings.Contains(text, "curl: (") {
		return exchange.Exchange{}, false
	}
	text = withoutMeter(text)
	c := curlOutput{verbose: strings.Contains("\n"+text, "\n< HTTP/"), echoes: map[string]bool{"": true}}
	for line := range strings.Lines(text) {
		c.readLine(line)
	}
	if c.Response.Status == 0 {
		return c.Exchange, c.Failure != nil
	}
	c.finish()
	return c.Exchange, true
}

// withoutMeter removes the progress meter, whose rows start with a carriage
// return and run into whatever comes next.
func withoutMeter(text string) string {
	if !strings.Contains(text, "--:--:--") && !strings.Contains(text, "% Total") {
		return text
	}
	var b strings.Builder
	for line := range strings.Lines(text) {
		for i, part := range strings.Split(line, "\r") {
			row := meterRow().FindString(part)
			switch rest := part[len(row):]; {
			case row == "" && i > 0:
				b.WriteString("\r" + part)
			case row == "" || strings.TrimSpace(rest) != "":
				b.WriteString(rest)
			}
		}
	}
	return b.String()
}

func (c *curlOutput) readLine(line string) {
	bare := strings.TrimRight(line, "\r\n")
	marked := func(mark string) bool { return c.verbose && (bare == mark || strings.HasPrefix(bare, mark+" ")) }
	switch {
	case c.failLine(bare):
	case (c.verbose || c.body.Len() == 0) && chatter().MatchString(line):
	case marked(">"):
		c.requestLine(strings.TrimSpace(bare[1:]))
	case marked("<"):
		c.echoes[strings.TrimSpace(bare[1:])] = true
		c.headLine(strings.TrimSpace(bare[1:]))
	case c.verbose && c.body.Len() == 0 && c.echoes[strings.TrimSpace(bare)]:
	case !c.verbose && c.body.Len() == 0 && c.headLine(strings.TrimSpace(bare)):
	case c.Response.Status != 0:
		c.bodyLine(line)
	}
}

func (c *curlOutput) requestLine(line string) {
	if !addHeader(&c.Request.Header, line) && strings.Contains(line, " HTTP/") {
		c.Request.Header = nil
	}
}

// headLine reports whether line belongs to a response's head, and takes it if so.
func (c *curlOutput) headLine(line string) bool {
	if m := statusLine().FindStringSubmatch(line); m != nil {
		status, _ := strconv.Atoi(m[1])
		c.Response, c.Failure, c.inHead = exchange.Response{Status: status}, nil, true
		c.body.Reset()
		return true
	}
	// A paste may have lost the blank line before the body.
	startsStream := strings.HasPrefix(line, "data:") || strings.HasPrefix(line, "event:")
	c.inHead = c.inHead && !startsStream && addHeader(&c.Response.Header, line)
	return c.inHead || line == ""
}

func addHeader(h *http.Header, line string) bool {
	name, value, ok := strings.Cut(line, ":")
	if !ok || !headerName().MatchString(name) {
		return false
	}
	if *h == nil {
		*h = http.Header{}
	}
	h.Add(name, strings.TrimSpace(value))
	return true
}

func (c *curlOutput) bodyLine(line string) {
	const longestTrailer = 300
	tail := line[max(0, len(line)-longestTrailer):]
	if after := trailer().FindString(tail); after != "" && !rawjson.Valid(line) && !strings.Contains(after, `"`) {
		c.body.WriteString(line[:len(line)-len(after)])
		c.failLine(after)
		return
	}
	c.body.WriteString(line)
}

// failLine reports whether line is one of curl's own errors, and takes it if so.
// Their numbers are curl's exit codes.
func (c *curlOutput) failLine(line string) bool {
	m := errorLine().FindStringSubmatch(line)
	if m == nil {
		return false
	}
	code, sent := exchange.ConnectionLost, true
	switch m[1] {
	case "5", "6":
		code, sent = exchange.DNS, false
	case "7":
		code, sent = exchange.ConnectionRefused, false
	case "35", "51", "58", "60", "77":
		code, sent = exchange.TLS, false
	case "28":
		code = exchange.Timeout
	case "22": // --fail: the status says it all
		if c.Response.Status != 0 {
			return true
		}
	}
	// A later hop of a redirect may fail after the first one had the request.
	c.Sent = sent || c.Response.Status/100 == 3
	c.Failure = &exchange.Failure{Code: code, Message: strings.TrimSpace(line[len(m[0]):])}
	return true
}

func (c *curlOutput) finish() {
	c.Sent = c.Sent || c.Failure == nil
	c.Request.Method, c.Request.Name = c.Request.Header.Get(mcp.HeaderMethod), c.Request.Header.Get(mcp.HeaderName)
	c.Protocol = cmp.Or(c.Request.Header.Get(mcp.HeaderRevision), c.Response.Header.Get(mcp.HeaderRevision))
	c.Response.Body = strings.TrimRight(c.body.String(), "\r\n")

	if IsStream(c.Response.Header.Get("Content-Type"), c.Response.Body) {
		replies := parseSSE(trimLines(c.Response.Body))
		last := replies[len(replies)-1]
		if last.Failure == nil {
			c.Response.Body, c.Failure = last.Response.Body, nil
		} else if c.Response.Status/100 == 2 {
			c.Response.Body, c.Failure = "", cmp.Or(c.Failure, last.Failure)
		}
		c.AtWork, c.Events, c.Unanswered = last.AtWork, last.Events, last.Unanswered
	}
}
