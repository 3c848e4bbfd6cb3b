package call

import (
	"context"
	"time"

	"mcpdig/internal/ask"
	"mcpdig/internal/client"
	"mcpdig/internal/exchange"
	"mcpdig/internal/mcp"
	"mcpdig/internal/verdict"
)

// A job is one call, from its first attempt to its verdict.
type job struct {
	*Session
	request  client.Request
	options  verdict.Options
	dialogue *ask.Dialogue
	mended   mended
	started  time.Time
	// tool is what the listing says of the tool that is called, if anything.
	tool mcp.Tool
	// augments is set if the job may ask for a task on the listing's word.
	augments bool
	// name is that of the tool, for the record of a call that never left.
	name, recordID string
	// listed and early await a listing that went out beside the probe: for the
	// job that will need it, and for the one that then fetches it.
	listed, early func() *exchange.Exchange
	// outdated tells of a remembered revision that proved wrong too late to mend.
	outdated *exchange.Warning

	// exchanges and verdict have their secrets hidden; last is as it came.
	exchanges []exchange.Exchange
	verdict   verdict.Verdict
	last      *exchange.Exchange
	preview   *exchange.Request
	// unanswered says why the last question was left open.
	unanswered error
}

func (s *Session) newJob(request client.Request) *job {
	j := &job{Session: s, request: request, options: s.config.Verdict, started: time.Now()}
	if request.Raw == nil && s.config.Prompter != nil {
		j.dialogue = s.config.Prompter.Begin()
		j.request.Ask = j.answerDuringCall
	}
	if s.config.Recorder != nil {
		j.request.Leaving = j.recordLeaving
	}
	return j
}

// connect shakes hands, for a job that needs to know the server before it can
// put its request together.
func (j *job) connect(ctx context.Context) bool {
	for {
		failed := j.client.Connect(ctx)
		if failed == nil {
			j.exchanges = nil
			return true
		}
		if j.add(failed); !j.mend(ctx) {
			return false
		}
	}
}

// run is the loop: send, and answer, until there is nothing left to answer.
func (j *job) run(ctx context.Context) Outcome {
	if j.request.Raw != nil {
		j.config.Secrets.AddJSON(*j.request.Raw)
	}
	j.config.Secrets.AddJSON(string(j.request.Params))
	if j.config.DryRun {
		j.holdBack(ctx)
		return j.outcome()
	}
	for round := 1; ; round++ {
		if j.deliver(ctx); j.becameTask() {
			j.pursue(ctx)
			return j.outcome()
		}
		if j.verdict.Class != verdict.InputRequired || j.verdict.Task != nil || !j.answer(ctx, round) {
			return j.outcome()
		}
	}
}

// deliver sends the request, and again for as long as what stopped it can be mended.
func (j *job) deliver(ctx context.Context) {
	for {
		if j.add(j.attempt(ctx)); j.becameTask() || !j.mendRevision(ctx) && !j.mend(ctx) {
			return
		}
	}
}

func (j *job) attempt(ctx context.Context) *exchange.Exchange {
	if early := j.early; early != nil {
		j.early = nil
		if ex := early(); ex != nil {
			return ex
		}
	}
	return j.client.Do(ctx, j.request)
}

func (j *job) holdBack(ctx context.Context) {
	for {
		ex := j.client.Preview(ctx, j.request)
		if !ex.Setup {
			j.preview = new(redact(*ex, j.config.Secrets).Request)
			return
		}
		if j.add(ex); !j.mend(ctx) {
			return
		}
	}
}

func (j *job) add(ex *exchange.Exchange) {
	j.last = ex
	j.exchanges = append(j.exchanges, redact(*ex, j.config.Secrets))
	j.judge()
}

func (j *job) judge() { j.verdict = verdict.Judge(j.exchanges, j.options) }

// judgeLast judges the last exchange alone and as it came, for decisions that
// earlier rounds and hidden secrets must not sway.
func (j *job) judgeLast() verdict.Verdict {
	return verdict.Judge([]exchange.Exchange{*j.last}, j.config.Verdict)
}

func (j *job) outcome() Outcome {
	if j.preview != nil {
		return Outcome{Preview: j.preview}
	}
	v := j.verdict
	for _, warning := range []*exchange.Warning{j.moved.Load(), j.outdated} {
		if warning != nil {
			v.Warnings = append(v.Warnings, *warning)
		}
	}
	if v.Class == verdict.InputRequired {
		v.Hint = explainUnanswered(j.unanswered, v)
	}
	if j.config.Tasks.Detach && v.Class == verdict.OK {
		if j.becameTask() {
			v.Payload, v.Attachments = v.Task.ID, nil
		} else if j.request.Method == mcp.CallTool {
			v.Warnings = append(v.Warnings, exchange.Warning{Code: "not_detached", Message: "the server made no task, so this is the result itself"})
		}
	}
	return Outcome{Verdict: v, Exchanges: j.exchanges}
}
