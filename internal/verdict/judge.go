package verdict

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/rawjson"
	"mcpdig/internal/shellword"
)

// Options hold what Judge cannot learn from the exchanges.
type Options struct {
	// Server is SERVER as the user typed it, unquoted, for the commands in hints.
	Server string
	// Command is the user's whole command line, quoted for a shell.
	Command string
	// Envelope is "", NoEnvelope, or the name of a dialect to pin.
	Envelope string
	// Dialects are the user's own. They are tried first.
	Dialects []Dialect
	// ToolNames, if set, is called only when the tool may be unknown.
	ToolNames func() []string
	// CheckOutput, if set, gets the structuredContent of an unflagged tool
	// result, or "" if it has none. An error becomes a warning.
	CheckOutput func(structured rawjson.Value) error
	// Declined is set when the person refused the last exchange's token confirmation.
	Declined bool
	// Agent adds what a model would get, and API reads the reply as a plain API's.
	Agent, API bool
	Tasks      TaskOptions
}

// Judge gives the verdict on one call. It takes every exchange of the call in
// order: each time the request went out, each page of a listing, or the requests
// about its task. The last one decides, and the others tell how far the call had come.
func Judge(exchanges []exchange.Exchange, o Options) Verdict {
	if len(exchanges) == 0 {
		exchanges = []exchange.Exchange{{Failure: &exchange.Failure{Message: "nothing was sent"}}}
	}
	j := judge{Options: o, earlier: exchanges[:len(exchanges)-1], last: exchanges[len(exchanges)-1]}
	j.observe(exchanges)
	j.recall()
	j.recallTask()
	j.decide()
	j.settle()
	if o.Agent {
		j.v.Agent = j.agentView()
	}
	return j.v
}

// A judge builds the verdict v.
type judge struct {
	Options
	earlier []exchange.Exchange
	last    exchange.Exchange

	rounds int        // how many earlier exchanges ended in a question
	asked  []Question // and what they asked
	// answered holds the keys of the answers that the task has taken.
	answered []string
	tool     *toolResult
	v        Verdict
}

// observe notes the facts that hold whatever the reply says.
func (j *judge) observe(exchanges []exchange.Exchange) {
	var elapsed time.Duration
	for _, e := range exchanges {
		elapsed += e.Timing.Total
		for _, w := range e.Warnings {
			j.warn(w.Code, w.Message)
		}
	}
	if first := exchanges[0].Timing.Start; mcp.AboutTask(j.last.Request.Method) && !first.IsZero() { // a task works between requests too
		elapsed = max(elapsed, j.last.Timing.Start.Add(j.last.Timing.Total).Sub(first))
	}
	j.v.ElapsedMS = float64(elapsed.Microseconds()) / 1000
	j.v.Protocol = j.last.Protocol
	j.v.HTTPStatus = j.last.Response.Status
	j.v.RetryAfter = retryAfter(j.last)
	j.noteIDs()
}

// recall finds the earlier exchanges that were rounds of questions, as opposed
// to refusals or pages.
func (j *judge) recall() {
	for _, e := range j.earlier {
		if e.Setup || !mayAsk(e.Request.Method) && e.Request.Method != mcp.GetTask {
			continue
		}
		round := judge{Options: Options{Envelope: j.Envelope, Dialects: j.Dialects}, last: e}
		if round.decide(); round.v.Class == InputRequired {
			j.rounds++
			j.asked = append(j.asked, round.v.Questions...)
		}
	}
}

// decide reads the last exchange.
func (j *judge) decide() {
	failure := j.last.Failure
	switch {
	case len(j.last.Unanswered) > 0 && (failure == nil || failure.Code != exchange.Interrupted):
		j.cancelledQuestions()
	case failure != nil:
		j.failure(failure)
	case j.API && j.last.Response.Status != 0:
		j.apiAnswer()
	default:
		j.reply()
	}
}

