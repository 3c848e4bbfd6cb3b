package call

import (
	"context"
	"errors"
	"fmt"

	"mcpdig/internal/ask"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/verdict"
)

// maxRounds is how often a call goes out in all to answer questions.
const maxRounds = 10

// answer turns the request into the one that answers the server's questions,
// and reports false if there is none to send.
func (j *job) answer(ctx context.Context, round int) bool {
	if j.dialogue == nil || len(j.last.Unanswered) > 0 {
		return false
	}
	if round >= maxRounds {
		j.unanswered = &ask.UnansweredError{Reason: fmt.Sprintf("the server was still asking after %d rounds", maxRounds), Repeated: true}
		return false
	}
	asked := j.judgeLast()
	if shown := j.verdict.Questions; len(shown) == len(asked.Questions) {
		for i := range shown { // a long message is cut, which must come after hiding
			asked.Questions[i].Message = shown[i].Message
		}
	}
	var answers []ask.Answer
	if len(asked.Questions) > 0 {
		if answers, j.unanswered = j.dialogue.Answer(ctx, asked.Questions); j.unanswered != nil {
			return false
		}
	}
	if asked.Resumable() {
		return j.resume(asked, answers)
	}
	return len(answers) == 1 && j.confirm(asked.Questions[0], answers[0])
}

// resume adds the answers, and the state exactly as it came, to the request.
func (j *job) resume(asked verdict.Verdict, answers []ask.Answer) bool {
	responses, err := j.responses(asked.Questions, answers)
	if j.unanswered = err; err != nil {
		return false
	}
	j.request.Params = j.request.Params.With("inputResponses", responses).With("requestState", asked.State())
	return true
}

// responses returns the inputResponses that carry answers, or "" for none.
func (j *job) responses(questions []verdict.Question, answers []ask.Answer) (rawjson.Value, error) {
	var members []rawjson.Member
	for i, answer := range answers {
		if answer.Result == "" {
			return "", &ask.UnansweredError{Reason: "the request was refused, and the protocol has no way to say so"}
		}
		members = append(members, rawjson.Member{Key: questions[i].Key, Value: answer.Result})
		j.config.Secrets.AddJSON(string(answer.Result))
	}
	if members == nil {
		return "", nil
	}
	return rawjson.Object(members...), nil
}

// confirm adds the token to the arguments. Declining sends nothing.
func (j *job) confirm(question verdict.Question, answer ask.Answer) bool {
	if answer.Action != ask.Accept {
		j.options.Declined = true
		j.judge()
		return false
	}
	arguments := rawjson.Value(j.request.Params.Get("arguments").Raw).With(question.TokenArgument, question.Token)
	j.request.Params = j.request.Params.With("arguments", arguments).With("inputResponses", "").With("requestState", "")
	return j.request.Method == mcp.CallTool
}

// answerDuringCall is the client.Asker for a 2025 server.
func (j *job) answerDuringCall(ctx context.Context, method string, params rawjson.Value) (rawjson.Value, error) {
	question := verdict.ReadQuestion("", method, params)
	question.Message = verdict.ReadQuestion("", j.config.Secrets.Shown(method), rawjson.Value(j.config.Secrets.Shown(string(params)))).Message
	answers, err := j.dialogue.Answer(ctx, []verdict.Question{question})
	if err != nil {
		j.unanswered = err
		return "", err
	}
	j.config.Secrets.AddJSON(string(answers[0].Result))
	return answers[0].Result, nil
}

// explainUnanswered puts before v's hint why the flags that were given did not do.
func explainUnanswered(err error, v verdict.Verdict) string {
	unanswered, ok := errors.AsType[*ask.UnansweredError](err)
	switch {
	case !ok:
		return v.Hint
	case unanswered.Repeated && v.Task == nil:
		return "Not answered: " + unanswered.Reason + "."
	}
	return "Not answered: " + unanswered.Reason + ". " + v.Hint
}
