package cli

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
)

// A person is the user, as a sign-in needs them.
type person struct {
	app    *app
	server string
	// refused keeps one command from asking again after a no.
	refused atomic.Bool
}

func (p *person) Consent(ctx context.Context, reason string) bool {
	if p.app.signIn.unasked {
		return true
	}
	if p.refused.Load() {
		return false
	}
	yes, _ := p.app.prompter(p.server).Confirm(ctx, fmt.Sprintf("%s: %s. Sign in now?", p.server, reason))
	p.refused.Store(!yes)
	return yes
}

func (p *person) Visit(url string) {
	p.app.print.Visit(url)
	// Some openers return only when the browser closes. If none works, the URL is on the screen.
	go p.app.browse(url) //nolint:errcheck
}

func (p *person) Paste(ctx context.Context) (string, error) {
	console := p.app.console()
	if console == nil || p.app.policy.NoInput {
		return "", errors.New("there is no terminal")
	}
	return console.ReadLine(ctx, "Waiting. If the browser is on another machine, paste the address that it ends up at: ")
}

func (p *person) Device(url, userCode string) { p.app.print.DeviceCode(url, userCode) }

func (p *person) Complain(problem string) { p.app.print.Warn(problem) }