// settle applies the evidence that outranks the reply itself, and the rule that
// doubt calls for a look at the state.
func (j *judge) settle() {
	v := &j.v
	if v.Class == TransportError || v.Class == ProtocolError {
		switch {
		case j.wasAtWork():
			v.Ran, v.Because = Maybe, "the server had shown that it was at work"
		case j.neverLeft():
			v.Ran, v.Because = No, "the call was never sent"
			if j.last.Setup && j.last.Request.Method == mcp.Initialized && j.last.Failure == nil && v.Next == Fix && v.HTTPStatus/100 == 4 {
				v.Hint = "The server took initialize and then refused " + mcp.Initialized + ", which ends the handshake. It must accept that, in the session that it opened."
			}
		}
	}
	if v.Class != OK {
		v.Code = cmp.Or(v.Code, string(v.Class))
	}
	if v.Task != nil {
		j.settleTask()
	} else if v.Class != InputRequired {
		v.Next, v.Hint = advise(v.Ran, v.Next, v.Hint)
	}
	v.Message = clip(v.Message, maxMessage)
}

// advise returns the next step and the hint, given what is known to have run.
func advise(ran Ran, next Next, hint string) (Next, string) {
	if ran != Maybe {
		return cmp.Or(next, Fix), hint
	}
	return Check, strings.TrimSpace(hint + " It may have run: look at the state before you send it again.")
}

func (j *judge) wasAtWork() bool {
	atWork := func(e exchange.Exchange) bool { return e.AtWork && !e.Setup }
	return j.rounds > 1 || atWork(j.last) || slices.ContainsFunc(j.earlier, atWork)
}

func (j *judge) neverLeft() bool { return j.last.Setup || j.last.Failure != nil && !j.last.Sent }

// conclude makes m the verdict.
func (j *judge) conclude(m Meaning) {
	j.v.Class, j.v.Code, j.v.Ran, j.v.Next = m.Class, m.Code, m.Ran, m.Next
	j.v.Because, j.v.Hint = m.Meaning, j.aboutServer(m.Hint)
}

func (j *judge) succeed(because string) {
	j.conclude(Meaning{Class: OK, Ran: Yes, Next: None, Meaning: because})
}

// aboutServer fills in SERVER. Call it before a server's text joins the hint.
func (j *judge) aboutServer(hint string) string {
	if j.Server == "" || len(j.Server) > maxCommand {
		return hint
	}
	return strings.ReplaceAll(hint, "SERVER", shellword.Quote(j.Server))
}

func (j *judge) warn(code, message string) {
	if !slices.ContainsFunc(j.v.Warnings, func(w exchange.Warning) bool { return w.Code == code }) {
		j.v.Warnings = append(j.v.Warnings, exchange.Warning{Code: code, Message: clip(message, maxMessage)})
	}
}

// failure judges an exchange that brought no whole answer.
func (j *judge) failure(f *exchange.Failure) {
	if f.SignIn != nil {
		j.signInFailure(f)
		return
	}
	m, known := lookup(failureCodes, f.Code)
	if !known {
		m = Meaning{Code: f.Code, Class: TransportError, Next: Fix}
	}
	if j.last.Sent && m.Ran != Maybe {
		m.Ran, m.Meaning = Maybe, "the request left, and no whole answer came"
	}
	j.conclude(m)
	j.v.Message = f.Message
	if stderr := strings.TrimSpace(f.Stderr); stderr != "" {
		j.v.Details = rawjson.Object(rawjson.Member{Key: "stderr", Value: rawjson.Quote(stderr)})
	}
}

// signInFailure keeps the authorization server's own code, and puts the broken step in the details.
func (j *judge) signInFailure(f *exchange.Failure) {
	m, _ := lookup(failureCodes, exchange.LoginFailed)
	j.conclude(m)
	fault := *f.SignIn
	j.v.Code, j.v.Message, j.v.Hint = f.Code, f.Message, j.aboutServer(cmp.Or(fault.Hint, m.Hint))
	if fault.Step == "" {
		j.v.Next = Fix // no step broke, but the store or the settings: signing in again would not help
	}
	fault.Hint = ""
	if details := rawjson.Marshal(fault); details != "{}" {
		j.v.Details = details
	}
}
