package paste

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"mcpdig/internal/exchange"
	"mcpdig/internal/shellword"
)

var (
	curlCommand = lazyRegexp(`^(?:[^{\n]{0,80}[$%>#] )?(curl(?:\.exe)? )`)
	requestHead = lazyRegexp(`^> (POST|GET|DELETE|OPTIONS) (\S+) HTTP/`)
)

// A run is one use of curl in a terminal.
type run struct {
	command, output strings.Builder
	verb, target    string
	// secure is set once curl has spoken of TLS, and hasBody once a line of JSON or SSE has come.
	secure, answered, hasBody bool
}

// CurlRuns returns an exchange for each POST in what curl -v or curl -i printed,
// once or several times over. curl never prints what it sent, so a request has
// its body only if the command was copied too.
func CurlRuns(text string) []exchange.Exchange {
	var exchanges []exchange.Exchange
	for _, r := range splitRuns(withoutMeter(text)) {
		if e, ok := parseCurl(r.output.String()); ok && cmp.Or(r.verb, http.MethodPost) == http.MethodPost {
			exchanges = append(exchanges, r.complete(e))
		}
	}
	return exchanges
}

func splitRuns(text string) []*run {
	r := new(run)
	runs := []*run{r}
	for line := range strings.Lines(text) {
		bare := strings.TrimRight(line, "\r\n")
		command, head := curlCommand().FindStringSubmatchIndex(bare), requestHead().FindStringSubmatch(bare)
		if command != nil || head != nil && r.answered || r.hasBody && statusLine().MatchString(bare) {
			r = &run{secure: r.secure && command == nil}
			runs = append(runs, r)
		}
		switch {
		case command != nil:
			r.command.WriteString(bare[command[2]:] + "\n")
			continue
		case strings.HasSuffix(r.command.String(), "\\\n"):
			r.command.WriteString(bare + "\n")
			continue
		case head != nil:
			r.verb, r.target = head[1], head[2]
		}
		r.secure = r.secure || strings.HasPrefix(bare, "* ") && (strings.Contains(bare, "TLS") || strings.Contains(bare, "ALPN"))
		r.answered = r.answered || r.verb != "" && strings.HasPrefix(bare, "< HTTP/")
		r.hasBody = r.hasBody || r.verb == "" && (strings.HasPrefix(bare, `{"`) || bare == "}" || strings.HasPrefix(bare, "data:"))
		r.output.WriteString(line)
	}
	return runs
}

// complete adds what the command and the request's head say about the request.
func (r *run) complete(e exchange.Exchange) exchange.Exchange {
	words, _ := shellword.Split(r.command.String()) // a pipeline is not read
	address, header := "", http.Header{}
	for i := 1; i < len(words); i++ {
		switch flag, word := words[i-1], words[i]; {
		case slices.Contains([]string{"-d", "--data", "--data-raw", "--data-binary", "--json"}, flag) && !strings.HasPrefix(word, "@"):
			sent := Request(word)
			sent.Header = e.Request.Header
			e.Request = sent
		case flag == "-H" || flag == "--header":
			addHeader(&header, word)
		case strings.HasPrefix(word, "http://") || strings.HasPrefix(word, "https://"):
			address = word
		}
	}
	if e.Request.Header == nil && len(header) > 0 {
		e.Request.Header = header
	}
	if host := e.Request.Header.Get("Host"); address == "" && host != "" && strings.HasPrefix(r.target, "/") {
		if address = "http://" + host + r.target; r.secure {
			address = "https://" + host + r.target
		}
	}
	e.Request.URL = address
	e.Timing.Start, _ = http.ParseTime(e.Response.Header.Get("Date"))
	return e
}
