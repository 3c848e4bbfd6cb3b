package render

import (
	"cmp"

	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/verdict"
)

// Tools lists tools. A pipe gets name, marks and description.
func (p *Printer) Tools(tools []mcp.Tool) {
	p.out(func(g *page) {
		rows := make([]row, len(tools))
		for i, t := range tools {
			rows[i] = g.toolRow(t)
		}
		g.listing("tool", rows)
		if g.terminal() && len(tools) > manyTools {
			g.line()
			g.hang("", "", faint, count(len(tools), "tool")+"; --search WORDS narrows the list")
		}
	})
}

// manyTools is more than a screen holds.
const manyTools = 40

func (g *page) toolRow(t mcp.Tool) row {
	return row{[]safe{g.paint(accent, g.word(t.Name)), g.mark(t.Annotations)}, g.phrase(cmp.Or(t.Description, t.Title))}
}

func (g *page) mark(a mcp.Annotations) safe {
	if a.Mark() == mcp.Destructive {
		return g.paint(bad, mcp.Destructive)
	}
	return g.paint(good, safe(a.Mark()))
}

// Resources lists resources, then templates. A pipe gets URI, name, type and description.
func (p *Printer) Resources(resources []mcp.Resource) {
	p.out(func(g *page) {
		var fixed, templates []row
		for _, r := range resources {
			uri, mimeType := g.paint(accent, g.word(cmp.Or(r.URI, r.URITemplate))), g.paint(faint, g.word(r.MIMEType))
			item := row{[]safe{uri, g.word(r.Name), mimeType}, g.phrase(cmp.Or(r.Description, r.Title))}
			if g.terminal() {
				item = row{[]safe{uri, mimeType}, cmp.Or(item.note, g.word(r.Name))}
			}
			if r.URITemplate == "" {
				fixed = append(fixed, item)
			} else {
				templates = append(templates, item)
			}
		}
		g.listing("resource", fixed)
		if len(templates) > 0 {
			g.listing("template", templates)
		}
	})
}

// Prompts lists prompts. A pipe gets name, arguments and description.
func (p *Printer) Prompts(prompts []mcp.Prompt) {
	p.out(func(g *page) {
		rows := make([]row, len(prompts))
		for i, prompt := range prompts {
			var arguments []safe
			for _, a := range prompt.Arguments {
				if a.Required {
					arguments = append(arguments, g.word(a.Name))
				} else {
					arguments = append(arguments, g.paint(faint, "["+g.word(a.Name)+"]"))
				}
			}
			rows[i] = row{
				[]safe{g.paint(accent, g.word(prompt.Name)), join(" ", arguments...)},
				g.phrase(cmp.Or(prompt.Description, prompt.Title)),
			}
		}
		g.listing("prompt", rows)
	})
}

func (g *page) listing(noun safe, rows []row) {
	if g.terminal() {
		g.heading(count(len(rows), noun))
	}
	g.list(rows)
}

// Messages prints the result of prompts/get, by role.
func (p *Printer) Messages(result rawjson.Value) {
	p.out(func(g *page) {
		if g.terminal() {
			g.hang("", "", faint, g.text(result.Get("description").Str))
		}
		g.messages(result)
	})
}

// messages adds the conversation in a prompt or a sampling request.
func (g *page) messages(holder rawjson.Value) {
	for _, message := range holder.Get("messages").Array() {
		g.heading(g.word(message.Get("role").Str) + ":")
		for _, block := range message.Get("content").Array() {
			kind := block.Get("type").Str
			if resource := block.Get("resource"); resource.Exists() {
				block = resource
			}
			if kind == "resource_link" {
				kind = "link"
			}
			text := block.Get("text").Str
			if kind != "text" {
				g.attachment(indent, verdict.Attachment{
					Kind: kind, MIMEType: block.Get("mimeType").Str, URI: block.Get("uri").Str,
					Base64: cmp.Or(block.Get("data").Str, block.Get("blob").Str), Text: text,
				})
			}
			g.paragraph(plain, g.text(text))
		}
	}
}
