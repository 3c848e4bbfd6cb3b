package ask

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"sync"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
	"mcpdig/internal/shellword"
	"mcpdig/internal/verdict"
)

// A Dialogue holds the questions of one call, so that flags answer none of them twice.
type Dialogue struct {
	prompter *Prompter

	turn           sync.Mutex // a 2025 server can ask several things at once
	keys, messages map[string]bool
	fields         map[string]bool // the names in every form so far
}

// Begin starts the dialogue of one call.
func (p *Prompter) Begin() *Dialogue {
	return &Dialogue{prompter: p, keys: map[string]bool{}, messages: map[string]bool{}, fields: map[string]bool{}}
}

// Answer answers one round of questions, in order, all or none. The error is an
// ErrUnanswered, or that of ctx.
func (d *Dialogue) Answer(ctx context.Context, questions []verdict.Question) ([]Answer, error) {
	d.turn.Lock()
	defer d.turn.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := d.admit(questions); err != nil {
		return nil, err
	}
	answers := make([]Answer, len(questions))
	var open []openQuestion
	for i, q := range questions {
		var why error
		if answers[i], why = d.byFlags(q); why != nil {
			open = append(open, openQuestion{q, why, &answers[i]})
		}
	}
	unvisited := acceptedURLs(questions, answers)
	if err := d.askPerson(ctx, open); err != nil {
		return nil, err
	}
	for _, q := range questions {
		d.keys[q.Key], d.messages[q.Message] = true, true
	}
	for _, link := range unvisited {
		d.prompter.notice(fmt.Sprintf("%s asks you to open %s", d.prompter.Server, link))
	}
	return answers, nil
}

// admit refuses a round that nobody could finish, before anyone spends time on it.
func (d *Dialogue) admit(questions []verdict.Question) error {
	for _, q := range questions {
		switch q.Kind {
		case verdict.Form:
			for _, field := range fieldsOf(q) {
				d.fields[field.Name] = true
			}
		case verdict.URL:
			if !isWebURL(q.URL) && !d.prompter.Policy.Decline {
				return unanswered("%s is not an http or https URL; --decline refuses it", shellword.Quote(q.URL))
			}
		case verdict.Confirmation, verdict.Sampling, verdict.Roots:
		default:
			return unanswered("the server asks for something that mcpdig cannot give")
		}
	}
	return nil
}

func (d *Dialogue) repeats(q verdict.Question) bool {
	if q.Key == "" {
		return d.messages[q.Message]
	}
	return d.keys[q.Key] || q.Message != "" && d.messages[q.Message]
}

// An openQuestion is one that the flags left, and why.
type openQuestion struct {
	verdict.Question
	why    error
	answer *Answer
}

func (d *Dialogue) askPerson(ctx context.Context, open []openQuestion) error {
	if len(open) == 0 {
		return nil
	}
	person, present := d.prompter.person()
	if !present {
		return open[0].why
	}
	var err error
	for _, q := range open {
		if err == nil {
			person.Question(d.prompter.Server, q.Question)
			if why, ok := errors.AsType[*UnansweredError](q.why); ok && d.prompter.Policy.speaks() {
				person.Complain(why.Reason)
			}
			*q.answer, err = person.answer(ctx, q.Question)
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, io.EOF): // Ctrl-D cancels the rest of the round too
			*q.answer = reply(q.Question, Cancel, "")
		case err != nil:
			return unanswered("the terminal cannot be read: %v", err)
		}
	}
	return nil
}

func acceptedURLs(questions []verdict.Question, answers []Answer) (links []string) {
	for i, q := range questions {
		if q.Kind == verdict.URL && answers[i].Action == Accept {
			links = append(links, q.URL)
		}
	}
	return links
}

// reply words an action as q's kind wants it. content is what was accepted, if anything.
func reply(q verdict.Question, action Action, content rawjson.Value) Answer {
	switch q.Kind {
	case verdict.Form, verdict.URL:
		return Answer{action, rawjson.Object(
			rawjson.Member{Key: "action", Value: rawjson.Quote(string(action))},
			rawjson.Member{Key: "content", Value: content},
		)}
	case verdict.Roots:
		return Answer{action, rawjson.Object(rawjson.Member{Key: "roots", Value: cmp.Or(content, "[]")})}
	}
	return Answer{action, content}
}

func fieldsOf(q verdict.Question) []schema.Field { return schema.New(q.Schema).Fields() }

func isWebURL(link string) bool {
	parsed, err := url.Parse(link)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Hostname() != ""
}

func (p *Prompter) notice(text string) {
	if p.Notice != nil {
		p.Notice(text)
	}
}
