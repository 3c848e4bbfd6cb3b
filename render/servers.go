package render

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mcpdig/internal/ask"
	"mcpdig/internal/config"
	"mcpdig/internal/rawjson"
)

// Servers lists named servers: on a terminal under the files that they came from, in a pipe one to a line.
func (p *Printer) Servers(servers []config.Summary) {
	p.out(func(g *page) {
		var rows []row
		for i, s := range servers {
			if !g.terminal() {
				g.table([]row{{[]safe{g.word(s.Name), g.word(s.Address), g.word(s.Source), g.word(s.File)}, g.standing(s)}})
				continue
			}
			rows = append(rows, row{[]safe{g.paint(accent, g.word(s.Name))}, join("\n", g.word(s.Address), around("(", g.standing(s), ")"))})
			if i+1 == len(servers) || servers[i+1].File != s.File || servers[i+1].Source != s.Source {
				if g.b.Len() > 0 {
					g.line()
				}
				g.flow("", indent, g.paint(strong, g.word(s.Source)), g.paint(faint, g.word(s.File)))
				g.table(rows)
				rows = nil
			}
		}
	})
}

func (g *page) standing(s config.Summary) safe {
	return cmp.Or(around("shadowed by ", g.word(s.ShadowedBy), ""), when(s.Disabled, "disabled"),
		around("unusable: ", g.word(s.Problem), ""), when(s.NeedsConsent, "needs consent"))
}

// Intent shows what an entry would do, where the person is about to be asked.
// Nothing is cut, and the command is as written: consent covers only what was seen.
func (p *Printer) Intent(on ask.Console, e config.Entry) {
	p.showOn(on, func(g *page) {
		s := e.Server
		g.line()
		g.flow(g.paint(doubtfulTitle, "?")+" ", indent, g.paint(strong, g.word(e.Name))+" comes with this folder", g.paint(faint, g.word(e.File)))
		b := g.block("variables")
		b.phrases("starts", g.command(s.Words()...))
		b.phrases("in", g.word(s.Dir))
		b.pairs("with", s.Env, "=")
		b.phrases("env file", g.word(s.EnvFile))
		b.phrases("calls", g.word(config.Shown("", s.URL)))
		b.pairs("sends", s.Headers, ": ")
		b.phrases("sends", around("the bearer token in ", g.word(s.TokenEnv), ""))
		b.phrases("variables", g.word(strings.Join(s.Variables(), ", ")))
		b.settings("sign-in", rawjson.Marshal(s.SignIn))
		b.settings("TLS", rawjson.Marshal(s.TLS))
	})
}

func (b block) pairs(label safe, pairs map[string]config.Text, between safe) {
	for _, name := range slices.Sorted(maps.Keys(pairs)) {
		b.phrases(label, b.word(name)+between+b.word(config.Shown(name, string(pairs[name]))))
		label = ""
	}
}

func (b block) settings(label safe, object rawjson.Value) {
	for _, member := range object.Members() {
		b.phrases(label, b.word(member.Key+": "+string(member.Value)))
		label = ""
	}
}
