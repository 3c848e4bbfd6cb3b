package ask

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/shellword"
	"mcpdig/internal/tty"
	"mcpdig/internal/verdict"
)

// A person is whoever sits at the console. Its methods return io.EOF on Ctrl-D.
type person struct {
	Console
	policy Policy
	browse func(url string) error
}

func (p *Prompter) person() (person, bool) {
	if p.Policy.NoInput || p.Console == nil {
		return person{}, false
	}
	console := p.Console()
	return person{console, p.Policy, p.Browse}, console != nil
}

// Confirm asks a question of mcpdig's own, which no flag answers. The default is no.
func (p *Prompter) Confirm(ctx context.Context, question string) (bool, error) {
	person, present := p.person()
	if !present {
		return false, ErrUnanswered
	}
	yes, err := person.agrees(ctx, question)
	if errors.Is(err, io.EOF) {
		return false, nil
	}
	return yes, err
}

func (p person) answer(ctx context.Context, q verdict.Question) (Answer, error) {
	var content rawjson.Value
	var accepted bool
	var err error
	switch q.Kind {
	case verdict.Form:
		content, accepted, err = p.form(ctx, fieldsOf(q))
	case verdict.URL:
		accepted, err = p.visit(ctx, q.URL)
	case verdict.Sampling:
		content, accepted, err = p.sample(ctx)
	case verdict.Roots:
		content, accepted, err = p.roots(ctx)
	default:
		accepted, err = p.agrees(ctx, "Go ahead?")
	}
	if !accepted {
		return reply(q, Decline, ""), err
	}
	return reply(q, Accept, content), err
}

// read asks until a line arrives whole, and returns it without the spaces around it.
func (p person) read(ctx context.Context, prompt string) (string, error) {
	for {
		line, err := p.ReadLine(ctx, prompt)
		switch {
		case errors.Is(err, tty.ErrLineTooLong):
			p.Complain(err.Error())
		case !utf8.ValidString(line):
			p.Complain("that is not UTF-8 text")
		default:
			return strings.TrimSpace(line), err
		}
	}
}

func (p person) agrees(ctx context.Context, question string) (bool, error) {
	for {
		line, err := p.read(ctx, question+" [y/N] ")
		if err != nil || line == "" {
			return false, err
		}
		if yes, ok := parseBoolean(line); ok {
			return yes, nil
		}
		p.Complain("answer y or n")
	}
}

func (p person) visit(ctx context.Context, link string) (bool, error) {
	if yes, err := p.agrees(ctx, "Open it in your browser?"); !yes {
		return false, err
	}
	if p.browse == nil || p.browse(link) != nil {
		p.Complain("no browser could be started; open the URL yourself")
	}
	_, err := p.read(ctx, "Press Enter when you have finished there. ")
	return true, err
}

// sample lets the person speak in the model's place.
func (p person) sample(ctx context.Context) (rawjson.Value, bool, error) {
	if yes, err := p.agrees(ctx, "Reply in the model's place?"); !yes {
		return "", false, err
	}
	text, err := p.read(ctx, "Reply: ")
	const result = `{"role":"assistant","content":{"type":"text","text":%s},"model":"human","stopReason":"endTurn"}`
	return rawjson.Value(fmt.Sprintf(result, rawjson.Quote(text))), true, err
}

func (p person) roots(ctx context.Context) (rawjson.Value, bool, error) {
	if yes, err := p.agrees(ctx, "Name directories for the server to work in?"); !yes {
		return "", false, err
	}
	var roots []rawjson.Value
	for {
		directory, err := p.read(ctx, "Directory (Enter to finish): ")
		if err != nil || directory == "" {
			return rawjson.Array(roots...), true, err
		}
		if root, err := rootAt(directory); err != nil {
			p.Complain(err.Error())
		} else {
			roots = append(roots, root)
		}
	}
}

func rootAt(directory string) (rawjson.Value, error) {
	path, err := filepath.Abs(directory)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a directory", shellword.Quote(path))
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	return rawjson.Object(
		rawjson.Member{Key: "uri", Value: rawjson.Quote(uri.String())},
		rawjson.Member{Key: "name", Value: rawjson.Quote(filepath.Base(path))},
	), nil
}
