package render

import (
	"maps"
	"slices"
	"strings"

	"mcpdig/internal/exchange"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/secret"
	"mcpdig/internal/shellword"
)

// maxArgument stays below the 128 KiB that Linux allows one argument.
const maxArgument = 100_000

// Preview prints a request that is not sent.
func (p *Printer) Preview(r exchange.Request) {
	p.out(func(g *page) {
		if g.requestHead("", r); r.URL != "" {
			g.line()
		}
		switch body := secret.JSON(r.Body); {
		case !rawjson.Valid(body):
			g.lines(body)
		case g.terminal():
			g.json(body)
		default:
			g.line(g.message(body).trimmed())
		}
	})
}

// Curl prints the command that would send a request.
func (p *Printer) Curl(r exchange.Request) {
	p.out(func(g *page) {
		// Quoting respells a value, so known credentials go first.
		r.URL, r.Body, r.Header = g.hide(r.URL), g.hide(r.Body), r.Header.Clone()
		for _, values := range r.Header {
			for i, value := range values {
				values[i] = g.hide(value)
			}
		}
		g.lines(CurlCommand(r))
	})
}

// CurlCommand returns a shell command that sends the request's exact bytes,
// apart from the secret-named values, which are hidden. A stdio request has no
// URL, so its command only prints the line to give the server.
func CurlCommand(r exchange.Request) string {
	body := secret.JSON(r.Body)
	if r.URL == "" {
		return printCommand(body + "\n")
	}
	lines := []string{shellword.Join("curl", "-sSiN", "--globoff", "--path-as-is", "--url", secret.URL(r.URL))}
	header := secret.Header(r.Header)
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			line := name + ": " + value
			if value == "" {
				line = name + ";" // to curl, "Name:" means that the header is left out
			}
			lines = append(lines, shellword.Join("-H", line))
		}
	}
	if len(body) > maxArgument || strings.Contains(body, "\x00") {
		lines[0] = printCommand(body) + " | " + lines[0]
		lines = append(lines, "--data-binary @-")
	} else {
		lines = append(lines, shellword.Join("--data-raw", body))
	}
	return strings.Join(lines, " \\\n  ")
}

// printCommand uses the shell's own printf, which has no limit on size and can spell a NUL.
func printCommand(text string) string {
	return shellword.Join("printf", "%b", strings.NewReplacer(`\`, `\\`, "\x00", `\0000`, "\n", `\n`).Replace(text))
}
