package cli

import (
	"os"

	"github.com/pkg/browser"

	"mcpdig/internal/shellword"
)

// browse shows url in $BROWSER, or else in the system's browser.
func browse(url string) error {
	words, err := shellword.Split(os.Getenv("BROWSER"))
	if err != nil {
		return err
	}
	if len(words) == 0 {
		browser.Stdout, browser.Stderr = nil, nil // stdout is for the payload
		return browser.OpenURL(url)
	}
	cmd := shellword.Command("", append(words, url)...)
	if err := cmd.Start(); err != nil {
		return err
	}
	go cmd.Wait() //nolint:errcheck // a browser may well outlive us
	return nil
}
