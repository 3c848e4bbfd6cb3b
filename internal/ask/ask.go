// Package ask decides the answers to a server's questions, from flags or from
// the person at the terminal. It never prints: it talks to a Console.
package ask

import (
	"context"
	"errors"

	"mcpdig/internal/rawjson"
	"mcpdig/internal/schema"
	"mcpdig/internal/verdict"
)

// A Console is where the person is asked. Whatever it is given, prompts and
// complaints included, may hold a server's text.
type Console interface {
	// Question shows who asks, and what.
	Question(server string, q verdict.Question)
	// Field shows a field's title, description, type, default and choices, numbered from 1.
	Field(f schema.Field)
	// Review shows the answers before they are sent.
	Review(content rawjson.Value)
	Complain(problem string)
	// ReadLine returns io.EOF on Ctrl-D, and ctx.Err() once ctx ends.
	ReadLine(ctx context.Context, prompt string) (string, error)
}

// A Policy is what the flags say about questions.
type Policy struct {
	Yes, Decline, NoInput bool
	// Answers holds each --answer, as FIELD=VALUE.
	Answers []string
}

// A Prompter answers the questions of one server.
type Prompter struct {
	Server string
	Policy Policy
	// Console is called only when a person is needed, and returns nil if there is no terminal.
	Console func() Console
	// Browse opens a URL to which the person has consented.
	Browse func(url string) error
	// Notice tells the user something that must be seen even without a terminal.
	Notice func(text string)
}

// Action is what was done with a question.
type Action string

// The actions, as the protocol spells them.
const (
	Accept  Action = "accept"
	Decline Action = "decline"
	Cancel  Action = "cancel"
)

// An Answer is the reply to one question.
type Answer struct {
	Action Action
	// Result is what the server is sent. A confirmation has none, nor has a
	// request for sampling that was refused.
	Result rawjson.Value
}

// ErrUnanswered means that neither a flag nor a person could answer.
var ErrUnanswered = errors.New("the question was not answered")

// An UnansweredError is an ErrUnanswered that says why the flags were not enough.
type UnansweredError struct {
	// Reason is a clause in lower case.
	Reason string
	// Repeated is set when flags have answered the question before, so that no flag can help.
	Repeated bool
}

func (e *UnansweredError) Error() string { return ErrUnanswered.Error() + ": " + e.Reason }
func (e *UnansweredError) Unwrap() error { return ErrUnanswered }
