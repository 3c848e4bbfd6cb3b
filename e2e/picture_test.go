package e2e

import (
	"flag"
	"fmt"
	"html"
	"os"
	"regexp"
	"strings"
	"testing"
)

var redraw = flag.Bool("redraw", false, "draw the README's picture anew")

// TestThePictureShowsRealOutput keeps the README's picture true. To draw it anew:
//
//	go test ./e2e -run TestThePicture -redraw
func TestThePictureShowsRealOutput(t *testing.T) {
	t.Parallel()
	const file, columns = "../docs/terminal.svg", 96
	var screen strings.Builder
	for _, command := range []string{
		"call demo echo message=hello",
		"call demo renew_domain domain=example.net",
		"call demo get_domain domain=slow.example",
	} {
		term := newUser(t).startTerminal(columns, false, strings.Fields(command))
		term.wait()
		fmt.Fprintf(&screen, "\x1b[2m$\x1b[0m \x1b[1mmcpdig %s\x1b[0m\n%s\n", command, strings.ReplaceAll(term.raw(), "\r\n", "\n"))
	}
	drawn := drawTerminal(strings.Split(strings.TrimSpace(screen.String()), "\n"), columns)
	if *redraw {
		must(t, os.WriteFile(file, []byte(drawn), 0o644))
	}
	kept, err := os.ReadFile(file)
	must(t, err)
	varying := regexp.MustCompile(`req_\w+|[0-9a-f-]{36}|[\d.]+ m?s\b`)
	if got, want := varying.ReplaceAllString(string(kept), "…"), varying.ReplaceAllString(drawn, "…"); got != want {
		t.Errorf("%s is out of date; it would now be\n%s", file, drawn)
	}
}

// drawTerminal turns each run of text into a span whose classes are its SGR codes.
func drawTerminal(lines []string, columns int) string {
	const cellWidth, cellHeight, margin = 8.5, 20, 20
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%d" font-size="14" fill="#d8dee9" xml:space="preserve">
<style>text{font-family:ui-monospace,Menlo,Consolas,"DejaVu Sans Mono",monospace;white-space:pre}
.s1{font-weight:bold}.s2{fill:#8590a3}.s31{fill:#ff7b85}.s32{fill:#8fd694}.s33{fill:#f0cf7e}.s35{fill:#d7a0e8}.s36{fill:#7fd3e6}</style>
<rect width="100%%" height="100%%" rx="8" fill="#1b1f27"/>
`, float64(columns)*cellWidth+2*margin, len(lines)*cellHeight+2*margin)
	styled := regexp.MustCompile("\x1b\\[([\\d;]+)m(.*?)\x1b\\[0m")
	for i, line := range lines {
		line = styled.ReplaceAllStringFunc(html.EscapeString(line), func(run string) string {
			parts := styled.FindStringSubmatch(run)
			return fmt.Sprintf(`<tspan class="s%s">%s</tspan>`, strings.ReplaceAll(parts[1], ";", " s"), parts[2])
		})
		fmt.Fprintf(&svg, "<text x=\"%d\" y=\"%d\">%s</text>\n", margin, margin+15+i*cellHeight, line)
	}
	return svg.String() + "</svg>\n"
}
