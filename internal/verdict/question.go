package verdict

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/shellword"
)

// ReadQuestion reads a request that a server makes of the client.
func ReadQuestion(key, method string, params rawjson.Value) Question {
	fields := readObject(string(params))
	q := Question{Key: key, Message: fields.get("message").Str}
	switch mode := cmp.Or(fields.get("mode").Str, string(Form)); {
	case method == mcp.Elicit && mode == string(Form):
		q.Kind, q.Schema = Form, rawOf(fields.get("requestedSchema"))
	case method == mcp.Elicit && mode == string(URL):
		q.Kind, q.URL = URL, fields.get("url").Str
	case method == mcp.Sample:
		q.Kind, q.Params, q.Message = Sampling, params, "The server asks for a model's reply."
		if messages := elements(fields.get("messages")); len(messages) > 0 {
			last := messages[len(messages)-1]
			if text := cmp.Or(last.Get("content.text").Str, last.Get("content.0.text").Str); text != "" {
				q.Message = "The server asks for a model's reply to: " + clip(text, maxMessage)
			}
		}
	case method == mcp.ListRoots:
		q.Kind, q.Message = Roots, "The server asks which folders it may work in."
	default:
		q.Kind, q.Params = Unknown, params
		q.Message = cmp.Or(q.Message, "The server asks for "+cmp.Or(excerpt(method), "something that it does not name")+".")
	}
	return q
}

func readRequest(key, request string) Question {
	fields := parseObject(request)
	return ReadQuestion(key, fields.get("method").Str, rawOf(fields.get("params")))
}

// Resumable reports whether the verdict is on a result of the type
// input_required, which is answered by sending the request again. It may hold
// state and no question.
func (v Verdict) Resumable() bool { return v.resumable }

// State returns the requestState of a resumable verdict as received, or "".
func (v Verdict) State() rawjson.Value { return v.state }

// mayAsk reports whether a method's result may be a question. A pasted reply has no method.
func mayAsk(method string) bool {
	return method == mcp.CallTool || method == mcp.ReadResource || method == mcp.GetPrompt || method == ""
}

func questionsIn(result object) (questions []Question) {
	for _, m := range result.child("inputRequests").members {
		questions = append(questions, readRequest(m.key, m.value.Raw))
	}
	return questions
}

func (j *judge) inputRequired(result object) {
	questions, state := questionsIn(result), rawOf(result.get("requestState"))
	switch method := j.last.Request.Method; {
	case !mayAsk(method):
		j.invalid("the result asks for input, which a reply to " + excerpt(method) + " may not do")
	case len(questions) == 0 && state == "":
		j.invalid("the result asks for input, but has neither inputRequests nor requestState")
	default:
		j.v.resumable, j.v.state = true, state
		j.await("", questions)
	}
}

// confirmation judges an envelope that offers a token for repeating the call.
func (j *judge) confirmation(e envelope) {
	if j.Declined {
		m := declined
		m.Class = EnvelopeError
		j.conclude(m)
		j.v.Message = strings.TrimSuffix("declined: "+j.v.Message, ": ")
		return
	}
	operation := e.get("operationId").Str
	j.await(j.v.Code, []Question{{
		Key:           operation,
		Kind:          Confirmation,
		Message:       cmp.Or(j.v.Message, "Run "+cmp.Or(excerpt(operation), "the call")+"?"),
		Operation:     operation,
		Safety:        rawOf(e.get("safety")),
		Arguments:     rawOf(parseObject(j.last.Request.Body).get("params.arguments")),
		ExpiresAt:     e.get("expiresAt").String(),
		Token:         rawOf(e.get(e.shape.Token)),
		TokenArgument: e.shape.Token,
	}})
}

// cancelledQuestions judges a 2025 call in which a question found no answer.
// What the server replied to the cancellation is kept, but decides nothing.
func (j *judge) cancelledQuestions() {
	message := readObject(string(bodyJSON(j.last)))
	j.v.Result, j.v.Error = rawOf(message.get("result")), rawOf(message.get("error"))
	var questions []Question
	for _, request := range j.last.Unanswered {
		questions = append(questions, readRequest("", request))
	}
	j.await("", questions)
	j.v.Ran, j.v.Because = Maybe, "the tool had begun when it asked, and its question was cancelled"
}

