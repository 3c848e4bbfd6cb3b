package render

import (
	"cmp"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"mcpdig/internal/secret"
	"mcpdig/oauth"
)

// SignInStep traces one step of a sign-in.
func (p *Printer) SignInStep(step oauth.Step) {
	p.err(func(g *page) {
		mark := g.paint(good, "✓")
		if step.Failed {
			mark = g.paint(bad, "✗")
		}
		g.line(mark, " ", join(gap, g.paint(strong, g.word(step.Name)), join(" ", g.word(step.Method), g.address(step.URL))))
		g.paragraph(faint, g.phrase(step.Outcome))
	})
}

// Visit shows the address at which to sign in, unbroken so that it can be copied.
func (p *Printer) Visit(url string) {
	p.err(func(g *page) {
		g.line("Sign in at this address, if no browser opens it for you:")
		g.line(g.paint(accent, g.word(url)))
	})
}

// DeviceCode shows where to enter the code of a device grant.
func (p *Printer) DeviceCode(url, userCode string) {
	p.err(func(g *page) {
		g.line("On any device, open ", g.paint(accent, g.word(url)))
		g.line("and enter the code ", g.paint(strong, g.word(userCode)))
	})
}

// SignInStatus describes a stored credential.
func (p *Printer) SignInStatus(server string, s oauth.Status) {
	p.out(func(g *page) {
		g.line(g.paint(good, "✓"), " signed in to ", g.address(server))
		b := g.block("resource")
		b.phrases("resource", g.address(s.Resource))
		b.phrases("issuer", g.address(s.Issuer))
		b.phrases("client", g.word(s.ClientID))
		b.row("grant", join(", ", g.word(s.Grant), when(s.DPoP, "bound with DPoP")))
		b.row("scopes", g.word(strings.Join(s.Scopes, " ")))
		b.row("expires", join("; ", cmp.Or(expiry(s.Expires), "not stated"), when(s.Refreshable, "it is renewed as needed")))
		b.phrases("kept in", g.word(s.Storage))
		var claims []safe
		for _, claim := range s.Claims.Members() {
			claims = append(claims, g.word(claim.Key)+": "+g.phrase(string(g.value(claim.Value))))
		}
		b.row("claims", join("\n", claims...))
		for _, problem := range s.Problems {
			b.styledRow(doubtful, "warning", plain, g.text(problem))
		}
	})
}

func expiry(at time.Time) safe {
	return when(!at.IsZero(), safe(at.Local().Format(time.DateTime)+" ("+humanize.Time(at)+")"))
}

// Token is the one view that prints a credential.
func (p *Printer) Token(token secret.Value) {
	p.writeOut(string(visible(token.Reveal(), "", escapeText)), "\n")
}