// await gives the verdict on a call that waits for answers.
func (j *judge) await(code string, questions []Question) {
	j.conclude(Meaning{Code: code, Class: InputRequired, Ran: No, Next: Answer, Meaning: "the server asks before it starts"})
	switch {
	case j.rounds > 0:
		j.v.Ran, j.v.Because = Maybe, "the server may have acted on an earlier round"
	case j.last.AtWork && !mcp.IsModern(j.last.Protocol):
		j.v.Ran, j.v.Because = Maybe, "the tool had begun when it asked"
	}
	j.v.Questions = questions
	if len(questions) == 0 {
		j.v.Message = "the server asks no question, but wants the request again with its requestState"
		j.v.Hint = "call, read and prompt send it again by themselves, for ten rounds at most."
		return
	}
	var messages []string
	for _, q := range questions {
		messages = append(messages, cmp.Or(q.Message, "The server asks for input."))
	}
	j.v.Message, j.v.Hint = strings.Join(messages, "\n"), j.answerHint(questions)
}

// answerHint gives the command that would answer the questions.
func (j *judge) answerHint(questions []Question) string {
	var flags []string
	var visit string
	for _, q := range questions {
		switch {
		case q.Kind == Unknown:
			return "mcpdig cannot answer this kind of request; `mcpdig rpc` can send inputResponses written by hand."
		case q.Kind == Sampling || q.Kind == Roots:
			return "Only a person can answer this: run the command on a terminal, with " + string(q.Kind) + " in --capabilities."
		case q.Kind == URL:
			visit = "The server wants you to open " + clip(q.URL, maxMessage) + " in a browser. "
		case q.Kind == Form && len(flags) < maxListed:
			flags = append(flags, answerFlags(q.Schema)...)
		}
	}
	if slices.ContainsFunc(questions[:min(len(questions), maxListed)], j.askedBefore) {
		return visit + "The question came again, and flags such as --yes never answer twice: run the command on a terminal to answer it yourself."
	}
	if len(flags) == 0 {
		flags = []string{"--yes"}
	}
	// A flag that was given and did not do is not worth giving twice.
	missing := slices.DeleteFunc(slices.Clone(flags), func(flag string) bool { return strings.Contains(j.Command+" ", " "+flag+" ") })
	switch {
	case len(missing) == 0:
		return visit + "The flags given do not answer this: run the command on a terminal to answer it yourself."
	case j.Command == "" || len(j.Command) > maxCommand:
		return visit + "Answer on a terminal, or make the call with " + strings.Join(flags, " ") + " to accept (--decline refuses)."
	}
	return visit + "Answer on a terminal, or accept with `" + j.Command + " " + strings.Join(missing, " ") + "` (--decline refuses)."
}

func (j *judge) askedBefore(q Question) bool {
	return slices.ContainsFunc(j.asked, func(earlier Question) bool {
		return q.Key != "" && earlier.Key == q.Key || q.Message != "" && earlier.Message == q.Message
	})
}

// answerFlags returns an --answer for each required field that has no default,
// or none if --yes would do.
func answerFlags(schema rawjson.Value) []string {
	properties, required := readObject(schema.Get("properties").Raw), elements(schema.Get("required"))
	var flags []string
	booleans, openBooleans := 0, 0
	for _, name := range required[:min(len(required), maxListed)] {
		field := properties.get(gjson.Escape(name.Str))
		value, open := "VALUE", !present(field.Get("default"))
		if field.Get("type").Str == "boolean" {
			value = "true"
			if booleans++; open {
				openBooleans++
			}
		}
		if open {
			flags = append(flags, "--answer "+shellword.Quote(clip(name.Str, maxExcerpt)+"="+value))
		}
	}
	if booleans == 1 && len(flags) == openBooleans {
		return nil
	}
	return flags
}
